import type { Estimate } from './bootstrap.ts';

/** Four decimals as C's printf gives them: an exact half goes to the even digit, where toFixed goes up. */
export function fourDecimals(value: number): string {
  // Only odd multiples of 1/32 lie exactly halfway.
  const isHalfway = Math.abs(value * 32) % 2 === 1;
  return (isHalfway ? (2 * Math.round(value * 5000)) / 10_000 : value).toFixed(4).replace(/^-(?=0\.0000)/, '');
}

/** Rounds a number to four decimals for JSON. A missing or non-finite number becomes null. */
export function rounded(value: number | undefined): number | null {
  return value !== undefined && Number.isFinite(value) ? Number(fourDecimals(value)) : null;
}

export function roundedInterval({ interval }: Estimate): (number | null)[] | null {
  return interval?.map(rounded) ?? null;
}

export function describeInterval({ interval }: Estimate, cluster: string = 'wiki'): string {
  return interval ? `95% interval ${interval.map(fourDecimals).join(' to ')}` : `no interval from a single ${cluster}`;
}
