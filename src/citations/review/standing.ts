// Whether the human check passes, and the record of that in state.

import { fourDecimals } from '../../base/stats/format.ts';
import { StateFile } from '../../records/trail/state.ts';
import { HUMAN_CHECK } from '../alce/floor.ts';
import type { Agreement } from './agreement.ts';

export const LEAST_KAPPA = 0.4;
/** A fifth of a tiny measurement can be too few labels for a kappa that means anything. */
export const FEWEST_LABELS = 8;
/** With this many labels, an interval wholly under LEAST_KAPPA fails the judge before a fifth is labelled. */
const LABELS_TO_FAIL_EARLY = 30;

export type Standing = 'complete' | 'partial' | 'failed';

export function standingOf({ labelled, needed, judgments, kappa, hasBothVerdicts }: Agreement): Standing {
  if (labelled >= LABELS_TO_FAIL_EARLY && (kappa.interval?.[1] ?? 1) < LEAST_KAPPA) return 'failed';
  if (labelled < Math.max(needed, Math.min(FEWEST_LABELS, judgments))) return 'partial';
  // With no kappa, the labels and their verdicts are all of one class. That settles it only if every verdict is.
  if (Number.isNaN(kappa.value)) return hasBothVerdicts ? 'partial' : 'complete';
  return Number(fourDecimals(kappa.value)) < LEAST_KAPPA ? 'failed' : 'complete';
}

export function saveStanding(runs: string, run: string, found: Agreement, kappa: string): void {
  const record = `${standingOf(found)} run=${run} labelled=${found.labelled}/${found.judgments} kappa=${kappa}`;
  new StateFile(runs).saveText({ [HUMAN_CHECK]: record });
}

/** Returns the kappa with which this run's judge failed, if it did. Version 0.2.0 saved any kappa as `complete`. */
export function failedHumanCheck(runs: string, run: string | undefined): string | undefined {
  const record = new StateFile(runs).getText(HUMAN_CHECK) ?? '';
  const [, checked, kappa] = /^(?:failed|complete) run=(\S+) .*kappa=(\S+)/.exec(record) ?? [];
  return checked === run && Number(kappa) < LEAST_KAPPA ? kappa : undefined;
}
