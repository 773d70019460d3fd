import { fourDecimals } from '../../stats/format.ts';
import { labelledMeasurements } from '../../trail/labels.ts';
import { measureAgreement } from './agreement.ts';
import { loadFrame } from './frame.ts';
import { labelsOf } from './labels.ts';
import { standingOf } from './standing.ts';

/** A new measurement's kappa, if earlier labels already fail its judge. Otherwise a rebind would clear a failed check. */
export function kappaThatFails(runs: string, measurement: string): string | undefined {
  if (labelledMeasurements(runs).length === 0) return undefined;
  const frame = loadFrame(runs, measurement);
  const found = measureAgreement(frame.items, labelsOf(runs, frame).byItem);
  return standingOf(found) === 'failed' ? fourDecimals(found.kappa.value) : undefined;
}
