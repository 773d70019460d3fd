// An entry is a file, a folder or a link. These functions never follow a link.

import { constants, copyFileSync, lstatSync, readlinkSync, rmSync, type Stats, symlinkSync, utimesSync } from 'node:fs';
import { ifPresent, listDirectory, mayUse } from './files.ts';
import { digestOfFile } from './hash.ts';

export function entryAt(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** The entry at `root`, and every entry below it that this user may list. A route is the part of its path that follows `root`. */
export function* entriesUnder(
  root: string,
  isPassedOver: (route: string) => boolean = () => false,
  route: string = '',
): Generator<{ route: string; stats: Stats }> {
  const stats = isPassedOver(route) ? undefined : entryAt(root + route);
  if (!stats) return;
  if (stats.isFile() || stats.isSymbolicLink() || stats.isDirectory()) yield { route, stats };
  if (!stats.isDirectory() || !mayUse(root + route, constants.R_OK | constants.X_OK)) return;
  for (const name of listDirectory(root + route)) yield* entriesUnder(root, isPassedOver, `${route}/${name}`);
}

/** A text that changes whenever the entry does. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** Copies a file or a link. A file keeps its modification time, by which `isCopyOf` recognises the copy. */
export function copyEntry(from: string, to: string, stats: Stats): void {
  if (stats.isSymbolicLink() || entryAt(to)?.isSymbolicLink()) rmSync(to, { force: true });
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else {
    copyFileSync(from, to);
    utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }
}

/** Compares size and modification time. The times may differ a little, since Node sets them only to the microsecond. */
export function isCopyOf(original: Stats, copy: Stats | undefined): boolean {
  return copy?.size === original.size && Math.abs(copy.mtimeMs - original.mtimeMs) < 0.01;
}

export function haveSameContent(first: string, second: string): boolean {
  const one = entryAt(first);
  const other = entryAt(second);
  if (!one || one.size !== other?.size) return false;
  if (one.isSymbolicLink() && other.isSymbolicLink()) return readlinkSync(first) === readlinkSync(second);
  return one.isFile() && other.isFile() && digestOfFile(first) === digestOfFile(second);
}
