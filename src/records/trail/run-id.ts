import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../base/files.ts';

/** Ends the id of a run that keeps no trail. */
export const TRIAL_SUFFIX = '-try';

export function summaryPath(runs: string, run: string): string {
  return join(runs, `${run}.md`);
}

export function recordPath(runs: string, run: string): string {
  return join(runs, `${run}.json`);
}

/** A plan's log is `logs/<plan>-<run>.log`. */
export function logPath(logs: string, plan: string, run: string): string {
  return `${logs}/${plan.replaceAll('/', '__')}-${run}.log`;
}

/**
 * The id that a run starting now would get: the UTC time, or the next second that no run here
 * has taken, so that ids keep their form and sort in the order of their runs.
 */
export function nextRunId(runs: string, suffix: string = '', isTaken: (run: string) => boolean = () => false): string {
  for (let time = Date.now(); ; time += 1000) {
    const stamp = new Date(time).toISOString().replace(/[-:]|\..*/g, '');
    if (![stamp, stamp + suffix].some((run) => existsSync(summaryPath(runs, run)) || isTaken(run)))
      return stamp + suffix;
  }
}

/** The ids of the runs that have a summary or a record, oldest first. */
export function summarisedRuns(runs: string): string[] {
  const ids = listDirectory(runs).flatMap((name) => /^(\d{8}T\d{6}.*)\.(md|json)$/.exec(name)?.[1] ?? []);
  return [...new Set(ids)].sort();
}
