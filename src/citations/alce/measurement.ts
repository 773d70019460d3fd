import { setFlagsFromString } from 'node:v8';
import { messageOf } from '../../base/errors.ts';
import { Examples } from '../../base/examples.ts';
import { inOrder } from '../../base/in-order.ts';
import type { ControlRecord, JudgmentRecord, JudgmentWriter } from '../../records/trail/judgments.ts';
import { type Corpus, type Declaration, placeOf } from '../corpus/types.ts';
import { Answers, asRecorded, type KnownVerdicts } from '../judge/core/answers.ts';
import type { JudgeSettings } from '../judge/core/settings.ts';
import type { Answer, Judge, Pair, Usage, Verdict } from '../judge/core/types.ts';
import { type Caps, firstDeclarations } from './caps.ts';
import { Progress } from './progress.ts';
import { type Question, Questions } from './questions.ts';
import { type Judgment, type Score, score } from './score.ts';
import { type Outline, Tally } from './tally.ts';

/** This many open declarations keep the judge's slots full while some wait to retry. */
const DECLARATIONS_PER_SLOT = 8;
const PROGRESS_EVERY_MS = 500;
/** With V8's default flags, a long measurement's heap grows to several times its live data. */
const FRUGAL = { fromDeclarations: 5000, flags: '--heap-growing-percent=50 --semi-space-growth-factor=1' };

/** Asks the judge without recording the answer. It gives no verdict if the measurement has stopped. */
export type Reask = (pair: () => Pair) => Promise<Verdict | undefined>;

/** Checks the judge itself, before a complete measurement is marked as finished. */
export interface JudgeCheck {
  /** Is called once for each distinct pair that got a verdict. */
  see?(question: Question, verdict: Verdict): void;
  /** The check's findings, which go into the trail. */
  readonly record?: ControlRecord;
  /** Returns what is wrong with the judge, if anything. */
  examine(measurement: Pick<Measurement, 'answers' | 'tally'>, reask: Reask): Promise<string | undefined>;
}

export interface Setup extends KnownVerdicts {
  corpus: Corpus;
  caps: Caps;
  judge: Judge;
  settings: Pick<JudgeSettings, 'model' | 'concurrency'>;
  writer: Pick<JudgmentWriter, 'arrive' | 'settle' | 'finish'>;
  examiner?: JudgeCheck;
  /** The measurement stops if the server says that any other model answered. */
  requiredModel?: string;
  onProgress(text: string): void;
}

export interface Measurement {
  tally: Tally;
  answers: Answers;
  usage: Usage;
  adapted: readonly string[];
  /** The places of the judgments that got no verdict. */
  failed: Examples<string>;
  /** Why the measurement ended before the corpus did. */
  stopped?: string;
  /** Every judgment has its verdict. */
  isComplete: boolean;
  /** Why the verdicts are not to be trusted, though they are complete. */
  judgeFault?: string;
}

/** Judges a corpus. Whatever goes wrong on the way stops the judge, and comes back as `stopped`. */
export async function runMeasurement({
  corpus,
  caps,
  judge,
  settings,
  writer,
  earlier,
  kept,
  examiner,
  requiredModel,
  onProgress,
}: Setup): Promise<Measurement> {
  const tally = new Tally();
  const answers = new Answers(judge, { earlier, kept });
  const stop = (error: unknown): void => judge.stop(messageOf(error));
  const failed = new Examples<string>();
  const total = Math.min(corpus.declarations, caps.declarations);
  const progress = new Progress(total, answers);
  const requireModel = ({ model }: { model?: string }): void => {
    if (requiredModel && model && model !== requiredModel)
      judge.stop(
        `the model ${model} answered, where ${requiredModel} answered for the floor, so the figures cannot be compared`,
      );
  };
  const reask: Reask = async (pair) => {
    const answer = await judge.ask(pair);
    if (answer?.verdict === 'ERROR') return void judge.stop(`a check of the judge got no verdict: ${answer.error}`);
    if (answer) requireModel(answer);
    return answer?.verdict;
  };

  const judgeOne = async (declaration: Declaration): Promise<[Outline, Score?]> => {
    const { statement, sources, ...rest } = declaration;
    const outline = { ...rest, cited: sources.length };
    if (outline.unresolved) {
      progress.advance(1);
      return [{ ...outline, isTruncated: false, fingerprint: '' }];
    }
    const questions = new Questions(declaration, caps.citations);
    let fingerprint = '';
    const ask = async (question: Question): Promise<Judgment | undefined> => {
      fingerprint ||= question.premiseSha256 + question.hypothesisSha256;
      const isNew = !answers.has(question.key);
      const answer = await answers.to(question.key, question.pair);
      if (answer?.verdict === 'ERROR') failed.add(`${placeOf(declaration)} (${question.kind})`);
      else if (answer) {
        requireModel(answer);
        if (isNew) examiner?.see?.(question, answer.verdict);
      }
      return (
        answer && {
          verdict: answer.verdict,
          line: writer.arrive(recordOf(declaration, question, answer, settings.model)),
        }
      );
    };
    const scored = await score(questions, ask, () => progress.advance(1 / (1 + questions.sources.length)));
    return [{ ...outline, isTruncated: sources.length > caps.citations, fingerprint }, scored];
  };

  if (total >= FRUGAL.fromDeclarations) setFlagsFromString(FRUGAL.flags);
  const ticker = setInterval(() => onProgress(progress.describe(judge.trouble)), PROGRESS_EVERY_MS);
  const declarations = firstDeclarations(corpus, caps, () => judge.stopped !== undefined);
  const settle = ([outline, scored]: [Outline, Score?]): void => {
    tally.add(outline, scored);
    writer.settle(scored?.lines ?? '');
  };
  await inOrder(declarations, settings.concurrency * DECLARATIONS_PER_SLOT, judgeOne, settle, stop);
  clearInterval(ticker);

  if (!judge.stopped) await corpus.confirm().catch(stop);
  const cannotExamine = (error: unknown): undefined =>
    void judge.stop(`the judge cannot be checked: ${messageOf(error)}`);
  const isUsable = !judge.stopped && answers.errors === 0 && answers.models.size < 2;
  if (isUsable && examiner) onProgress('checking the judge');
  const finding = isUsable ? await examiner?.examine({ answers, tally }, reask).catch(cannotExamine) : undefined;
  const { stopped, usage, adapted } = judge;
  const judgeFault = stopped ? undefined : finding;
  const unresolved = tally.unresolvedPlaces.length > 0 ? tally.unresolvedPlaces : undefined;
  if (!stopped) writer.finish({ complete: isUsable, judge_fault: judgeFault, unresolved, control: examiner?.record });
  return { tally, answers, usage, adapted, failed, stopped, judgeFault, isComplete: !stopped && answers.errors === 0 };
}

function recordOf({ wiki, anchor }: Declaration, question: Question, answer: Answer, model: string): JudgmentRecord {
  const { kind, index, premiseSha256, hypothesisSha256 } = question;
  const { verdict, ...answered } = asRecorded(answer);
  return {
    wiki,
    anchor,
    kind,
    index,
    verdict,
    model,
    premise_sha256: premiseSha256,
    hypothesis_sha256: hypothesisSha256,
    ...answered,
  };
}
