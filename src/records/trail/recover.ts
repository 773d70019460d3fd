// Publishes the journals of runs that were killed.

import { existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, isWritable, listDirectory } from '../../base/files.ts';
import { EXECUTABLE } from '../../base/installation.ts';
import { isRunning, machineName, pause } from '../../base/liveness.ts';
import { maskFile } from '../../base/secrets/mask-file.ts';
import { blankRecord, namedCounts, PLAN_RECORD, type RunRecord } from '../events/run-record.ts';
import { type Counts, noCounts } from '../events/status.ts';
import {
  type Folders,
  HEARTBEAT_MS,
  journalsOf,
  NO_TRAIL,
  ownerName,
  PROGRESS,
  RECORD,
  removeJournal,
} from './journal.ts';
import { lateSecretsOf } from './late-secrets.ts';
import { filesOfRun, publishLogs, publishRecords } from './publish.ts';
import { scanAsserts } from './records.ts';
import { parseRecord } from './run-store.ts';
import { recoverSandboxFiles } from './sandbox-files.ts';
import { scanRecords } from './scan.ts';
import { StateFile } from './state.ts';

export const UNFINISHED = 'the run has not finished, or was killed; its records so far are in the trail';
/** A process on another machine, or in another container, shows that it lives only by its heartbeat. */
const SILENCE_MS = 10 * HEARTBEAT_MS;

export function recoverJournals(home: Folders): void {
  const journals = journalsOf(home);
  for (const run of isWritable(journals) ? listDirectory(journals) : []) {
    const dir = join(journals, run);
    if (!takeOver(dir)) continue;
    const saved = ifPresent(() => readFileSync(join(dir, RECORD), 'utf8'));
    const masker = lateSecretsOf(dir);
    if (masker) for (const name of listDirectory(join(dir, 'logs'))) maskFile(join(dir, 'logs', name), masker);
    publishLogs(dir, home);
    recoverSandboxFiles(dir, home.runs, run);
    if (existsSync(join(dir, NO_TRAIL))) removeStoredFiles(home.runs, run);
    else if (saved !== undefined) {
      const record = parseRecord(saved) ?? { ...blankRecord(run), stopped: UNFINISHED };
      new StateFile(home.runs, dir).publish((entry) => entry.some((bytes) => masker?.holdsSecret(bytes)));
      publishRecords(dir, home, record.stopped === UNFINISHED ? withProgress(record, dir) : record, {
        mask: masker && ((text) => masker.mask(text)),
      });
    }
    removeJournal(dir);
  }
}

/** The command that a janitor runs after warden has been killed. */
export function recoveryCommand({ dir }: Folders): string[] {
  return [process.execPath, EXECUTABLE, 'recover', '--home', dir];
}

export function removeStoredFiles(runs: string, run: string): void {
  for (const name of filesOfRun(runs, run)) rmSync(join(runs, name));
}

/** Makes a dead process's journal ours. It waits for another process that is publishing it. */
function takeOver(dir: string): boolean {
  while (true) {
    const owner = listDirectory(dir).find((name) => /^(writer|mover) /.test(name));
    const touched = owner && ifPresent(() => statSync(join(dir, owner)).mtimeMs);
    if (!owner) return false;
    const [role, pid, ...host] = owner.split(' ');
    const isHere = host.join(' ') === machineName();
    const isAlive = isHere ? isRunning(Number(pid)) : Date.now() - (touched || 0) < SILENCE_MS;
    if (isAlive && (role === 'writer' || !isHere || Number(pid) === process.pid)) return false;
    if (isAlive) pause(5);
    else if (ifPresent(() => renameSync(join(dir, owner), join(dir, ownerName('mover'))) ?? true)) return true;
  }
}

function withProgress(record: RunRecord, dir: string): RunRecord {
  const plans = new Map(record.plans.map((plan) => [plan.name, plan]));
  scanRecords(join(dir, PROGRESS), {
    schema: PLAN_RECORD,
    visit: (plan) => plans.set(plan.name, plan),
  });
  // Results may have come after a plan's last line of progress.
  const counts = new Map<string, Counts>();
  scanAsserts(dir, ({ plan, status, attempt = '1' }) => {
    if (plans.get(plan)?.attempts[Number(attempt) - 1]?.superseded) return;
    const own = counts.get(plan) ?? noCounts();
    own[status]++;
    counts.set(plan, own);
  });
  return {
    ...record,
    plans: Array.from(plans.values(), (plan) => {
      const own = counts.get(plan.name) ?? noCounts();
      return { ...plan, ...namedCounts(own), outcome: own.fail > 0 ? 'fail' : plan.outcome };
    }),
  };
}
