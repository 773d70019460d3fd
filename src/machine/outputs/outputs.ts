// Nothing in the checkout is real inside a sealed sandbox. The runner copies a sandbox's outputs to the real paths, and
// copies the outputs of other sandboxes in.

import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { copyEntry, entryAt, haveSameContent } from '../../base/entries.ts';
import { messageOf } from '../../base/errors.ts';
import { displayPath, isInside, replaceFile, writeError } from '../../base/files.ts';
import { listSome } from '../../base/text.ts';
import { isFileOfRun, isRecord, runNamedIn, STATE } from '../../records/trail/record-names.ts';
import { summaryPath } from '../../records/trail/run-id.ts';
import { CommandRecords } from './command-records.ts';
import type { Change, Mirror } from './mirror.ts';
import { copiedPaths, type OutputPaths } from './paths.ts';

/** One copy of a file to its real path. */
export interface Delivery {
  author: string;
  /** A set-up wrote the file, so every sandbox starts with it. */
  isInSnapshot?: boolean;
}

/** The latest delivery to each real path. All the sandboxes of one snapshot share this. */
export type Deliveries = Map<string, Delivery>;

export interface OutputsOptions {
  paths: OutputPaths;
  deliveries: Deliveries;
  /** Whether a set-up has written to this output path, so that its layer hides the real files. */
  isHidden(path: string): boolean;
  /** Whether this file must go with its sandbox, as a session's cookies must. */
  isDiscarded(path: string): boolean;
  run: string;
  notice(text: string): void;
}

export class Outputs {
  private readonly commands: CommandRecords;
  /** The deliveries that this sandbox has made, or can see. */
  private readonly known: WeakSet<Delivery>;

  /** `author` gets the credit for whatever is written before a plan starts. */
  constructor(
    readonly mirror: Mirror,
    private readonly options: OutputsOptions,
    private author: string,
  ) {
    const { paths, deliveries, isHidden, run } = options;
    this.commands = new CommandRecords(mirror, paths.runs, run);
    const seesRealFiles = !copiedPaths(paths).some(isHidden);
    this.known = new WeakSet([...deliveries.values()].filter(({ isInSnapshot }) => isInSnapshot || seesRealFiles));
  }

  /** Shows a plan that is about to start what earlier plans have left. */
  beginPlan(plan: string, readsTrail: boolean): void {
    const { mirror, known } = this;
    const { paths, deliveries, isHidden } = this.options;
    this.author = plan;
    for (const [path, delivery] of deliveries) {
      // A service that started early may be writing to its own version.
      if (known.has(delivery) || mirror.hasUntakenChange(path)) continue;
      mirror.copyIn(path);
      known.add(delivery);
    }
    if (readsTrail) mirror.copyAllIn(paths.logs, (path) => mirror.hasUntakenChange(path));
    if (readsTrail || isHidden(paths.runs)) this.commands.showRecords();
    else this.showState();
  }

  showState(): void {
    this.mirror.copyIn(join(this.options.paths.runs, STATE));
  }

  /** A warden command with this process id is about to read `runs/`. */
  beginCommand(pid: number): void {
    if (!this.commands.isAnyRunning) this.copyOut([this.options.paths.runs]);
    this.commands.begin(pid);
  }

  /** A warden command has written to `runs/`, so the records that have changed there are its work. */
  endCommand(): void {
    this.copyOut([this.options.paths.runs], (change) => this.commands.keep(change));
  }

  /** Copies what the sandbox has written to the real paths. It never deletes a real file. */
  copyOut(roots: readonly string[] = copiedPaths(this.options.paths), keepRecord?: (change: Change) => void): void {
    const { paths, run, notice, deliveries, isDiscarded } = this.options;
    const dropped: string[] = [];
    const failed: string[] = [];
    for (const change of this.mirror.takeChanges(roots)) {
      const { path } = change;
      const name = isInside(paths.runs, path) ? relative(paths.runs, path) : undefined;
      if (isDiscarded(path) || failed.some((folder) => isInside(folder, path))) continue;
      try {
        if (isAlreadyReal(change)) continue;
        if (name === undefined) this.deliver(change);
        else if (isRecord(name) && !isFileOfRun(name, run)) keepRecord?.(change);
        else if (entryAt(path) && !deliveries.has(path)) dropped.push(displayPath(path));
        else if (!this.isOfAnotherRun(name)) this.deliver(change);
      } catch (error) {
        // A floor must not stand without its judgments.
        if (name !== undefined && isRecord(name)) throw writeError(path, error);
        failed.push(path);
        notice(`Could not copy ${displayPath(path)} out of its sandbox: ${messageOf(error)}`);
      }
    }
    if (dropped.length > 0)
      notice(
        `${this.author} changed ${listSome(dropped, 5)}, and the change was dropped. A sandbox may only add new files to runs/.`,
      );
  }

  /** Whether a file belongs to a run whose summary is only in the sandbox. Both then came with a `git checkout`. */
  private isOfAnotherRun(name: string): boolean {
    const { paths, run } = this.options;
    const named = runNamedIn(name);
    if (!named || name.includes(run)) return false;
    const summary = summaryPath(paths.runs, named);
    return existsSync(this.mirror.sourceOf(summary) as string) && !existsSync(summary);
  }

  private deliver({ path, source, stats }: Change): void {
    const { deliveries, notice } = this.options;
    const earlier = deliveries.get(path);
    if (stats.isDirectory()) {
      // Files must not be written through a link to some other folder.
      if (entryAt(path)) throw new Error('the sandbox has a folder there, and the real one is a file or a link');
      mkdirSync(path, { recursive: true });
    } else {
      if (earlier && !this.known.has(earlier) && entryAt(path)?.isFile()) {
        renameSync(path, `${path}.${earlier.author.replaceAll('/', '__')}`);
        notice(
          `Several sandboxes wrote ${displayPath(path)} at once. Each earlier version is kept beside that file, with its plan's name at the end.`,
        );
      }
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, (temporary) => copyEntry(source, temporary, stats));
    }
    const delivery = { author: this.author };
    deliveries.set(path, delivery);
    this.known.add(delivery);
  }
}

function isAlreadyReal({ path, source, stats }: Change): boolean {
  return stats.isDirectory() ? entryAt(path)?.isDirectory() === true : haveSameContent(source, path);
}
