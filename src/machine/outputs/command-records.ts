// A warden command in a sealed sandbox works on the sandbox's own `runs/`. The runner makes the records there equal to
// the real ones before the command starts, so whatever differs at its end is the command's work.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { copyEntry, entryAt } from '../../base/entries.ts';
import { listDirectory, replaceFile, writing } from '../../base/files.ts';
import { appendOnce } from '../../records/trail/append.ts';
import { isAppendedTo, isFileOfRun, isRecord } from '../../records/trail/record-names.ts';
import type { Change, Mirror } from './mirror.ts';

export class CommandRecords {
  /** For each append-only record, how many bytes of the sandbox's copy are already in the real file. */
  private readonly sizes = new Map<string, number>();
  private readonly pids: number[] = [];

  constructor(
    private readonly mirror: Mirror,
    private readonly runs: string,
    private readonly run: string,
  ) {}

  get isAnyRunning(): boolean {
    return this.pids.some((pid) => this.mirror.box.isRunning(pid));
  }

  begin(pid: number): void {
    if (!this.isAnyRunning) this.showRecords();
    this.pids.push(pid);
  }

  /** Undoes whatever a set-up or a plan has done to the sandbox's records, as with `git reset`. */
  showRecords(): void {
    const { mirror, runs, run } = this;
    const isOwnWork = (path: string): boolean =>
      (isFileOfRun(path, run) || !isRecord(basename(path))) && mirror.hasUntakenChange(path);
    mirror.copyAllIn(runs, isOwnWork);
    this.sizes.clear();
    const real = new Set(listDirectory(runs));
    const inBox = mirror.inBox(runs);
    for (const name of listDirectory(inBox).filter(isRecord)) {
      if (!real.has(name) && !isFileOfRun(name, run)) mirror.remove(join(runs, name));
      else if (isAppendedTo(name)) this.sizes.set(name, entryAt(join(inBox, name))?.size ?? 0);
    }
  }

  /** Adds a command's change to the real record. */
  keep({ path, source, stats }: Change): void {
    const name = basename(path);
    if (isAppendedTo(name)) {
      appendOnce(path, readFileSync(source).subarray(this.sizes.get(name) ?? 0));
      this.sizes.set(name, stats.size);
    } else writing(path, () => replaceFile(path, (temporary) => copyEntry(source, temporary, stats)));
  }
}
