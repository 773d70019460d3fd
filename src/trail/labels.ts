import { join } from 'node:path';
import { appendOnce } from './append.ts';
import { timestamp } from './records.ts';
import { type OnDamage, scanRecords } from './scan.ts';

/** `SKIPPED` only marks how far a review has come. */
export type HumanLabel = 'SUPPORTED' | 'NOT_SUPPORTED' | 'SKIPPED';

export interface LabelRecord {
  id: string;
  label: HumanLabel;
  premise_sha256: string;
  hypothesis_sha256: string;
}

/** People's labels of one measurement's judgments. An id's last line wins. */
export class LabelFile {
  readonly path: string;

  constructor(runs: string, measurement: string) {
    this.path = join(runs, `cr25-alce-labels-${measurement}.jsonl`);
  }

  read(onDamage: OnDamage): Map<string, HumanLabel> {
    const labels = new Map<string, HumanLabel>();
    scanRecords(this.path, { accept: asLabel, visit: ({ id, label }) => labels.set(id, label), onDamage });
    return labels;
  }

  add(records: readonly LabelRecord[]): void {
    const lines = records.map(
      ({ id, label, premise_sha256, hypothesis_sha256 }) =>
        `${JSON.stringify({ id, label, premise_sha256, hypothesis_sha256, at: timestamp() })}\n`,
    );
    if (lines.length > 0) appendOnce(this.path, Buffer.from(lines.join('')));
  }
}

function asLabel(value: Record<string, unknown>): LabelRecord | undefined {
  const isKnown = value.label === 'SUPPORTED' || value.label === 'NOT_SUPPORTED' || value.label === 'SKIPPED';
  return isKnown && typeof value.id === 'string' ? (value as unknown as LabelRecord) : undefined;
}
