// `runs/` is real in a sandbox. So a plan's `git reset` or `rm -r`, which is harmless to every other file there, would cost
// the records of earlier runs. warden only ever adds to those, so whatever takes from them is undone.
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findCheckout } from '../base/checkout.ts';
import { ifPresent, listDirectory, writing } from '../base/files.ts';
import { linkOver } from './publish.ts';
import { ASSERTS, OBSERVATIONS } from './records.ts';

const OF_A_RUN = /\d{8}T\d{6}.*\.(md|jsonl?)$/;
/** `runs/state` has a key that was unset overwritten with these. */
const BLANKED = '#'.charCodeAt(0);

export class TrailGuard {
  private readonly kept: string;
  private readonly inodes = new Map<string, number | undefined>();
  private readonly head: string;
  private changedAt?: number;

  constructor(
    private readonly runs: string,
    journal: string,
  ) {
    this.kept = join(journal, 'earlier');
    [this.head, this.changedAt] = [this.usersHead(), timeOf(runs)];
    writing(this.kept, () => {
      mkdirSync(this.kept);
      for (const name of listDirectory(runs)) {
        if (!(['state', ASSERTS, OBSERVATIONS].includes(name) || OF_A_RUN.test(name))) continue;
        ifPresent(() => linkOver(join(runs, name), join(this.kept, name)));
        this.inodes.set(name, inodeOf(join(runs, name)));
      }
    });
  }

  /** Puts back each file that is gone, or that an older version of itself has replaced. Returns their names. */
  restore(): string[] {
    const [before, now] = [this.changedAt, timeOf(this.runs)];
    this.changedAt = now;
    // The user may have checked out another branch meanwhile.
    if (before === now || this.usersHead() !== this.head) return [];
    const lost = [...this.inodes].flatMap(([name, inode]) =>
      inode !== inodeOf(join(this.runs, name)) && this.hasLost(name) ? name : [],
    );
    for (const name of lost) {
      writing(this.runs, () => linkOver(join(this.kept, name), join(this.runs, name)));
      this.inodes.set(name, inodeOf(join(this.runs, name)));
    }
    return lost;
  }

  private hasLost(name: string): boolean {
    const [old, now] = [this.kept, this.runs].map((folder) => ifPresent(() => readFileSync(join(folder, name))));
    if (!old || !now) return old !== undefined;
    return !now.equals(old) && now.every((byte, at) => old[at] === byte || old[at] === BLANKED);
  }

  private usersHead(): string {
    const gitDir = findCheckout(this.runs)?.gitDir;
    return (gitDir && ifPresent(() => readFileSync(join(gitDir, 'HEAD'), 'utf8'))) ?? '';
  }
}

function timeOf(path: string): number | undefined {
  return ifPresent(() => statSync(path).mtimeMs);
}

function inodeOf(path: string): number | undefined {
  return ifPresent(() => statSync(path).ino);
}
