const KEPT = 100;

/** Counts things, and keeps the first of them to show. */
export class Examples<T> {
  count = 0;
  readonly first: T[] = [];

  add(example: T): void {
    if (this.count++ < KEPT) this.first.push(example);
  }
}
