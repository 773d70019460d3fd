import { join } from 'node:path';
import { scanPieces } from '../base/pieces.ts';
import type { Observation, Result, Status } from '../events/types.ts';
import { RunFile } from './run-file.ts';
import { type OnDamage, scanRecords } from './scan.ts';

interface Stamp {
  run: string;
  plan: string;
  at: string;
}
export interface AssertRecord extends Stamp {
  name: string;
  status: Status;
  detail: string;
}
export interface ObservationRecord extends Stamp, Observation {}

const ASSERTS = 'asserts.jsonl';
const OBSERVATIONS = 'observations.jsonl';

let stamped = { second: 0, text: '' };

export function timestamp(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== stamped.second) stamped = { second, text: new Date(second * 1000).toISOString().replace('.000', '') };
  return stamped.text;
}

/** Collects one run's records, and appends them at each flush. */
export class RecordWriter {
  private readonly asserts: RunFile;
  private readonly observations: RunFile;

  /** `scratch` gives a private path for a file's name. */
  constructor(
    runs: string,
    private readonly run: string,
    scratch: (name: string) => string,
  ) {
    this.asserts = new RunFile(join(runs, ASSERTS), () => scratch(ASSERTS));
    this.observations = new RunFile(join(runs, OBSERVATIONS), () => scratch(OBSERVATIONS));
  }

  result(plan: string, { name, status, detail }: Result): void {
    this.asserts.add({ run: this.run, plan, name, status, detail, at: timestamp() });
  }

  observation(plan: string, { name, value, note }: Observation): void {
    this.observations.add({ run: this.run, plan, name, value, note, at: timestamp() });
  }

  flush(): void {
    this.asserts.flush();
    this.observations.flush();
  }

  finish(): void {
    this.asserts.restore(this.run);
    this.observations.restore(this.run);
  }
}

export interface ScanOptions {
  onDamage?: OnDamage;
  /** Text that the wanted records hold; parts of the file without it are passed over unparsed. */
  containing?: string;
}

export function scanAsserts(runs: string, visit: (record: AssertRecord) => void, options: ScanOptions = {}): void {
  scanRecords(join(runs, ASSERTS), { accept: asAssert, visit, ...options });
}

export function scanObservations(
  runs: string,
  visit: (record: ObservationRecord) => void,
  options: ScanOptions = {},
): void {
  scanRecords(join(runs, OBSERVATIONS), { accept: asObservation, visit, ...options });
}

/** The runs that have records, found without parsing the records. */
export function recordedRuns(runs: string): Set<string> {
  const ids = new Set<string>();
  let previous = '';
  for (const file of [ASSERTS, OBSERVATIONS]) {
    scanPieces(join(runs, file), (piece) => {
      for (const [, id = ''] of piece.matchAll(/"run": ?"([^"\\\n]+)"/g)) {
        if (id === previous) continue;
        // A copy, since the match would keep the whole piece in memory.
        previous = Buffer.from(id).toString();
        ids.add(previous);
      }
    });
  }
  return ids;
}

function isStamped(value: Record<string, unknown>): boolean {
  if (typeof value.at !== 'string') value.at = '';
  return typeof value.run === 'string' && typeof value.plan === 'string' && typeof value.name === 'string';
}

function asAssert(value: Record<string, unknown>): AssertRecord | undefined {
  if (typeof value.detail !== 'string') value.detail = '';
  const hasStatus = value.status === 'pass' || value.status === 'fail' || value.status === 'skip';
  return hasStatus && isStamped(value) ? (value as unknown as AssertRecord) : undefined;
}

function asObservation(value: Record<string, unknown>): ObservationRecord | undefined {
  if (typeof value.note !== 'string') value.note = '';
  return typeof value.value === 'string' && isStamped(value) ? (value as unknown as ObservationRecord) : undefined;
}
