import { join } from 'node:path';
import * as z from 'zod/mini';
import { scanPieces } from '../../base/pieces.ts';
import { STATUSES } from '../events/status.ts';
import { Appender } from './append.ts';
import { type OnDamage, scanRecords } from './scan.ts';

const STAMP = {
  run: z.string(),
  plan: z.string(),
  name: z.string(),
  at: z.catch(z.string(), ''),
  /** The attempt's number from 1, present if the plan had more than one attempt. */
  attempt: z.optional(z.string()),
  /** This is present if a retry has replaced the record's attempt, so that the record does not count. */
  superseded: z.optional(z.string()),
};
const ASSERT = z.object({
  ...STAMP,
  status: z.enum(STATUSES),
  detail: z.catch(z.string(), ''),
  file: z.optional(z.string()),
  line: z.optional(z.string()),
  section: z.optional(z.string()),
});
const OBSERVATION = z.object({
  ...STAMP,
  value: z.string(),
  note: z.catch(z.string(), ''),
  series: z.optional(z.string()),
});

export type AssertRecord = z.infer<typeof ASSERT>;
export type ObservationRecord = z.infer<typeof OBSERVATION>;

export const ASSERTS = 'asserts.jsonl';
export const OBSERVATIONS = 'observations.jsonl';

let stamped = { second: 0, text: '' };

export function timestamp(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== stamped.second) stamped = { second, text: new Date(second * 1000).toISOString().replace('.000', '') };
  return stamped.text;
}

/** Collects lines, and appends them at each flush. */
export class RecordFile<Record> {
  private readonly file: Appender;
  private unwritten = '';

  constructor(path: string) {
    this.file = new Appender(path);
  }

  add(record: Record): void {
    this.unwritten += `${JSON.stringify(record)}\n`;
  }

  flush(): void {
    if (!this.unwritten) return;
    const lines = Buffer.from(this.unwritten);
    this.unwritten = '';
    this.file.append(lines);
  }

  close(): void {
    this.flush();
    this.file.close();
  }
}

export interface ScanOptions {
  onDamage?: OnDamage;
  /** Text that the wanted records hold; parts of the file without it are passed over unparsed. */
  containing?: string;
}

export function scanAsserts(runs: string, visit: (record: AssertRecord) => void, options: ScanOptions = {}): void {
  scanRecords(join(runs, ASSERTS), { schema: ASSERT, visit, ...options });
}

export function scanObservations(
  runs: string,
  visit: (record: ObservationRecord) => void,
  options: ScanOptions = {},
): void {
  scanRecords(join(runs, OBSERVATIONS), { schema: OBSERVATION, visit, ...options });
}

/** The runs that have records, found without parsing the records. */
export function recordedRuns(runs: string): Set<string> {
  const ids = new Set<string>();
  let previous = '';
  for (const file of [ASSERTS, OBSERVATIONS]) {
    scanPieces(join(runs, file), (piece) => {
      for (const [, id = ''] of piece.matchAll(/"run": ?"([^"\\\n]+)"/g)) {
        if (id === previous) continue;
        // The id is copied, since the match would keep the whole piece in memory.
        previous = Buffer.from(id).toString();
        ids.add(previous);
      }
    });
  }
  return ids;
}
