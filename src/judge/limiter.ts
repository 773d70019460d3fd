/** Bounds the calls in flight. The bound halves under 429s, and climbs back with each success. */
export class Limiter {
  /** Goes up whenever the bound is lowered, so that one burst of 429s lowers it once. */
  epoch = 0;
  private limit: number;
  private active = 0;
  private readonly retries: (() => void)[] = [];
  private readonly fresh: (() => void)[] = [];

  constructor(private readonly most: number) {
    this.limit = most;
  }

  /** Retries go first, since their deadlines are running. */
  acquire(isRetry: boolean): Promise<void> {
    return new Promise((resolve) => {
      (isRetry ? this.retries : this.fresh).push(resolve);
      this.admit();
    });
  }

  release(): void {
    this.active--;
    this.admit();
  }

  /** `epoch` is the one in which the throttled call was sent. */
  lower(epoch: number): void {
    if (epoch !== this.epoch) return;
    this.epoch++;
    this.limit = Math.max(1, this.limit / 2);
  }

  raise(): void {
    this.limit = Math.min(this.most, this.limit + Math.max(1 / this.limit, 0.1));
  }

  private admit(): void {
    while (this.active + 1 <= this.limit) {
      const next = this.retries.shift() ?? this.fresh.shift();
      if (!next) return;
      this.active++;
      next();
    }
  }
}
