import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { adviceOn, codeOf, EXIT, messageOf, UserError } from './errors.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a file that a person wrote, dropping its BOM and turning its line ends into LF. */
export function readText(path: string): string {
  const bytes = readFileSync(path);
  try {
    return utf8.decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw notUtf8(path);
  }
}

export function notUtf8(path: string): UserError {
  return new UserError(`${displayPath(path)} is not UTF-8 text; save it with that encoding`);
}

export function isDirectory(path: string): boolean {
  return ifPresent(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory() ?? false;
}

export function isWritable(folder: string): boolean {
  return mayUse(folder, constants.W_OK) && isDirectory(folder);
}

/** Whether this user has the access in `mode`, which combines constants such as `R_OK`. */
export function mayUse(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

export function listDirectory(path: string): string[] {
  return ifPresent(() => readdirSync(path)) ?? [];
}

/** A folder that does not exist counts as empty. */
export function isEmptyFolder(path: string): boolean {
  return listDirectory(path).length === 0;
}

/** The result of reading something, or undefined if it does not exist. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Replaces a file atomically: readers see the old file or the new one, never a part. */
export function replaceFile(path: string, write: (temporary: string) => void): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    write(temporary);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

export function replaceText(path: string, text: string): void {
  replaceFile(path, (temporary) => writeFileSync(temporary, text));
}

/** The last lines of a file of any size, within its last 64 KB. */
export function tailOf(path: string, count: number = Number.POSITIVE_INFINITY): string[] {
  const fd = ifPresent(() => openSync(path, 'r'));
  if (fd === undefined) return [];
  try {
    const { size } = fstatSync(fd);
    const buffer = Buffer.alloc(Math.min(size, 64 * 1024));
    readSync(fd, buffer, 0, buffer.length, size - buffer.length);
    const lines = buffer.toString().trimEnd().split('\n');
    // A line that the read has cut may hold half a secret.
    return lines.slice(size > buffer.length ? 1 : 0).slice(-count);
  } finally {
    closeSync(fd);
  }
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith('../') && !isAbsolute(route);
}

/** The path as the user would type it from the working folder. */
export function displayPath(path: string): string {
  const here = process.cwd();
  return here !== '/' && path.startsWith(`${here}/`) ? path.slice(here.length + 1) : path;
}

/** Runs a write, and turns its failure into a `UserError` that names the path. A failed write is never a pass. */
export function writing<T>(path: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw writeError(path, error);
  }
}

export function writeError(path: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  return new UserError(`cannot write ${displayPath(path)}: ${messageOf(error)}. ${adviceOn(error)}`, EXIT.failed);
}

/** Creates an empty file, which only one process can do. Returns false if the file exists already. */
export function claimFile(path: string): boolean {
  try {
    writeFileSync(path, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
