import { type FSWatcher, readdirSync, statSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifPresent, isDirectory } from '../base/files.ts';
import { CONFIG_NAME } from '../home/config.ts';
import type { Home } from '../home/locate.ts';
import { isMarkdown } from '../plans/discover.ts';

/** An editor saves in several steps. */
const QUIET_MS = 60;
const EDITOR_FILE = /(^|\/)(\.|#|4913$)|~$|\.(swp|tmp)$/;

/** Tells which plans were saved, or that something changed that all plans use. */
export class Watcher {
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly outside = new Set<string>();
  private stamps: Map<string, string>;
  private wake = (): void => {};
  private isClosed = false;

  constructor(private readonly home: Home) {
    this.stamps = this.scan();
  }

  /** Also watches plans that are outside the home. */
  add(paths: readonly string[]): void {
    for (const path of paths) if (!this.stamps.has(path)) this.outside.add(path);
    for (const [path, stamp] of this.scan())
      if (this.outside.has(path) && !this.stamps.has(path)) this.stamps.set(path, stamp);
  }

  /** Waits for a change, which may have come already. Undefined once it is closed. */
  async next(): Promise<{ plans: Set<string> } | 'all' | undefined> {
    while (!this.isClosed) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      const [before, now] = [this.stamps, this.scan()];
      this.stamps = now;
      const changed = [...new Set([...before.keys(), ...now.keys()])].filter(
        (path) => before.get(path) !== now.get(path),
      );
      const isPlan = (path: string): boolean => this.outside.has(path) || path.startsWith(`${this.home.plans}/`);
      if (!changed.every(isPlan)) return 'all';
      const plans = changed.filter((path) => isMarkdown(path) && now.has(path));
      if (plans.length > 0) return { plans: new Set(plans) };
      await woken;
      await sleep(QUIET_MS);
    }
    return undefined;
  }

  close(): void {
    this.isClosed = true;
    for (const watcher of this.watchers.values()) watcher.close();
    this.wake();
  }

  /** Folders are watched, and not files, since many editors save by putting a new file in the old one's place. */
  private scan(): Map<string, string> {
    const { dir, plans } = this.home;
    const folders = [plans, join(dir, 'lib'), join(dir, 'env')].filter(isDirectory);
    const inside = folders.flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' }).flatMap((name) =>
        EDITOR_FILE.test(name) ? [] : join(folder, name),
      ),
    );
    for (const watcher of this.watchers.values()) watcher.close();
    for (const folder of new Set([
      dir,
      ...folders,
      ...inside.filter(isDirectory),
      ...Array.from(this.outside, dirname),
    ]))
      ifPresent(() =>
        this.watchers.set(
          folder,
          watch(folder, () => this.wake()).on('error', () => this.wake()),
        ),
      );
    const stamps = [join(dir, CONFIG_NAME), ...inside, ...this.outside].flatMap((path) => {
      const stats = ifPresent(() => statSync(path));
      return stats?.isFile() ? [[path, `${stats.ino} ${stats.size} ${stats.mtimeMs}`] as const] : [];
    });
    return new Map(stamps);
  }
}
