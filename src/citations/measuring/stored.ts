// The measurements in runs/, by the names that users give them.
import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import { Measurements } from '../../records/trail/judgments.ts';

/** Goes before a run's id to name the gate's measurement, since the floor's may be of the same run. */
export const GATE_PREFIX = 'cr24-';

export interface StoredMeasurement {
  name: string;
  measurements: Measurements;
  id: string;
}

/** Lists the measurements of `measure`, oldest first, and then those of `gate`. */
export function storedMeasurements(runs: string): StoredMeasurement[] {
  return [new Measurements(runs, 'cr25'), new Measurements(runs, 'cr24')].flatMap((measurements) =>
    measurements
      .ids()
      .map((id) => ({ name: (measurements.criterion === 'cr24' ? GATE_PREFIX : '') + id, measurements, id })),
  );
}

/** A gate's measurement needs its prefix only where `measure` has one of the same run. */
export function findMeasurement(stored: readonly StoredMeasurement[], wanted: string): StoredMeasurement {
  const found = stored.find(({ name }) => name === wanted) ?? stored.find(({ id }) => id === wanted);
  if (found) return found;
  const names = stored.map(({ name }) => name).reverse();
  throw new UserError(`runs/ has no judgments of run ${wanted}.${didYouMean(wanted, names)}`);
}
