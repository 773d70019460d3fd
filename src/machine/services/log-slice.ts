import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { ifPresent } from '../../base/files.ts';

const LARGEST_READ = 256 * 1024;

/** What is added to a log from now on. */
export class LogSlice {
  private readonly start: number;

  constructor(private readonly path: string) {
    this.start = this.size;
  }

  private get size(): number {
    return ifPresent(() => statSync(this.path).size) ?? 0;
  }

  read(): string {
    const { size, path } = this;
    // A log that has shrunk was started anew.
    const start = size < this.start ? 0 : this.start;
    const from = Math.max(start, size - LARGEST_READ);
    if (from === size) return '';
    const fd = openSync(path, 'r');
    const bytes = Buffer.alloc(size - from);
    readSync(fd, bytes, 0, bytes.length, from);
    closeSync(fd);
    // A first line that was cut is dropped, since it may hold half a secret.
    return bytes.toString('utf8', from > start ? bytes.indexOf('\n') + 1 : 0);
  }
}
