/** Five successes undo one 429, so a rare 429 costs no speed and a real rate limit is soon found. */
const RISE = 0.2;

/** Bounds the calls in flight. The bound falls with each 429 or very slow call, and climbs back with each success. */
export class Limiter {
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

  lower(): void {
    this.limit = Math.max(1, this.limit - 1);
  }

  raise(): void {
    this.limit = Math.min(this.most, this.limit + RISE);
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
