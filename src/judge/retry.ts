import type { Failure } from './reply.ts';

const BACK_OFF = { transient: { firstMs: 100, longestMs: 3000 }, throttled: { firstMs: 250, longestMs: 10_000 } };

/** One question's patience: a number of attempts, within a time. */
export class RetryBudget {
  private failures = 0;
  private since?: number;

  constructor(
    private readonly attempts: number,
    private readonly withinMs: number,
  ) {}

  /** Starts afresh, for a failure that is no fault of this question. */
  renew(): void {
    [this.failures, this.since] = [0, undefined];
  }

  /** How long to pause before the next attempt; undefined to give up. */
  pauseAfter({ kind, waitMs = 0 }: Failure): number | undefined {
    this.since ??= Date.now();
    const { firstMs, longestMs } = BACK_OFF[kind === 'throttled' ? kind : 'transient'];
    const backOff = Math.min(longestMs, firstMs * 2 ** this.failures++);
    const pause = Math.max(waitMs + (firstMs * Math.random()) / 2, (backOff * (1 + Math.random())) / 2);
    return this.failures < this.attempts && Date.now() + pause - this.since <= this.withinMs ? pause : undefined;
  }
}
