import type { Answer, Judge, Pair, Verdict } from './types.ts';

/** A pair's identity: 128 bits of its two hashes, small enough to keep millions of. */
export function pairKey(premiseSha256: string, hypothesisSha256: string): string {
  return Buffer.from(premiseSha256.slice(0, 16) + hypothesisSha256.slice(0, 16), 'hex').toString('latin1');
}

/** An answer under the field names that the trail gives it. */
export interface RecordedAnswer {
  verdict: Answer['verdict'];
  answered_model?: string;
  provider?: string;
  split?: boolean;
}

export function asRecorded(answer: Answer): RecordedAnswer {
  const { verdict } = answer;
  return verdict === 'ERROR'
    ? { verdict }
    : { verdict, answered_model: answer.model, provider: answer.provider, split: answer.split };
}

/** Verdicts that need not be asked for, by pair key. */
export interface KnownVerdicts {
  /** The verdicts of the measurement that this one continues. */
  earlier?: Map<string, Answer>;
  /** The floor's verdicts, which a gate keeps for the pairs that have not changed. */
  kept?: ReadonlyMap<string, Answer>;
}

/** Keeps one object for all the answers that say the same. */
export class AnswerPool {
  private readonly answers = new Map<string, Answer>();

  share(answer: Answer): Answer {
    const key = JSON.stringify(answer);
    if (!this.answers.has(key)) this.answers.set(key, answer);
    return this.answers.get(key) as Answer;
  }

  /** Adds a stored judgment's verdict to `verdicts`, if it has one. */
  restore(
    record: RecordedAnswer & Record<'premise_sha256' | 'hypothesis_sha256', string>,
    verdicts: Map<string, Answer>,
  ): void {
    const { verdict, answered_model: model, provider, split } = record;
    if (verdict !== 'ERROR')
      verdicts.set(
        pairKey(record.premise_sha256, record.hypothesis_sha256),
        this.share({ verdict, model, provider, split }),
      );
  }
}

/** Asks the judge once for each distinct pair, and keeps count of what came back. */
export class Answers {
  /** Counts the distinct pairs with an answer, including errors and reused verdicts. */
  pairs = 0;
  errors = 0;
  reused = 0;
  kept = 0;
  readonly verdicts: Record<Verdict, number> = { SUPPORTED: 0, NOT_SUPPORTED: 0 };
  readonly models = new Set<string>();
  readonly providers = new Set<string>();
  /** The first few reasons for errors, and how often each came. */
  readonly reasons = new Map<string, number>();
  private readonly known = new Map<string, Answer | Promise<Answer | undefined>>();
  private readonly pool = new AnswerPool();

  constructor(
    private readonly judge: Judge,
    private readonly given: KnownVerdicts = {},
  ) {}

  has(key: string): boolean {
    return this.known.has(key);
  }

  to(key: string, pair: () => Pair): Answer | Promise<Answer | undefined> {
    const known = this.known.get(key);
    if (known) return known;
    const kept = this.given.kept?.get(key);
    if (kept) {
      this.kept++;
      return this.keep(key, kept);
    }
    const reusable = this.given.earlier?.get(key);
    if (reusable) {
      this.given.earlier?.delete(key);
      this.reused++;
      return this.keep(key, reusable);
    }
    const asked = this.judge.ask(pair).then((answer) => answer && this.keep(key, answer));
    this.known.set(key, asked);
    return asked;
  }

  private keep(key: string, answer: Answer): Answer {
    this.pairs++;
    this.known.set(key, this.pool.share(answer));
    if (answer.verdict === 'ERROR') {
      this.errors++;
      const count = this.reasons.get(answer.error) ?? 0;
      if (count > 0 || this.reasons.size < 3) this.reasons.set(answer.error, count + 1);
    } else {
      this.verdicts[answer.verdict]++;
      if (answer.model) this.models.add(answer.model);
      if (answer.provider) this.providers.add(answer.provider);
    }
    return answer;
  }
}
