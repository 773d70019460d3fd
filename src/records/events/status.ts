export const STATUSES = ['pass', 'fail', 'skip'] as const;
export type Status = (typeof STATUSES)[number];
export const STATUS_SYMBOLS: Record<Status, string> = { pass: '✓', fail: '✗', skip: '-' };
export type Counts = Record<Status, number>;

export function noCounts(): Counts {
  return { pass: 0, fail: 0, skip: 0 };
}

export function describeCounts({ pass, fail, skip }: Counts): string {
  return `${pass} passed, ${fail} failed, ${skip} skipped`;
}
