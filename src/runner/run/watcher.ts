import { type FSWatcher, lstatSync, readdirSync, realpathSync, statSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifPresent, isDirectory, isInside } from '../../base/files.ts';
import { CONFIG_NAME } from '../../project/home/config.ts';
import { projectFiles } from '../../project/home/git.ts';
import type { Home } from '../../project/home/locate.ts';
import { filesUnder, isMarkdown } from '../../project/plans/discover.ts';

/** How long to let changes settle, since an editor saves in several steps. */
const QUIET_MS = 60;
const EDITOR_COPY = /(^|\/)(\.?#|4913$)|~$|\.(sw.|tmp)$/;
const HIDDEN = /(^|\/)\./;

type Stamps = Map<string, string>;

/** Some plans were saved, or something changed in the `home` that all plans use, or in the rest of the `project`. */
export type Change = { plans: Set<string> } | 'home' | 'project';

export class Watcher {
  private watchers: FSWatcher[] = [];
  private readonly outside = new Set<string>();
  private homeStamps: Stamps;
  private projectStamps?: Stamps;
  /** The folders that hold the project's files, or the targets of its links. */
  private projectFolders = new Set<string>();
  /** The paths that runs write to. It is set once untracked files are watched too. */
  private written?: readonly string[];
  /** The project's dotenv files, which are watched although git ignores them. */
  private dotenvFiles: readonly string[] = [];
  private wake = (): void => {};
  private isClosed = false;

  constructor(private readonly home: Home) {
    this.homeStamps = stampsOf(this.homeFiles());
  }

  /** Also watches plans that are outside the home. */
  add(paths: readonly string[]): void {
    for (const [path, stamp] of stampsOf(paths.filter((one) => !this.homeStamps.has(one)))) {
      this.outside.add(path);
      this.homeStamps.set(path, stamp);
    }
  }

  /**
   * From now on also watches files that git does not track yet, such as a new migration. This is safe only if every
   * plan is sealed, since other plans may leave new files in the checkout.
   */
  async followAll(written: readonly string[], dotenvFiles: readonly string[] = []): Promise<void> {
    this.dotenvFiles = dotenvFiles;
    const isNew = !this.written;
    this.written = written;
    if (isNew) await this.settle();
  }

  /** Notes the project's files as they are now, since a run may have changed them. Returns the changed paths. */
  async settle(): Promise<string[]> {
    const own = new Set(this.homeFiles());
    const { root, runs, logs, plans } = this.home;
    const passedOver = [runs, logs, ...(this.written ? [plans, ...this.written] : [])].map((path) => join(path, '/'));
    const tracked = (await projectFiles(root, this.written !== undefined)).filter(
      (path) => !own.has(path) && !EDITOR_COPY.test(path) && !passedOver.some((start) => `${path}/`.startsWith(start)),
    );
    this.projectFolders = new Set();
    const before = this.projectStamps;
    const now = stampsOf([...tracked, ...this.dotenvFiles], this.projectFolders);
    this.projectStamps = now;
    return before ? changed(before, now).filter((path) => this.written || before.has(path)) : [];
  }

  /** Waits for a change, which may have come already. Returns undefined once the watcher is closed. */
  async next(): Promise<Change | undefined> {
    for (await sleep(QUIET_MS); !this.isClosed; await sleep(QUIET_MS)) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      const files = this.homeFiles();
      this.watchFolders(files);
      const before = this.homeStamps;
      const now = stampsOf(files);
      this.homeStamps = now;
      if ((await this.settle()).length > 0) return 'project';
      const paths = changed(before, now);
      if (!paths.every((path) => this.outside.has(path) || isInside(this.home.plans, path))) return 'home';
      const plans = paths.filter((path) => isMarkdown(path) && now.has(path));
      if (plans.length > 0) return { plans: new Set(plans) };
      await woken;
    }
    return undefined;
  }

  close(): void {
    this.isClosed = true;
    for (const watcher of this.watchers) watcher.close();
    this.wake();
  }

  private get folders(): string[] {
    const { dir, plans } = this.home;
    return [plans, join(dir, 'lib'), join(dir, 'env')].filter(isDirectory);
  }

  private homeFiles(): string[] {
    const inside = this.folders.flatMap((folder) =>
      filesUnder(folder).flatMap((name) => (EDITOR_COPY.test(name) || HIDDEN.test(name) ? [] : join(folder, name))),
    );
    return [join(this.home.dir, CONFIG_NAME), ...inside, ...this.outside];
  }

  /** Folders are watched, and not files, since many editors save by putting a new file in the old one's place. */
  private watchFolders(files: readonly string[]): void {
    const inner = this.folders.flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .map((name) => join(folder, name))
        .filter(isDirectory),
    );
    const holding = files.flatMap((file) => [
      dirname(file),
      dirname(ifPresent(() => realpathSync.native(file)) ?? file),
    ]);
    for (const watcher of this.watchers) watcher.close();
    this.watchers = [...new Set([...this.folders, ...inner, ...holding, ...this.projectFolders])].flatMap(
      (folder) => ifPresent(() => watch(folder, () => this.wake()).on('error', () => this.wake())) ?? [],
    );
  }
}

/** Stamps each file, and adds to `folders` every folder in which a change to one of the files would show. */
function stampsOf(paths: readonly string[], folders?: Set<string>): Stamps {
  const stamps: Stamps = new Map();
  for (const path of paths) {
    const own = ifPresent(() => lstatSync(path));
    const real = own?.isSymbolicLink() ? ifPresent(() => realpathSync.native(path)) : undefined;
    const stats = real ? ifPresent(() => statSync(real)) : own;
    if (stats?.isFile()) stamps.set(path, `${stats.ino} ${stats.size} ${stats.mtimeMs}`);
    folders?.add(dirname(path));
    if (real) folders?.add(dirname(real));
  }
  return stamps;
}

function changed(before: Stamps, now: Stamps): string[] {
  const gone = [...before.keys()].filter((path) => !now.has(path));
  return [...gone, ...[...now.keys()].filter((path) => before.get(path) !== now.get(path))];
}
