import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { ifPresent } from '../../base/files.ts';

const LARGEST_READ = 256 * 1024;

/** What is added to a log from now on. */
export class LogSlice {
  private readonly start: number;

  constructor(private readonly path: string) {
    this.start = this.size;
  }

  get size(): number {
    return ifPresent(() => statSync(this.path, { throwIfNoEntry: false })?.size) ?? 0;
  }

  /** Reads the whole slice, or what lies between two sizes that the log has had. */
  read(since: number = this.start, until: number = Number.POSITIVE_INFINITY): string {
    const { path, size: whole } = this;
    // A log that has shrunk was started anew.
    const start = whole < since ? 0 : since;
    const size = Math.min(whole, until);
    const from = Math.max(start, size - LARGEST_READ);
    if (from >= size) return '';
    const fd = openSync(path, 'r');
    const bytes = Buffer.alloc(size - from);
    readSync(fd, bytes, 0, bytes.length, from);
    closeSync(fd);
    // A first line that was cut is dropped, since it may hold half a secret.
    return bytes.toString('utf8', from > start ? bytes.indexOf('\n') + 1 : 0);
  }
}
