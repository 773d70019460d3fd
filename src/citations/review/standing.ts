// Whether the human check passes, and the record of that in state.

import { fourDecimals } from '../../base/stats/format.ts';
import { StateFile } from '../../records/trail/state.ts';
import { HUMAN_CHECK } from '../alce/floor.ts';
import type { Agreement, Concordance } from './agreement.ts';

export const LEAST_KAPPA = 0.4;
/** A fifth of a tiny measurement can be too few labels for a kappa that means anything. */
export const FEWEST_LABELS = 8;
/** Recall has to reach the threshold by itself, and its kappa says little with fewer labels than this. */
export const FEWEST_RECALL_LABELS = 30;
/** With this many labels, an interval wholly under LEAST_KAPPA fails the judge before a fifth is labelled. */
const LABELS_TO_FAIL_EARLY = 30;

export type Standing = 'complete' | 'partial' | 'failed';

/** Most judgments are of single citations. Agreement on those could hide a judge that is useless on whole sections. */
export function standingsOf(found: Agreement): Record<'overall' | 'recall', Standing> {
  const { needed, judgments, hasBothVerdicts, byKind, recallVerdicts } = found;
  const { yes, no } = recallVerdicts;
  return {
    overall: standingIn(found, Math.max(needed, Math.min(FEWEST_LABELS, judgments)), hasBothVerdicts),
    recall: standingIn(byKind.recall, recallLabelsNeeded(found), yes > 0 && no > 0),
  };
}

export function standingOf(found: Agreement): Standing {
  const standings = Object.values(standingsOf(found));
  return (['failed', 'partial'] as const).find((one) => standings.includes(one)) ?? 'complete';
}

export function recallLabelsNeeded({ recallVerdicts: { yes, no } }: Agreement): number {
  return Math.min(yes + no, Math.max(FEWEST_RECALL_LABELS, Math.ceil((yes + no) / 5)));
}

function standingIn({ labelled, kappa }: Concordance, needed: number, hasBothVerdicts: boolean): Standing {
  if (labelled >= LABELS_TO_FAIL_EARLY && (kappa.interval?.[1] ?? 1) < LEAST_KAPPA) return 'failed';
  if (labelled < needed) return 'partial';
  // With no kappa, the labels and their verdicts are all of one class. That settles it only if every verdict is.
  if (Number.isNaN(kappa.value)) return hasBothVerdicts ? 'partial' : 'complete';
  return Number(fourDecimals(kappa.value)) < LEAST_KAPPA ? 'failed' : 'complete';
}

export function saveStanding(runs: string, run: string, found: Agreement, kappa: string): void {
  // Recall's kappa is saved only where it is why the check has failed.
  const ofRecall =
    standingsOf(found).recall === 'failed' ? ` recall=${fourDecimals(found.byKind.recall.kappa.value)}` : '';
  const record = `${standingOf(found)} run=${run} labelled=${found.labelled}/${found.judgments} kappa=${kappa}${ofRecall}`;
  new StateFile(runs).saveText({ [HUMAN_CHECK]: record });
}

/** Returns the kappa with which this run's judge failed, if it did. Version 0.2.0 saved any kappa as `complete`. */
export function failedHumanCheck(runs: string, run: string | undefined): string | undefined {
  const record = new StateFile(runs).getText(HUMAN_CHECK) ?? '';
  const [, checked, kappa, ofRecall] =
    /^(?:failed|complete) run=(\S+) .*kappa=(\S+)(?: recall=(\S+))?/.exec(record) ?? [];
  if (checked !== run) return undefined;
  return Number(kappa) < LEAST_KAPPA ? kappa : ofRecall && `${ofRecall} on recall`;
}
