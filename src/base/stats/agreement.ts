import type { Random } from './random.ts';

/** Counts of two raters' answers, the first rater's first: yes-yes, yes-no, no-yes, no-no. */
export type Table = [number, number, number, number];

export function rawAgreement([both, firstOnly, secondOnly, neither]: Table): number {
  return (both + neither) / (both + firstOnly + secondOnly + neither);
}

/** Cohen's kappa; NaN where only one class occurs. */
export function kappa([both, firstOnly, secondOnly, neither]: Table): number {
  const chanceTerm = (both + firstOnly) * (firstOnly + neither) + (both + secondOnly) * (secondOnly + neither);
  return (2 * (both * neither - firstOnly * secondOnly)) / chanceTerm;
}

/**
 * Estimates the second rater's share of yes over everything that the first rated. `yes` and `no` count the first
 * rater's answers. The result is NaN if the table has nothing for an answer that the first gave.
 */
export function correctedShare([both, firstOnly, secondOnly, neither]: Table, yes: number, no: number): number {
  const amongYes = yes && (yes * both) / (both + firstOnly);
  const amongNo = no && (no * secondOnly) / (secondOnly + neither);
  return (amongYes + amongNo) / (yes + no);
}

/**
 * On a resample, adds about a quarter of a count to each cell. Resampling alone can never fill an
 * empty cell, so a few labels that all agree would otherwise claim certainty.
 */
export function smoothed(table: Table, random: Random | undefined): Table {
  if (!random) return table;
  // A squared normal is Gamma-distributed, as the weights of a Dirichlet prior are.
  const weight = (): number => (-Math.log(1 - random()) * Math.cos(2 * Math.PI * random()) ** 2) / 2;
  return table.map((count) => count + weight()) as Table;
}
