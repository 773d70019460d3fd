import { studentQuantile, Z } from './quantiles.ts';

/** One cluster's part of a ratio, before and after. */
export type PairedTerms = [beforeTop: number, beforeBottom: number, afterTop: number, afterBottom: number];

export interface Difference {
  before: number;
  after: number;
  change: number;
  clusters: number;
  /** The standard error is NaN with fewer than two clusters. */
  standardError: number;
}

/** The change in a ratio of sums, with an error that allows for pairing and for clusters (the delta method). */
export function pairedDifference(clusters: readonly PairedTerms[]): Difference {
  const sum = (column: 0 | 1 | 2 | 3): number => clusters.reduce((total, terms) => total + terms[column], 0);
  const beforeSize = sum(1);
  const afterSize = sum(3);
  const before = sum(0) / beforeSize;
  const after = sum(2) / afterSize;
  const squares = clusters.reduce((total, [beforeTop, beforeBottom, afterTop, afterBottom]) => {
    const influence = (afterTop - after * afterBottom) / afterSize - (beforeTop - before * beforeBottom) / beforeSize;
    return total + influence ** 2;
  }, 0);
  const count = clusters.length;
  const standardError = count < 2 ? Number.NaN : Math.sqrt((squares * count) / (count - 1));
  return { before, after, change: after - before, clusters: count, standardError };
}

/** How far the true change may lie from the one seen, at this confidence. NaN with fewer than two clusters. */
export function reachOf({ clusters, standardError }: Difference, confidence: keyof typeof Z): number {
  return studentQuantile(Z[confidence], clusters - 1) * standardError;
}
