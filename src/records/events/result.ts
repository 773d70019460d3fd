import { shorten } from '../../base/text.ts';
import { describeDifference } from './difference.ts';
import { maskEvidence } from './evidence.ts';
import type { Result } from './types.ts';

const LONGEST_VALUE = 10_000;

/** Every result passes through this before it is written or shown. */
export function maskResult(result: Result, mask: (text: string) => string): Result {
  const { name, detail, expected, actual } = result;
  return {
    ...result,
    name: mask(name),
    detail: detail && mask(detail),
    expected: expected && mask(expected),
    actual: actual && mask(actual),
    evidence: result.evidence?.map((one) => maskEvidence(one, mask)),
  };
}

/** Writes a result's values and remark into its detail. It cuts long values, so the result must be masked already. */
export function spelledOut(result: Result): Result {
  const { detail, expected, actual, remark } = result;
  if (actual === undefined && !remark) return result;
  const values =
    actual === undefined
      ? ''
      : expected === undefined
        ? `got '${shorten(actual, 500)}'`
        : describeDifference(expected, actual);
  const cutExpected = expected && shorten(expected, LONGEST_VALUE);
  const cutActual = actual && shorten(actual, LONGEST_VALUE);
  const text = [detail, values].filter(Boolean).join(': ') + (remark ? `\n${remark}` : '');
  return { ...result, detail: text.trimStart(), expected: cutExpected, actual: cutActual, remark: undefined };
}

/** The line at which the plan asked for the check, whichever function made it. */
export function lineOf({ lines }: Result): number | undefined {
  return lines?.at(-1);
}

/** The detail for a format that has no field of its own for the place of a fault. */
export function placedDetail({ place, detail }: Result): string {
  return place ? `${place}: ${detail}` : detail;
}
