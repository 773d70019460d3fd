// While plans run, what they record stays in a journal outside the work tree. So no git command of a
// plan can lose a record, or trip over one. The journal moves into `runs/` and `logs/` when the run ends.

import { accessSync, constants, existsSync, mkdirSync, rmdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { findCheckout } from '../../base/checkout.ts';
import { codeOf } from '../../base/errors.ts';
import { ifPresent, isWritable, replaceText, writing } from '../../base/files.ts';
import { machineName } from '../../base/liveness.ts';
import type { PlanRecord, RunRecord } from '../events/run-record.ts';
import { ASSERTS, type AssertRecord, OBSERVATIONS, type ObservationRecord, RecordFile } from './records.ts';
import { nextRunId, summaryPath } from './run-id.ts';
import { formatRecord } from './run-store.ts';

export const RECORD = 'run.json';
export const PROGRESS = 'plans.jsonl';
/** Marks the journal of a run under `--no-trail`, of which only the logs are kept. */
export const NO_TRAIL = 'no-trail';
export const HEARTBEAT_MS = 60_000;

export interface Folders {
  dir: string;
  runs: string;
  logs: string;
}

/** The folder of a home's journals. It is in git's own folder, or in `logs/` if there is none that can be written. */
export function journalsOf({ dir, logs }: Folders): string {
  const checkout = findCheckout(dir);
  if (!checkout || !isWritable(checkout.gitDir)) return join(logs, '.journals');
  return join(checkout.gitDir, `warden-${encodeURIComponent(relative(checkout.top, dir))}`);
}

/** The name of the file that says which process is responsible for a journal. */
export function ownerName(role: 'writer' | 'mover'): string {
  return `${role} ${process.pid} ${machineName()}`;
}

export function removeJournal(dir: string): void {
  rmSync(dir, { recursive: true, force: true });
  try {
    rmdirSync(dirname(dir));
  } catch {
    // Another run has a journal there.
  }
}

export class Journal {
  readonly run: string;
  readonly dir: string;
  readonly logs: string;
  readonly asserts: RecordFile<AssertRecord>;
  readonly observations: RecordFile<ObservationRecord>;
  /** Holds each plan's record after each of its attempts, in case the run is killed. */
  readonly progress: RecordFile<PlanRecord>;
  private readonly heartbeat: NodeJS.Timeout;

  /** Takes the run id `wanted`, or the next one that is free. */
  constructor(home: Folders, wanted: string, suffix: string, keepsTrail: boolean) {
    for (const folder of keepsTrail ? [home.runs, home.logs] : [home.logs]) {
      writing(folder, () => {
        mkdirSync(folder, { recursive: true });
        accessSync(folder, constants.W_OK);
      });
    }
    const journals = journalsOf(home);
    this.run = writing(journals, () => claimRun(home.runs, journals, wanted, suffix));
    this.dir = join(journals, this.run);
    this.logs = join(this.dir, 'logs');
    const owner = join(this.dir, ownerName('writer'));
    writing(this.dir, () => {
      for (const path of keepsTrail ? [owner] : [join(this.dir, NO_TRAIL), owner]) writeFileSync(path, '');
      mkdirSync(this.logs);
    });
    this.heartbeat = setInterval(
      () => ifPresent(() => utimesSync(owner, new Date(), new Date())),
      HEARTBEAT_MS,
    ).unref();
    this.asserts = new RecordFile(join(this.dir, ASSERTS));
    this.observations = new RecordFile(join(this.dir, OBSERVATIONS));
    this.progress = new RecordFile(join(this.dir, PROGRESS));
  }

  flush(): void {
    for (const file of [this.asserts, this.observations, this.progress]) file.flush();
  }

  /** Saves the record that stands if this process is killed. */
  save(record: RunRecord): void {
    const path = join(this.dir, RECORD);
    writing(path, () => replaceText(path, formatRecord(record)));
  }

  close(): void {
    clearInterval(this.heartbeat);
    for (const file of [this.asserts, this.observations, this.progress]) file.close();
  }
}

/**
 * Claims a run id by making its folder, which only one process can do. A run that has ended has no folder any more, but
 * has its summary by then.
 */
function claimRun(runs: string, journals: string, wanted: string, suffix: string): string {
  for (let run = wanted; ; run = nextRunId(runs, suffix, (other) => existsSync(join(journals, other)))) {
    const dir = join(journals, run);
    try {
      mkdirSync(journals, { recursive: true });
      mkdirSync(dir);
    } catch (error) {
      // Another run has taken the id, or has just removed the empty folder of journals.
      if (codeOf(error) === 'EEXIST' || codeOf(error) === 'ENOENT') continue;
      throw error;
    }
    if (!existsSync(summaryPath(runs, run))) return run;
    rmdirSync(dir);
  }
}
