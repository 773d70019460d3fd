import * as z from 'zod/mini';
import { EXIT, UserError } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import { inOrder } from '../../base/in-order.ts';
import { readJsonLines } from '../../base/json-lines.ts';
import { Answers, pairKey } from '../../judge/answers.ts';
import { openJudge } from '../../judge/open.ts';
import { missingKey, readJudgeSettings } from '../../judge/settings.ts';
import type { Judge } from '../../judge/types.ts';
import { openContext } from '../context.ts';
import type { GlobalOptions } from '../define.ts';
import { locate } from '../home.ts';
import { mask, print } from '../output.ts';

const LINE = z.object({
  premise: z.string(),
  hypothesis: z.string(),
  id: z.optional(z.union([z.string(), z.int(), z.null()])),
});
type Question = z.infer<typeof LINE>;

export async function judge(flags: GlobalOptions): Promise<number> {
  // It needs no home, but in one it takes the home's settings.
  if (locate(flags).home) openContext(flags, 'optional');
  const settings = readJudgeSettings(process.env);
  const missing = missingKey(settings);
  if (missing) throw new UserError(missing);
  if (process.stdin.isTTY)
    throw new UserError(
      'warden judge reads {"premise": …, "hypothesis": …} lines from a pipe or a file: warden judge < pairs.jsonl',
    );

  const model = await openJudge(settings);
  const answers = new Answers(model);
  const answerLine = async ({ id, ...pair }: Question): Promise<string> => {
    const key = pairKey(sha256(pair.premise), sha256(pair.hypothesis));
    const answer = (await answers.to(key, () => pair)) ?? { verdict: 'ERROR', error: model.stopped ?? '' };
    // Input that is idle would keep it waiting.
    if (model.stopped) process.stdin.destroy();
    return JSON.stringify(
      answer.verdict === 'ERROR'
        ? { id, ...answer, error: mask(answer.error) }
        : { id, ...answer, model: answer.model ?? settings.model },
    );
  };
  // A bad line ends the reading, and the lines before it still get their verdicts.
  let badInput: unknown;
  await inOrder(questions(model), settings.concurrency * 4, answerLine, print, (error) => {
    badInput ??= error;
  });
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
