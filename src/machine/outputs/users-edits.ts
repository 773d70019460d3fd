// A sandbox keeps seeing the old version of a file that the user saves by renaming, as most editors do. `warden up`
// copies such files in before it starts a service again.

import { join } from 'node:path';
import { entriesUnder, stampOf } from '../../base/entries.ts';
import { realPath } from '../../base/links.ts';
import type { Home } from '../../project/home/locate.ts';
import type { Mirror } from './mirror.ts';

export class UsersEdits {
  private readonly root: string;
  private readonly passedOver: Set<string>;
  private stamps: Map<string, string>;

  /** Only edits that are made from now on count. */
  constructor({ root, runs, logs }: Home) {
    this.root = realPath(root);
    this.passedOver = new Set([join(this.root, '.git'), realPath(runs), realPath(logs)]);
    this.stamps = this.readStamps();
  }

  /** Copies the user's edits into the sandbox, and returns the files saved or removed since the last call. */
  copyInto(mirror: Mirror): string[] {
    const before = this.stamps;
    this.stamps = this.readStamps();
    const saved = [...this.stamps.keys()].filter((path) => this.stamps.get(path) !== before.get(path));
    const removed = [...before.keys()].filter((path) => !this.stamps.has(path));
    // A file may have taken the place of a folder.
    for (const path of [...removed, ...saved]) mirror.remove(path);
    for (const path of saved) mirror.copyIn(path);
    return [...saved, ...removed];
  }

  private readStamps(): Map<string, string> {
    const { root, passedOver } = this;
    const stamps = new Map<string, string>();
    const isPassedOver = (route: string): boolean => passedOver.has(root + route);
    for (const { route, stats } of entriesUnder(root, isPassedOver))
      if (!stats.isDirectory()) stamps.set(root + route, stampOf(stats));
    return stamps;
  }
}
