import { createHash, hash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';

export function sha256(text: string): string {
  return hash('sha256', text);
}

/** Reads the file in chunks, so it may be of any size. */
export function digestOfFile(path: string): string {
  const digest = createHash('sha256');
  const buffer = Buffer.allocUnsafe(256 * 1024);
  const fd = openSync(path, 'r');
  try {
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer))
      digest.update(buffer.subarray(0, size));
  } finally {
    closeSync(fd);
  }
  return digest.digest('hex');
}
