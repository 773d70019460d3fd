// A plan's evidence stands beside its log, so that the committed trail stays small.
import { appendFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { writing } from '../../base/files.ts';
import { EVIDENCE, type Evidence } from '../events/evidence.ts';
import { scanRecords } from './scan.ts';

/** `failure` counts the plan's failures from 0. Without it, the evidence is of the whole plan. */
const LINE = z.object({ ...EVIDENCE.shape, failure: z.optional(z.number()) });
export type StoredEvidence = z.infer<typeof LINE>;

export function evidencePath(log: string): string {
  return log.replace(/\.log$/, '.evidence.jsonl');
}

/** `logs/` is flat, so an attachment's name starts with that of the log. */
export function attachmentPath(log: string, number: number, name: string): string {
  return log.replace(/\.log$/, () => `.attached-${number}-${name.replace(/[^\w.-]+/g, '_').slice(-80)}`);
}

export function storeEvidence(log: string, evidence: readonly Evidence[], failure?: number): void {
  const lines = evidence.map((one) => `${JSON.stringify({ ...one, path: one.path && basename(one.path), failure })}\n`);
  writing(log, () => appendFileSync(evidencePath(log), lines.join('')));
}

export function readEvidence(log: string): StoredEvidence[] {
  const found: StoredEvidence[] = [];
  const visit = (one: StoredEvidence): void =>
    void found.push({ ...one, path: one.path && join(dirname(log), basename(one.path)) });
  scanRecords(evidencePath(log), { schema: LINE, visit });
  return found;
}
