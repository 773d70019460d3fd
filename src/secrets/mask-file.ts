import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { replaceFile } from '../base/files.ts';
import type { Masker } from './masker.ts';
import { MaskedStream } from './stream.ts';

/** Replaces a file of any size with its masked copy. */
export function maskFile(path: string, masker: Masker): void {
  replaceFile(path, (temporary) => {
    const [from, to] = [openSync(path, 'r'), openSync(temporary, 'w')];
    const stream = new MaskedStream(masker);
    const buffer = Buffer.allocUnsafe(64 * 1024);
    for (let size = readSync(from, buffer); size > 0; size = readSync(from, buffer))
      writeFileSync(to, stream.push(buffer.toString('latin1', 0, size)), 'latin1');
    writeFileSync(to, stream.end(), 'latin1');
    for (const fd of [from, to]) closeSync(fd);
  });
}
