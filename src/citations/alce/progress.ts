import { duration } from '../../base/text.ts';
import type { Answers } from '../judge/core/answers.ts';

/** How far a measurement has come, and how long the rest will take. */
export class Progress {
  private readonly startedAt: number = Date.now();
  private done = 0;
  /** The pace counts from here, since kept and resumed verdicts come at once and would flatter it. */
  private atFirstCall?: { done: number; time: number };

  constructor(
    private readonly total: number,
    private readonly answers: Pick<Answers, 'pairs' | 'reused' | 'kept' | 'errors'>,
  ) {}

  /** Counts a declaration, or a part of one, as done. */
  advance(declarations: number): void {
    this.done += declarations;
    if (this.calls > 0) this.atFirstCall ??= { done: this.done, time: Date.now() };
  }

  /** The judge's `trouble` takes the place of the rate. */
  describe(trouble: string | undefined): string {
    const { pairs, errors } = this.answers;
    const percent = Math.floor((100 * this.done) / this.total);
    const failed = errors > 0 ? ` (${errors} failed)` : '';
    return `${percent}% of ${this.total} declarations, ${pairs} judgments${failed}, ${trouble ?? this.describePace()}`;
  }

  private get calls(): number {
    const { pairs, reused, kept } = this.answers;
    return pairs - reused - kept;
  }

  private describePace(): string {
    const { done, total, atFirstCall } = this;
    const rate = `${((this.calls * 1000) / (Date.now() - this.startedAt)).toFixed(1)} calls/s`;
    if (!atFirstCall || done === atFirstCall.done) return rate;
    const msForEach = (Date.now() - atFirstCall.time) / (done - atFirstCall.done);
    return `${rate}, about ${duration(msForEach * (total - done))} left`;
  }
}
