import { fourDecimals } from '../../base/stats/format.ts';
import { labelledMeasurements } from '../../records/trail/labels.ts';
import { readFloor } from '../alce/floor.ts';
import { measureAgreement } from './agreement.ts';
import { loadFrame } from './frame.ts';
import { labelsOf } from './labels.ts';
import { failedHumanCheck, standingOf } from './standing.ts';

/**
 * Returns a new measurement's kappa if earlier labels already fail its judge, so that a rebind cannot clear a failed
 * check.
 */
export function kappaThatFails(runs: string, measurement: string): string | undefined {
  if (labelledMeasurements(runs).length === 0) return undefined;
  const frame = loadFrame(runs, measurement);
  const found = measureAgreement(frame.items, labelsOf(runs, frame).byItem);
  // Once a check has failed, its labels still count, even if a grown corpus makes them less than a fifth.
  const needed = failedHumanCheck(runs, readFloor(runs)?.provenance.run) ? 0 : found.needed;
  return standingOf({ ...found, needed }) === 'failed' ? fourDecimals(found.kappa.value) : undefined;
}
