/** Percentiles of the standard normal. */
export const Z = { oneSided95: 1.644854, twoSided95: 1.959964, oneSided99: 2.326348 };

/** Student's t at the same percentile as the normal's `z`, by the Cornish-Fisher expansion. */
export function studentQuantile(z: number, freedom: number): number {
  return z + (z ** 3 + z) / (4 * freedom) + (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * freedom ** 2);
}
