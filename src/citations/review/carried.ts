import { fourDecimals } from '../../base/stats/format.ts';
import { labelledMeasurements } from '../../records/trail/labels.ts';
import { readFloor } from '../alce/floor.ts';
import { measureAgreement } from './agreement.ts';
import { loadFrame } from './frame.ts';
import { labelsOf } from './labels.ts';
import { failedHumanCheck, standingOf } from './standing.ts';

/** A new measurement's kappa, if earlier labels already fail its judge. Otherwise a rebind would clear a failed check. */
export function kappaThatFails(runs: string, measurement: string): string | undefined {
  if (labelledMeasurements(runs).length === 0) return undefined;
  const frame = loadFrame(runs, measurement);
  const found = measureAgreement(frame.items, labelsOf(runs, frame).byItem);
  // Once a check has failed, its labels keep their say, though a grown corpus makes them less than a fifth.
  const needed = failedHumanCheck(runs, readFloor(runs)?.provenance.run) ? 0 : found.needed;
  return standingOf({ ...found, needed }) === 'failed' ? fourDecimals(found.kappa.value) : undefined;
}
