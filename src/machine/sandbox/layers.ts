// One sandbox's own version of each folder of a snapshot.
import { chmodSync, chownSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt } from '../../base/entries.ts';
import { isInside } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import { helperFoldersOf, type Mount } from '../box/bubblewrap.ts';
import { copyFolder } from '../process/storage.ts';

/** The layers that earlier sandboxes wrote, the latest first. A key is a folder's path or a store's name. */
export type Written = Record<string, string[]>;

interface Way {
  hasOverlays: boolean;
  /** Whether a program can run from the folder that holds the layers. */
  runsPrograms: boolean;
  /** A set-up's sandbox writes straight to the snapshot's data folders, since each layer costs every sandbox time. */
  changesStoresInPlace: boolean;
}

/** A key of `Written` that is not a folder's path is a store's name. */
export function isFolderKey(key: string): boolean {
  return key.startsWith('/');
}

export class Layers {
  /** The earlier layers with this sandbox's own on top, for a sandbox that starts where this one ends. */
  readonly written: Written;

  /** `dir` is a new folder for all that the sandbox writes. */
  constructor(
    readonly dir: string,
    private readonly earlier: Written,
    private readonly way: Way,
  ) {
    this.written = { ...earlier };
    mkdirSync(dir);
  }

  /** Mounts a folder of the user's, with the layers that were written to it on top. */
  over(folder: string): Mount {
    return this.overlay(folder, folder, [...(this.earlier[folder] ?? []), folder]);
  }

  /** Mounts a folder that holds only what sandboxes wrote to it, and none of the user's files. */
  async own(key: string, path: string, mode: number): Promise<Mount> {
    // An overlay runs programs even where the folders below it do not.
    if (!this.earlier[key] && isFolderKey(key) && this.way.hasOverlays && !this.way.runsPrograms) {
      const empty = `${this.folderFor(key)}.empty`;
      mkdirSync(empty);
      chmodSync(empty, mode);
      return this.overlay(key, path, [empty]);
    }
    const lower = this.earlier[key];
    if (lower && this.way.hasOverlays && !this.isChangedInPlace(key)) return this.overlay(key, path, lower);
    return { kind: 'writable', path, source: await this.copy(key, mode) };
  }

  /** Like `own`, but returns a plain folder. Without overlays, each layer is a whole copy. */
  async copy(key: string, mode: number): Promise<string> {
    const folder = this.folderFor(key);
    const latest = this.earlier[key]?.[0];
    if (latest && this.isChangedInPlace(key)) return latest;
    if (latest) await copyFolder(latest, folder);
    else mkdirSync(folder);
    chmodSync(folder, mode);
    this.written[key] = [folder];
    return folder;
  }

  /** Makes an empty folder or file to mount in place of a real one. No later sandbox starts from it. */
  standIn(path: string, isFolder: boolean): string {
    const standIn = this.folderFor(path);
    if (isFolder) mkdirSync(standIn);
    else writeFileSync(standIn, '');
    return standIn;
  }

  /** Whether an earlier sandbox has written to this path, or removed it. */
  hasEarlierWriteTo(path: string): boolean {
    return Object.entries(this.earlier).some(
      ([folder, layers]) =>
        isFolderKey(folder) &&
        isInside(folder, path) &&
        layers.some((layer) => entryAt(layer + path.slice(folder.length))),
    );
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

  private isChangedInPlace(key: string): boolean {
    return this.way.changesStoresInPlace && !isFolderKey(key);
  }

  private folderFor(key: string): string {
    return join(this.dir, isFolderKey(key) ? sha256(key).slice(0, 8) : key);
  }
}
