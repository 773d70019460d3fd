import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import { replaceFile } from '../files.ts';
import type { Masker } from './masker.ts';
import { MaskedStream } from './stream.ts';

/** A binary file, such as a picture, is not masked, since masking would break it. */
export function isBinary(bytes: Buffer): boolean {
  return bytes.includes(0) && !isUtf8(bytes);
}

/** Replaces a log or an attachment of any size with its masked copy. */
export function maskFile(path: string, masker: Masker): void {
  if (/\.attached-\d+-[^/]*$/.test(path) && isBinary(readFileSync(path))) return;
  replaceFile(path, (temporary) => {
    const from = openSync(path, 'r');
    const to = openSync(temporary, 'w');
    const stream = new MaskedStream(masker);
    const buffer = Buffer.allocUnsafe(64 * 1024);
    for (let size = readSync(from, buffer); size > 0; size = readSync(from, buffer))
      writeFileSync(to, stream.push(buffer.toString('latin1', 0, size)), 'latin1');
    writeFileSync(to, stream.end(), 'latin1');
    for (const fd of [from, to]) closeSync(fd);
  });
}
