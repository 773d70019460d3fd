import { copyFileSync, createWriteStream, openSync, readFileSync, statSync, type WriteStream } from 'node:fs';
import { HelperError } from '../../../base/errors.ts';
import type { Bytes } from '../../../base/text.ts';
import { fromBytes } from '../../../base/text.ts';
import type { PlanFiles } from './plan-files.ts';

/** The file that `-o` names holds a body, so that the runner need not keep it in memory. */
export class SavedFile {
  size = 0;
  private writtenAt = 0;

  /** With `isDecoded`, the file holds the body without its `Content-Encoding`. */
  constructor(
    private readonly files: PlanFiles,
    readonly name: Bytes,
    readonly isDecoded: boolean,
  ) {}

  open(): WriteStream {
    return this.files.trying('write', this.name, (path) => createWriteStream(path, { fd: openSync(path, 'w') }));
  }

  copyFrom(source: string): void {
    this.files.trying('write', this.name, (path) => copyFileSync(source, path));
  }

  /** Notes the file's size and time, so that a later change by the plan can be noticed. */
  finish(): this {
    const stats = this.stats();
    this.size = stats?.size ?? 0;
    this.writtenAt = stats?.mtimeMs ?? 0;
    return this;
  }

  /** Returns the path by which a plan finds the body. Throws once the plan has changed the file. */
  unchangedPath(): string {
    const stats = this.stats();
    if (stats?.size === this.size && stats.mtimeMs === this.writtenAt) return this.files.absolute(this.name);
    throw new HelperError(`its body was saved to ${fromBytes(this.name)}, which has changed since`);
  }

  read(): Buffer {
    if (this.size === 0) return Buffer.alloc(0);
    this.unchangedPath();
    return this.files.trying('read', this.name, (path) => readFileSync(path));
  }

  private stats(): { size: number; mtimeMs: number } | undefined {
    return this.files.trying('read', this.name, (path) => statSync(path, { throwIfNoEntry: false }));
  }
}
