// A sandbox's judgments reach `runs/` when its plan ends. The journal lists where they are until then, so that a run
// which is killed keeps the verdicts that were paid for.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyEntry, entryAt } from '../../base/entries.ts';
import { ifPresent } from '../../base/files.ts';
import { filesOfRun } from './publish.ts';

const LIST = 'sandboxes';

/** Notes in the journal the folder that receives what a sandbox writes to `runs/`. */
export function noteSandbox(journal: string, folder: string): void {
  appendFileSync(join(journal, LIST), `${folder}\n`);
}

export function recoverSandboxFiles(journal: string, runs: string, run: string): void {
  const folders = ifPresent(() => readFileSync(join(journal, LIST), 'utf8'))?.split('\n') ?? [];
  for (const folder of folders.filter(Boolean))
    for (const name of filesOfRun(folder, run)) {
      const stats = entryAt(join(folder, name));
      const realTime = entryAt(join(runs, name))?.mtimeMs ?? 0;
      if (stats?.isFile() && stats.mtimeMs > realTime) copyEntry(join(folder, name), join(runs, name), stats);
    }
}
