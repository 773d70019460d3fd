import { closeSync, openSync, readSync } from 'node:fs';
import { ifPresent } from './files.ts';

/** Visits a file of any size in pieces that end at line ends. A missing file is empty. */
export function scanPieces(path: string, visit: (piece: string) => void): void {
  const fd = ifPresent(() => openSync(path, 'r'));
  if (fd === undefined) return;
  const decoder = new TextDecoder();
  const buffer = Buffer.allocUnsafe(64 * 1024);
  let held: Buffer[] = [];
  try {
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) {
      const end = buffer.lastIndexOf(10, size - 1) + 1;
      if (end > 0) {
        visit(decoder.decode(Buffer.concat([...held, buffer.subarray(0, end)])));
        held = [];
      }
      held.push(Buffer.from(buffer.subarray(end, size)));
    }
    const rest = decoder.decode(Buffer.concat(held));
    if (rest) visit(`${rest}\n`);
  } finally {
    closeSync(fd);
  }
}
