import type { Result } from './types.ts';

/** Every result passes through this before it is written or shown. */
export function maskResult(result: Result, mask: (text: string) => string): Result {
  const { name, detail, expected, actual } = result;
  return {
    ...result,
    name: mask(name),
    detail: detail && mask(detail),
    expected: expected && mask(expected),
    actual: actual && mask(actual),
  };
}

/** The line at which the plan asked for the check, whichever function made it. */
export function lineOf({ lines }: Result): number | undefined {
  return lines?.at(-1);
}

/** The detail for a format that has no field of its own for the place of a fault. */
export function placedDetail({ place, detail }: Result): string {
  return place ? `${place}: ${detail}` : detail;
}
