import * as z from 'zod/mini';
import { displayPath } from '../../base/files.ts';
import { scanPieces } from '../../base/pieces.ts';

/** Called with `file:line` for a line that cannot be read. */
export type OnDamage = (place: string) => void;

export interface Scan<T> {
  schema: z.ZodMiniType<T>;
  visit(record: T): void;
  onDamage?: OnDamage;
  /** Pieces of the file without this text are passed over unparsed and uncounted, so it cannot go with `onDamage`. */
  containing?: string;
}

/** Visits the records of a JSONL file, and reports to `onDamage` each line that is not a valid record. */
export function scanRecords<T>(path: string, { schema, visit, onDamage, containing }: Scan<T>): void {
  // A trail can have millions of records, and a compiled schema checks them several times faster.
  const compiled = z.compile(schema);
  let number = 0;
  scanPieces(path, (piece) => {
    if (containing && !piece.includes(containing)) return;
    const lines = piece.split('\n');
    lines.pop();
    for (const line of lines) {
      number++;
      const value = parseObject(line);
      const record = value && compiled.safeParse(value).data;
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
