import type { Failure } from './reply.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

/** One question's patience: a number of attempts, within a time. */
export class RetryBudget {
  private failures = 0;
  private since?: number;

  constructor(
    private readonly attempts: number,
    private readonly withinMs: number,
  ) {}

  /** How long to pause before the next attempt; undefined to give up. */
  pauseAfter(failure: Failure): number | undefined {
    this.since ??= Date.now();
    const pause = jittered(FIRST_PAUSE_MS * 2 ** this.failures++, failure);
    return this.failures < this.attempts && Date.now() + pause - this.since <= this.withinMs ? pause : undefined;
  }
}

/**
 * The same for a 429, which is no fault of the question. It uses up no attempt: all that counts is
 * how long it is since any call succeeded.
 */
export function pauseWhenThrottled(failure: Failure, stalledMs: number, withinMs: number): number | undefined {
  const pause = jittered(FIRST_PAUSE_MS + stalledMs, failure);
  return stalledMs + pause <= withinMs ? pause : undefined;
}

function jittered(backOffMs: number, { waitMs = 0 }: Failure): number {
  return Math.max(
    waitMs + FIRST_PAUSE_MS * Math.random(),
    (Math.min(LONGEST_PAUSE_MS, backOffMs) * (1 + Math.random())) / 2,
  );
}
