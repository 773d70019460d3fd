import { studentQuantile, Z } from './quantiles.ts';
import { type Random, seededRandom } from './random.ts';

const RESAMPLES = 2000;
const SEED = 25;

export type Interval = [low: number, high: number];

export interface Estimate {
  value: number;
  /** The 95% interval. It is absent with fewer than two clusters, which show nothing of how clusters vary. */
  interval?: Interval;
  /** The one-sided 95% lower bound. */
  lowerBound?: number;
}

/** A figure from summed counts; NaN where it is undefined. `random` is given only on a resample. */
export type Statistic = (sums: Float64Array, random?: Random) => number;

/** Estimates statistics by resampling whole clusters, each a row of counts. */
export function bootstrap<Name extends string>(
  clusters: readonly (readonly number[])[],
  statistics: Record<Name, Statistic>,
): Record<Name, Estimate> {
  const width = clusters[0]?.length ?? 0;
  const counts = Float64Array.from(clusters.flat());
  const random = seededRandom(SEED);
  const sumOf = (pick: (draw: number) => number): Float64Array => {
    const sums = new Float64Array(width);
    for (let draw = 0; draw < clusters.length; draw++) {
      const row = pick(draw) * width;
      for (let column = 0; column < width; column++) (sums[column] as number) += counts[row + column] as number;
    }
    return sums;
  };
  const observed = sumOf((draw) => draw);
  const anyCluster = (): number => Math.floor(random() * clusters.length);
  const resamples = clusters.length < 2 ? [] : Array.from({ length: RESAMPLES }, () => sumOf(anyCluster));
  const estimates = Object.entries<Statistic>(statistics).map(([name, statistic]) => {
    const values = Float64Array.from(resamples, (sums) => statistic(sums, random)).filter(Number.isFinite);
    return [name, estimate(statistic(observed), values.sort(), clusters.length)];
  });
  return Object.fromEntries(estimates);
}

function estimate(value: number, sorted: Float64Array, clusters: number): Estimate {
  if (sorted.length === 0 || !Number.isFinite(value)) return { value };
  const at = (share: number): number => sorted[Math.round(share * (sorted.length - 1))] as number;
  const tail = tailShare(Z.twoSided95, clusters);
  return {
    value,
    interval: [Math.min(value, at(tail)), Math.max(value, at(1 - tail))],
    lowerBound: Math.min(value, at(tailShare(Z.oneSided95, clusters))),
  };
}

/**
 * The share of resamples to leave outside. Plain percentiles are too narrow with few clusters, so
 * they are widened to match Student's t (the expanded percentile interval; Hesterberg, 2015).
 */
function tailShare(z: number, clusters: number): number {
  const freedom = clusters - 1;
  const widened = studentQuantile(z, freedom) * Math.sqrt(clusters / freedom);
  // A logistic form of the normal tail, good to about 0.0001.
  return 1 / (1 + Math.exp(1.5976 * widened + 0.070566 * widened ** 3));
}
