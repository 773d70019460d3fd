import { join } from 'node:path';
import * as z from 'zod/mini';
import { listDirectory } from '../../base/files.ts';
import { compareText } from '../../base/text.ts';
import { appendOnce } from './append.ts';
import { timestamp } from './records.ts';
import { type OnDamage, scanRecords } from './scan.ts';

const FILE_NAME = /^cr25-alce-labels-(.+)\.jsonl$/;

const LABEL = z.object({
  id: z.string(),
  /** `SKIPPED` only marks how far a review has come. */
  label: z.enum(['SUPPORTED', 'NOT_SUPPORTED', 'SKIPPED']),
  premise_sha256: z.string(),
  hypothesis_sha256: z.string(),
  at: z.optional(z.string()),
});
export type LabelRecord = z.infer<typeof LABEL>;
export type HumanLabel = LabelRecord['label'];

/** The labels that people gave while they checked one measurement. */
export class LabelFile {
  readonly path: string;

  constructor(runs: string, measurement: string) {
    this.path = join(runs, `cr25-alce-labels-${measurement}.jsonl`);
  }

  add(records: readonly LabelRecord[]): void {
    const lines = records.map(
      ({ id, label, premise_sha256, hypothesis_sha256 }) =>
        `${JSON.stringify({ id, label, premise_sha256, hypothesis_sha256, at: timestamp() })}\n`,
    );
    if (lines.length > 0) appendOnce(this.path, Buffer.from(lines.join('')));
  }
}

export function labelledMeasurements(runs: string): string[] {
  return listDirectory(runs)
    .flatMap((name) => FILE_NAME.exec(name)?.[1] ?? [])
    .sort();
}

/** Every measurement's labels, oldest first. Within one second, those of `preferred` come last. */
export function readLabelRecords(
  runs: string,
  preferred: string,
  onDamage?: OnDamage,
): (LabelRecord & { measurement: string })[] {
  const records: (LabelRecord & { measurement: string })[] = [];
  for (const measurement of [...labelledMeasurements(runs).filter((name) => name !== preferred), preferred]) {
    scanRecords(new LabelFile(runs, measurement).path, {
      schema: LABEL,
      visit: (record) => records.push({ ...record, measurement }),
      onDamage,
    });
  }
  return records.sort((a, b) => compareText(a.at ?? '', b.at ?? ''));
}
