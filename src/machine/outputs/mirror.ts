// A sealed sandbox's own version of some real paths, as the runner sees it from outside.
import { mkdirSync, rmSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { copyEntry, entriesUnder, entryAt, isCopyOf, stampOf } from '../../base/entries.ts';
import { isInside } from '../../base/files.ts';
import type { Machine } from '../../base/machine.ts';

/** A home without git keeps its journals in this folder of `logs/`. */
const isJournals = (route: string): boolean => route.endsWith('/.journals');

export interface MirroredPath {
  path: string;
  /** The folder outside that takes what the sandbox writes to this path. */
  written: string;
}

export interface Change {
  path: string;
  /** Where the sandbox's version can be read. */
  source: string;
  stats: Stats;
}

export class Mirror {
  /** The stamp that each written entry had when it was last copied in or reported as a change. */
  private readonly stamps = new Map<string, string>();

  constructor(
    readonly box: Machine,
    private readonly mirrored: readonly MirroredPath[],
  ) {}

  /** What the sandbox has written under these paths since this was last asked. A folder comes before its contents. */
  *takeChanges(paths: readonly string[]): Generator<Change> {
    for (const root of paths) {
      const written = this.sourceOf(root);
      if (written === undefined) continue;
      for (const { route, stats } of entriesUnder(written, isJournals)) {
        if (this.stamps.get(root + route) === stampOf(stats)) continue;
        this.stamps.set(root + route, stampOf(stats));
        yield { path: root + route, source: written + route, stats };
      }
    }
  }

  hasUntakenChange(path: string): boolean {
    const stats = this.writtenEntry(path);
    return stats !== undefined && !stats.isCharacterDevice() && this.stamps.get(path) !== stampOf(stats);
  }

  /**
   * Makes the sandbox see the real entry. An overlay does not do that by itself for a file that was replaced, or that
   * was missing when the sandbox first looked.
   */
  copyIn(path: string, stats: Stats | undefined = entryAt(path), inBox: string = this.inBox(path)): void {
    if (!stats || isCopyOf(stats, entryAt(inBox))) return;
    try {
      mkdirSync(stats.isDirectory() ? inBox : dirname(inBox), { recursive: true });
      if (!stats.isDirectory()) copyEntry(path, inBox, stats);
    } catch {
      // The plan has put something of its own in the way, which is left alone.
      return;
    }
    const written = this.writtenEntry(path);
    if (written) this.stamps.set(path, stampOf(written));
  }

  /** Makes the sandbox see every real entry under a folder, except the spared ones. */
  copyAllIn(root: string, isSpared: (path: string) => boolean = () => false): void {
    const inBox = this.inBox(root);
    for (const { route, stats } of entriesUnder(root, isJournals))
      if (!isSpared(root + route)) this.copyIn(root + route, stats, inBox + route);
  }

  remove(path: string): void {
    rmSync(this.inBox(path), { force: true, recursive: true });
  }

  inBox(path: string): string {
    return join(this.box.pathOf(dirname(path)), basename(path));
  }

  sourceOf(path: string): string | undefined {
    const around = this.mirrored.find((one) => isInside(one.path, path));
    return around && around.written + path.slice(around.path.length);
  }

  private writtenEntry(path: string): Stats | undefined {
    const source = this.sourceOf(path);
    return source === undefined ? undefined : entryAt(source);
  }
}
