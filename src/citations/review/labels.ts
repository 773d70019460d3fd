// People's labels of a measurement's judgments, from whichever run they were given in.

import { type HumanLabel, type LabelRecord, readLabelRecords } from '../../records/trail/labels.ts';
import type { OnDamage } from '../../records/trail/scan.ts';
import { pairKey } from '../judge/core/answers.ts';
import { type Frame, type Item, slotOf } from './frame.ts';

type Stored = LabelRecord & { measurement: string };

export interface Labels {
  /** The labels, keyed by item id. */
  byItem: Map<string, HumanLabel>;
  /** The items whose pair was labelled in another run. */
  carried: Set<Item>;
}

export function keyOf(pair: Pick<Item, 'premise_sha256' | 'hypothesis_sha256'>): string {
  return pairKey(pair.premise_sha256, pair.hypothesis_sha256);
}

/**
 * A label belongs to its pair's hashes. Where several judgments have that pair, it goes to the one that the person
 * was shown, or else to the first, so that it is counted once.
 */
export function labelsOf(runs: string, frame: Frame, onDamage?: OnDamage): Labels {
  const labels: Labels = { byItem: new Map(), carried: new Set() };
  const bySlot = new Map<string, Stored>();
  const byPair = new Map<string, Stored>();
  const skipped = new Set<string>();
  const fromOtherRuns = new Set<string>();
  for (const record of readLabelRecords(runs, frame.id, onDamage)) {
    if (record.label === 'SKIPPED') skipped.add(record.id);
    else {
      bySlot.set(slotOf(record.id), record);
      byPair.set(keyOf(record), record);
      if (record.measurement !== frame.id) fromOtherRuns.add(keyOf(record));
    }
  }
  if (bySlot.size + skipped.size === 0) return labels;
  // Two rows of one sample may share a pair and keep a label each, but a later run's label replaces both.
  for (const [slot, record] of bySlot) {
    const latest = byPair.get(keyOf(record)) ?? record;
    if (latest.measurement !== record.measurement) bySlot.set(slot, latest);
  }
  const give = (item: Item, record: LabelRecord | undefined): void => {
    if (!record) return;
    labels.byItem.set(item.id, record.label);
    byPair.delete(keyOf(item));
    if (fromOtherRuns.has(keyOf(item))) labels.carried.add(item);
  };
  for (const item of frame.items) {
    if (skipped.has(item.id)) labels.byItem.set(item.id, 'SKIPPED');
    give(item, bySlot.get(slotOf(item.id)));
  }
  for (const item of byPair.size > 0 ? frame.items : []) give(item, byPair.get(keyOf(item)));
  return labels;
}
