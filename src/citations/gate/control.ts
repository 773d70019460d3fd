// Asks a sample of pairs again, to learn how often the judge flips and whether it has drifted since the floor.

import { chanceOfSplit } from '../../base/stats/binomial.ts';
import { compareText } from '../../base/text.ts';
import type { ControlRecord } from '../../records/trail/judgments.ts';
import { NO_CAPS } from '../alce/caps.ts';
import type { JudgeCheck, Measurement, Reask } from '../alce/measurement.ts';
import { type Question, Questions } from '../alce/questions.ts';
import type { Corpus } from '../corpus/types.ts';
import { type Answer, opposite, type Verdict } from '../judge/core/types.ts';
import {
  countMisses,
  describeMiss,
  dominantVerdict,
  PLAIN_PAIRS,
  type VerdictCounts,
} from '../measuring/plain-pairs.ts';

const MOST_PAIRS = 400;
/** With fewer of the floor's pairs, a judge can drift far before the control shows it. */
export const FEWEST_FOR_DRIFT = 30;
/** A judge that flips 3% of its verdicts all but surely shows it in this many pairs. */
const ENOUGH_PAIRS = 100;
/** The probe and the plain pairs count against the control's budget, which is a fifth of the measured pairs. */
const OTHER_CALLS = 1 + PLAIN_PAIRS;
/** A candidate that needed no new verdict cannot gain from drift, so there the test is far stricter. */
const DRIFT_SIGNIFICANCE = { withNewVerdicts: 1e-3, without: 1e-7 };

/** Does some work on the corpus that the floor was measured from. */
export type WithFloorCorpus = (work: (corpus: Corpus) => Promise<void>) => Promise<void>;

interface Repeat {
  question: Question;
  verdict: Verdict;
}

export class Control implements JudgeCheck {
  /** `pairs` counts the pairs with two verdicts, and `flips` counts how many of them got two different ones. */
  pairs = 0;
  flips = 0;
  /** Counts the repeated pairs whose first verdict is the floor's. Only they can show drift. */
  floorPairs = 0;
  record?: ControlRecord;
  readonly flippedTo: VerdictCounts = { SUPPORTED: 0, NOT_SUPPORTED: 0 };
  private readonly today: VerdictCounts = { SUPPORTED: 0, NOT_SUPPORTED: 0 };
  private readonly ofFloor = new SeededSample();
  private readonly ofCandidate = new SeededSample();

  /** Under `fresh` the measurement itself asks the floor's pairs again. */
  constructor(
    private readonly floorVerdicts: ReadonlyMap<string, Answer>,
    private readonly fresh: boolean,
    private readonly withFloorCorpus?: WithFloorCorpus,
    private readonly mostPairs: number = MOST_PAIRS,
  ) {}

  see(question: Question, verdict: Verdict): void {
    const floors = this.floorVerdictOn(question);
    if (floors && !this.fresh) this.ofFloor.offer({ question, verdict });
    else if (floors) this.count(floors, verdict, true);
    else {
      this.today[verdict]++;
      this.ofCandidate.offer({ question, verdict });
    }
  }

  async examine({ answers, tally }: Pick<Measurement, 'answers' | 'tally'>, reask: Reask): Promise<string | undefined> {
    const newVerdicts = answers.pairs - answers.kept;
    const fifth = Math.floor(answers.pairs / 5) - OTHER_CALLS;
    const size = Math.min(this.mostPairs, Math.max(fifth, Math.min(ENOUGH_PAIRS, newVerdicts), 1)) - this.pairs;
    if (this.ofFloor.take(size).length < size && this.floorVerdicts.size > 0 && newVerdicts > 0)
      await this.withFloorCorpus?.((corpus) => this.drawFrom(corpus)).catch((error: unknown) => {
        if (this.floorPairs + this.ofFloor.take(size).length < FEWEST_FOR_DRIFT) throw error;
      });
    const floors = this.ofFloor.take(size);
    const repeats = [...floors, ...this.ofCandidate.take(size - floors.length)];
    const verdicts = await Promise.all(repeats.map(({ question }) => reask(question.pair)));
    for (const [at, { verdict }] of repeats.entries()) {
      const again = verdicts[at];
      if (!again) return undefined;
      this.count(verdict, again, at < floors.length);
    }
    this.record = { corpus: tally.digest(), pairs: this.pairs, flips: this.flips };
    const drift = this.findShift(newVerdicts > 0) ?? (await this.findUniformity(reask, newVerdicts > 0));
    return drift && `the judge has drifted: ${drift}. Use the floor's judge, or bind the floor again with this one`;
  }

  /** A judge that only flips turns as many verdicts one way as the other. */
  private findShift(hasNewVerdicts: boolean): string | undefined {
    const { SUPPORTED: up, NOT_SUPPORTED: down } = this.flippedTo;
    return chanceOfSplit(up, down) < DRIFT_SIGNIFICANCE[hasNewVerdicts ? 'withNewVerdicts' : 'without']
      ? `of ${this.floorPairs} pairs that the floor judged, it turned ${up} to SUPPORTED and ${down} to NOT_SUPPORTED`
      : undefined;
  }

  private async findUniformity(reask: Reask, hasNewVerdicts: boolean): Promise<string | undefined> {
    const verdict = dominantVerdict(this.today);
    if (!verdict) return undefined;
    const misses = await countMisses(reask, opposite(verdict), PLAIN_PAIRS);
    return misses >= PLAIN_PAIRS - Number(hasNewVerdicts) ? describeMiss(opposite(verdict)) : undefined;
  }

  private count(first: Verdict, again: Verdict, isFloors: boolean): void {
    this.pairs++;
    this.today[again]++;
    if (isFloors) this.floorPairs++;
    if (first === again) return;
    this.flips++;
    if (isFloors) this.flippedTo[again]++;
  }

  private async drawFrom(corpus: Corpus): Promise<void> {
    for await (const declaration of corpus.read()) {
      const questions = new Questions(declaration, NO_CAPS.citations);
      for (const question of [questions.recall(), ...questions.sources.map((_, index) => questions.alone(index))]) {
        const verdict = this.floorVerdictOn(question);
        if (verdict) this.ofFloor.offer({ question, verdict });
      }
    }
  }

  private floorVerdictOn({ key }: Question): Verdict | undefined {
    const verdict = this.floorVerdicts.get(key)?.verdict;
    return verdict === 'ERROR' ? undefined : verdict;
  }
}

/** Keeps the pairs with the lowest keys. Keys are hashes, so the sample is random, yet the same in any order. */
class SeededSample {
  private repeats = new Map<string, Repeat>();
  private highest?: string;

  offer(repeat: Repeat): void {
    const { key } = repeat.question;
    if (this.highest !== undefined && key > this.highest) return;
    this.repeats.set(key, repeat);
    if (this.repeats.size < 2 * MOST_PAIRS) return;
    const kept = this.take(MOST_PAIRS);
    this.repeats = new Map(kept.map((lowest) => [lowest.question.key, lowest]));
    this.highest = kept.at(-1)?.question.key;
  }

  take(count: number): Repeat[] {
    return [...this.repeats.values()]
      .sort((a, b) => compareText(a.question.key, b.question.key))
      .slice(0, Math.max(0, count));
  }
}
