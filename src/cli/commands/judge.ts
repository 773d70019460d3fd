import * as z from 'zod/mini';
import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import { inOrder } from '../../base/in-order.ts';
import { readJsonLines } from '../../base/json-lines.ts';
import { deferOptimizing } from '../../base/optimizer.ts';
import { Answers, asRecorded, pairKey } from '../../citations/judge/core/answers.ts';
import { missingKey, readJudgeSettings } from '../../citations/judge/core/settings.ts';
import type { Answer, Judge } from '../../citations/judge/core/types.ts';
import { fetchModel, openJudge } from '../../citations/judge/open.ts';
import { type PairRecord, PairRecorder } from '../../records/trail/judgments.ts';
import { timestamp } from '../../records/trail/records.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { locate } from '../common/home.ts';
import { mask, print, warn } from '../common/output.ts';

const LINE = z.object({
  premise: z.string(),
  hypothesis: z.string(),
  id: z.optional(z.union([z.string(), z.int(), z.null()])),
  group: z.optional(z.unknown()),
});
type Question = z.infer<typeof LINE>;

interface Answered extends Pick<Question, 'id' | 'group'> {
  hashes: Pick<PairRecord, 'premise_sha256' | 'hypothesis_sha256'>;
  answer: Answer;
}

export async function judge(flags: GlobalOptions & { record?: boolean }): Promise<number> {
  // Only --record needs a home, but inside a home the command always takes its settings.
  const context = flags.record || locate(flags).home ? openContext(flags, 'optional') : undefined;
  const settings = readJudgeSettings(process.env);
  const missing = missingKey(settings);
  if (missing) throw new UserError(missing);
  if (process.stdin.isTTY)
    throw new UserError(
      'warden judge reads {"premise": …, "hypothesis": …} lines from a pipe or a file: warden judge < pairs.jsonl',
    );

  await fetchModel(settings);
  const recorder =
    flags.record && context
      ? new PairRecorder(context.home.runs, context.plan?.run || timestamp().replace(/[-:Z]/g, ''))
      : undefined;
  const model = await openJudge(settings);
  deferOptimizing();
  const answers = new Answers(model);
  const answer = async ({ id, group, ...pair }: Question): Promise<Answered> => {
    const hashes = { premise_sha256: sha256(pair.premise), hypothesis_sha256: sha256(pair.hypothesis) };
    const given = await answers.to(pairKey(hashes.premise_sha256, hashes.hypothesis_sha256), () => pair);
    // Once the judge has stopped, an idle stdin would keep the command waiting.
    if (model.stopped) process.stdin.destroy();
    return { id, group, hashes, answer: given ?? { verdict: 'ERROR', error: model.stopped ?? '' } };
  };
  // Replies come in bursts, and each burst is printed in one write.
  const unprinted: string[] = [];
  const flush = (): void => void (unprinted.length > 0 && print(unprinted.splice(0).join('\n')));
  const deliver = ({ id, group, hashes, answer }: Answered): void => {
    const { verdict, ...answered } = asRecorded(answer);
    recorder?.add({
      id: typeof id === 'string' ? mask(id) : id,
      verdict,
      model: settings.model,
      ...hashes,
      ...answered,
    });
    const { fingerprint } = settings;
    const line =
      answer.verdict === 'ERROR'
        ? { error: mask(answer.error) }
        : { model: answer.model ?? settings.model, fingerprint };
    if (unprinted.push(JSON.stringify({ id, group, ...answer, ...line })) === 1) setImmediate(flush);
  };
  // A bad line ends the reading, and the lines before it still get their verdicts.
  let badInput: unknown;
  await inOrder(questions(model), settings.concurrency * 4, answer, deliver, (error) => {
    badInput ??= error;
  });
  flush();
  if (recorder) warn(`Judgments: ${displayPath(recorder.path)}`);
  if (model.stopped) throw new UserError(`the judge stopped: ${model.stopped}`, EXIT.failed);
  if (badInput) throw badInput;
  if (answers.errors > 0)
    throw new UserError(`${answers.errors} of ${answers.pairs} pairs got no verdict; their lines say why`, EXIT.failed);
  return EXIT.passed;
}

async function* questions(model: Judge): AsyncGenerator<Question> {
  for await (const question of readJsonLines(process.stdin, 'stdin', LINE, '{"premise": text, "hypothesis": text}')) {
    if (model.stopped) return;
    yield question;
  }
}
