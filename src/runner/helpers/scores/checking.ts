// Carries out `warden_scores`: it reads the items, observes their figure, and binds or checks the floor.

import { createReadStream, openSync, rmSync } from 'node:fs';
import { isHelperError, UsageError } from '../../../base/errors.ts';
import { resumeOptimizing } from '../../../base/optimizer.ts';
import type { Estimate } from '../../../base/stats/bootstrap.ts';
import { describeInterval, fourDecimals } from '../../../base/stats/format.ts';
import { asNumber, type Bytes, fromBytes, plural, shellQuote, toBytes } from '../../../base/text.ts';
import { METRICS, type Metric, ScoreFiles, type Scores } from '../../../records/trail/scores.ts';
import type { Bound, Comparison } from '../core/bounds.ts';
import type { PlanParts } from '../core/context.ts';
import type { Finding, Invocation } from '../core/declare.ts';
import type { State } from '../core/tries.ts';
import { PlanFiles } from '../http/plan-files.ts';
import { compareScores } from './comparing.ts';
import { estimateOf } from './figures.ts';
import { readScores } from './reading.ts';

interface Options {
  metric: Metric;
  margin?: number;
  above?: number;
}

export async function checkScores(
  { name, file, words }: { name: string; file: Bytes; words: string[] },
  invocation: Invocation,
): Promise<Finding> {
  const { request, context } = invocation;
  const { plan } = context.parts;
  const { metric, margin, above } = optionsIn(words);
  if (!name || !plan) throw new UsageError('warden_scores needs a name, and works only in a plan');
  const title = above === undefined ? `${name} holds its floor` : `${name} is above ${above}`;
  resumeOptimizing();
  const scores = await scoresIn(file, metric, invocation).catch((error: unknown) => {
    if (isHelperError(error)) return error;
    throw error;
  });
  if (scores instanceof Error) return { name: title, detail: scores.message };

  const estimate = estimateOf(scores);
  const value = fourDecimals(estimate.value);
  const note = `${describeInterval(estimate, 'group')}; ${metric} of ${plural(scores.items.length, 'item')}`;
  context.add({ name, value, note, series: scores.judge ? `judge ${scores.judge}` : undefined }, request.inTry);
  if (above !== undefined) return { name: title, ...proofOf(estimate, above) };
  const state = context.tries.stateIn(request.inTry) as State;
  const { status, detail, effect } = plan.bounds.hold(
    floorOf({ name, value, scores, margin }, plan, state),
    plan.job,
    state,
  );
  if (effect) context.add(effect, request.inTry);
  return { status, name: title, detail };
}

function floorOf(
  { name, value, scores, margin }: { name: string; value: string; scores: Scores; margin?: number },
  { runRecorder }: PlanParts,
  state: State,
): Bound {
  const files = new ScoreFiles(runRecorder.environment.home.runs, runRecorder.journal);
  const key = `${name}_floor_scores`;
  return {
    kind: 'floor',
    name,
    value,
    companion() {
      const made = files.fileOf(name, scores);
      const save = (): void => files.write(made);
      return { key, value: made.file, content: made.text, save, withdraw: () => files.withdraw(made.file) };
    },
    compare(bound) {
      const file = fromBytes(state.get(toBytes(key)) ?? '');
      const floor = file ? files.read(file) : undefined;
      if (floor) return compareScores(floor, bound, scores, margin);
      const why = file ? `runs/${file}, which has its items, is gone or damaged` : 'it was bound without its items';
      return { passed: false, detail: `the floor of ${bound} cannot be used, since ${why}` };
    },
  };
}

function proofOf({ value, lowerBound }: Estimate, above: number): Pick<Comparison, 'status' | 'detail'> {
  if (lowerBound === undefined)
    return { status: 'fail', detail: `${fourDecimals(value)} is from a single item or group, which proves nothing` };
  const holds = lowerBound > above;
  const detail = `${fourDecimals(value)} has a one-sided 95% lower bound of ${fourDecimals(lowerBound)}, which is ${holds ? '' : 'not '}above ${above}`;
  return { status: holds ? 'pass' : 'fail', detail };
}

async function scoresIn(file: Bytes, metric: Metric, { request, context }: Invocation): Promise<Scores> {
  const files = new PlanFiles(context.parts.environment.machine, request.text('cwd'));
  const source = file === '-' ? 'standard input' : fromBytes(file);
  if (!files.isSendersOwn(file))
    return readScores(
      createReadStream('', { fd: files.trying('read', file, (path) => openSync(path, 'r')) }),
      source,
      metric,
    );
  const copy = context.replies.newFile(Buffer.alloc(0));
  await context.runInShell(request, `_warden_call print_file ${shellQuote(file)} >|${toBytes(shellQuote(copy))}`);
  return readScores(createReadStream(copy), source, metric).finally(() => rmSync(copy, { force: true }));
}

function optionsIn(words: readonly string[]): Options {
  const options: Options = { metric: 'mean' };
  const rest = words.flatMap((word) => word.split(/(?<=^--\w+)=/));
  for (let flag = rest.shift(); flag !== undefined; flag = rest.shift()) {
    const given = rest.shift() ?? '';
    const share = asNumber(given) ?? -1;
    if (flag === '--metric' && METRICS.includes(given as Metric)) options.metric = given as Metric;
    else if (flag === '--margin' && share >= 0 && share <= 1) options.margin = share;
    else if (flag === '--above' && share >= 0 && share < 1) options.above = share;
    else
      throw new UsageError(
        `warden_scores takes --metric ${METRICS.join('|')}, and --margin or --above with a number from 0 to 1, not '${flag} ${given}'`,
      );
  }
  if (options.margin !== undefined && options.above !== undefined)
    throw new UsageError('--above binds no floor, so it cannot go with --margin');
  return options;
}
