import { closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { writing } from '../../base/files.ts';

/** Appends whole lines. Each call is one write, so writers in other processes never interleave. */
export class Appender {
  private fd?: number;

  constructor(readonly path: string) {}

  append(lines: Buffer): void {
    writing(this.path, () => {
      const fd = this.fd ?? this.open();
      const written = writeSync(fd, lines);
      if (written === lines.length) return;
      // A partial write could store half of a floor, so it is taken back.
      ftruncateSync(fd, fstatSync(fd).size - written);
      throw new Error('no space left on device');
    });
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private open(): number {
    mkdirSync(dirname(this.path), { recursive: true });
    const fd = openSync(this.path, 'a+');
    this.fd = fd;
    // A killed writer or an editor may have left the last line unfinished.
    const { size } = fstatSync(fd);
    const last = Buffer.from('\n');
    if (size > 0) readSync(fd, last, 0, 1, size - 1);
    if (last.toString() !== '\n') writeSync(fd, '\n');
    return fd;
  }
}

export function appendOnce(path: string, lines: Buffer): void {
  const file = new Appender(path);
  try {
    file.append(lines);
  } finally {
    file.close();
  }
}
