import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { claimFile, listDirectory, writing } from '../base/files.ts';

export function summaryPath(runs: string, run: string): string {
  return join(runs, `${run}.md`);
}

/** `logs/<plan>-<run>.log` */
export function logPath(logs: string, plan: string, run: string): string {
  return `${logs}/${plan.replaceAll('/', '__')}-${run}.log`;
}

/**
 * The id that a run starting now would get: the UTC time, or the next second that no run here
 * has taken, so that ids keep their form and sort in the order of their runs.
 */
export function nextRunId(runs: string, suffix: string = ''): string {
  for (let time = Date.now(); ; time += 1000) {
    const stamp = new Date(time).toISOString().replace(/[-:]|\..*/g, '');
    if (!existsSync(summaryPath(runs, stamp)) && !existsSync(summaryPath(runs, stamp + suffix))) return stamp + suffix;
  }
}

/** Claims an id by creating its summary, which only one process can do. */
export function reserveRunId(runs: string, wanted: string, suffix: string = ''): string {
  return writing(runs, () => {
    mkdirSync(runs, { recursive: true });
    let run = wanted;
    while (!claimFile(summaryPath(runs, run))) run = nextRunId(runs, suffix);
    return run;
  });
}

/** Oldest first. */
export function summarisedRuns(runs: string): string[] {
  return listDirectory(runs)
    .flatMap((name) => /^(\d{8}T\d{6}.*)\.md$/.exec(name)?.[1] ?? [])
    .sort();
}
