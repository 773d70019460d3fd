import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { ifPresent } from '../base/files.ts';

const LARGEST_READ = 256 * 1024;
const SHOWN = { before: 20, after: 6 };
const TROUBLE = /error|exception|traceback|panic|fatal/i;

/** What is added to a log from now on. */
export class LogSlice {
  private readonly start: number;

  constructor(private readonly path: string) {
    this.start = this.size;
  }

  /** The lines around the last error, or else the last lines. Lines that differ only in numbers stand once. */
  excerpt(mask: (text: string) => string): string {
    const lines: string[] = [];
    let [shape, repeats] = ['', 0];
    const endRepeats = (): void => void (repeats > 0 && lines.push(`(and ${repeats} more like it)`));
    for (const line of mask(this.read()).split('\n').filter(Boolean)) {
      const own = line.replace(/[\d.]{4,}/g, '');
      if (own === shape) repeats++;
      else {
        endRepeats();
        lines.push(line);
        [shape, repeats] = [own, 0];
      }
    }
    endRepeats();
    const trouble = lines.findLastIndex((line) => TROUBLE.test(line));
    const end = trouble < 0 ? lines.length : Math.min(lines.length, trouble + 1 + SHOWN.after);
    const start = Math.max(0, end - SHOWN.before - SHOWN.after);
    return [...(start > 0 ? ['…'] : []), ...lines.slice(start, end), ...(end < lines.length ? ['…'] : [])].join('\n');
  }

  private get size(): number {
    return ifPresent(() => statSync(this.path).size) ?? 0;
  }

  private read(): string {
    const { size, path } = this;
    // A log that has shrunk was started anew.
    const start = size < this.start ? 0 : this.start;
    const from = Math.max(start, size - LARGEST_READ);
    if (from === size) return '';
    const [fd, bytes] = [openSync(path, 'r'), Buffer.alloc(size - from)];
    readSync(fd, bytes, 0, bytes.length, from);
    closeSync(fd);
    // A line that is cut may hold half a secret.
    return bytes.toString('utf8', from > start ? bytes.indexOf('\n') + 1 : 0);
  }
}
