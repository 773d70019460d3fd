import { closeSync, openSync, readSync } from 'node:fs';
import { displayPath, ifPresent } from '../base/files.ts';

/** Called with `file:line` for a line that cannot be read. */
export type OnDamage = (place: string) => void;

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

export interface Scan<T> {
  accept(value: Record<string, unknown>): T | undefined;
  visit(record: T): void;
  onDamage?: OnDamage;
  /** Only lines that hold this text are parsed. */
  containing?: string;
}

/** Visits the records of a JSONL file, and names the lines that are none. */
export function scanRecords<T>(path: string, { accept, visit, onDamage, containing }: Scan<T>): void {
  let number = 0;
  scanPieces(path, (piece) => {
    if (containing && !piece.includes(containing)) return;
    const lines = piece.split('\n');
    lines.pop();
    for (const line of lines) {
      number++;
      const value = parseObject(line);
      const record = value && accept(value);
      if (record) visit(record);
      else if (line.trim()) onDamage?.(`${displayPath(path)}:${number}`);
    }
  });
}

export function parseObject(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}
