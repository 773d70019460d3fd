// One sandbox's own version of each folder of a snapshot.
import { chmodSync, chownSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../base/hash.ts';
import { helperFoldersOf, type Mount } from './box/bubblewrap.ts';
import { copyFolder } from './storage.ts';

/** What earlier sandboxes wrote, the latest first: by a folder's path, or by the name of the store whose data it is. */
export type Written = Record<string, string[]>;

export class Layers {
  /** With this sandbox's own on top, for a sandbox that starts where this one ends. */
  readonly written: Written;

  /** `dir` is a new folder for all that it writes. The first sandbox of a snapshot may change that `inPlace`. */
  constructor(
    readonly dir: string,
    private readonly earlier: Written,
    private readonly way: { hasOverlays: boolean; inPlace?: boolean },
  ) {
    this.written = { ...earlier };
    mkdirSync(dir);
  }

  /** A folder of the user's, under what was written to it. */
  over(folder: string): Mount {
    return this.overlay(folder, folder, [...(this.earlier[folder] ?? []), folder]);
  }

  /** A folder that holds only what was written to it. */
  async own(key: string, path: string, mode: number): Promise<Mount> {
    const lower = this.earlier[key];
    if (lower && this.way.hasOverlays && !this.way.inPlace) return this.overlay(key, path, lower);
    return { kind: 'writable', path, source: await this.copy(key, mode) };
  }

  /** The same as a plain folder. Without overlays, each layer is a whole copy. */
  async copy(key: string, mode: number): Promise<string> {
    const [folder, [latest] = []] = [this.folderFor(key), this.earlier[key]];
    if (latest && this.way.inPlace) return latest;
    if (latest) await copyFolder(latest, folder);
    else mkdirSync(folder);
    chmodSync(folder, mode);
    this.written[key] = [folder];
    return folder;
  }

  private overlay(key: string, path: string, lower: string[]): Mount {
    const upper = this.folderFor(key);
    for (const folder of [upper, ...helperFoldersOf(upper)]) mkdirSync(folder);
    // An overlay's own folder has the owner and the mode of the upper one.
    const { mode, uid, gid } = statSync(lower[0] as string);
    if (process.getuid?.() === 0) chownSync(upper, uid, gid);
    chmodSync(upper, mode);
    this.written[key] = [upper, ...(this.earlier[key] ?? [])];
    return { kind: 'overlay', path, lower, upper };
  }

  private folderFor(key: string): string {
    return join(this.dir, key.startsWith('/') ? sha256(key).slice(0, 8) : key);
  }
}
