// A file of each plan's seconds, by which `warden run --durations` balances shards.
import * as z from 'zod/mini';
import { messageOf, UserError } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import { compareText } from '../../base/text.ts';
import { summarisedRuns } from '../trail/run-id.ts';
import { readRun } from '../trail/run-store.ts';
import { parseObject } from '../trail/scan.ts';

const DURATIONS = z.record(z.string(), z.number().check(z.minimum(0)));
const RUNS_READ = 50;

/** Each plan's time in the latest run that ran it, up to this run. */
export function formatDurations(runs: string, last: string): string {
  const seconds = new Map<string, number>();
  for (const id of summarisedRuns(runs)
    .filter((run) => run <= last)
    .slice(-RUNS_READ)) {
    const run = readRun(runs, id);
    for (const { name, attempts, outcome } of run && !run.command ? run.plans : []) {
      const ms = attempts.at(-1)?.ms;
      if (ms !== undefined && outcome !== 'not-reached') seconds.set(name, ms / 1000);
    }
  }
  return `${JSON.stringify(Object.fromEntries([...seconds].sort(([a], [b]) => compareText(a, b))), null, 2)}\n`;
}

export function readDurations(path: string): Map<string, number> {
  const advice = `write it with: warden report --durations ${path}`;
  let text: string;
  try {
    text = readText(path);
  } catch (error) {
    throw new UserError(`cannot read the durations: ${messageOf(error)}; ${advice}`);
  }
  const seconds = DURATIONS.safeParse(parseObject(text)).data;
  if (!seconds) throw new UserError(`${path} must be a JSON object of seconds by plan; ${advice}`);
  // A plan that takes no time still has to count for something, or one shard would get them all.
  return new Map(Object.entries(seconds).map(([name, value]) => [name, Math.max(value, 0.001)]));
}
