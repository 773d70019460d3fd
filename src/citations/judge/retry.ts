import type { Failure } from './reply.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

/** How often, and for how long, one question is retried. */
export class RetryBudget {
  private failures = 0;
  private since?: number;

  constructor(
    private readonly attempts: number,
    private readonly withinMs: number,
  ) {}

  /** Returns how long to pause before the next attempt, or undefined to give up. */
  pauseAfter(failure: Failure): number | undefined {
    this.since ??= Date.now();
    const pause = jittered(FIRST_PAUSE_MS * 2 ** this.failures++, failure);
    return this.failures < this.attempts && Date.now() + pause - this.since <= this.withinMs ? pause : undefined;
  }
}

/**
 * The pause after a 429, or undefined to give up. A 429 is not the question's fault and uses up no attempt:
 * only the time since any call succeeded counts.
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
