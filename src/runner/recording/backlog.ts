/** Keeps writes in their order while one of them waits, as a failure does for a picture of the page. */
export class Backlog {
  private last?: Promise<void>;

  /** `onEmpty` is called when the last write that had to wait is done. */
  constructor(private readonly hooks: { onEmpty(): void; onError(error: unknown): void }) {}

  /** Writes at once, unless an earlier write is still waiting. */
  add(write: () => void): void {
    if (this.last) this.addAfter(this.last, write);
    else write();
  }

  addAfter<Value>(awaited: Promise<Value>, write: (value: Value) => void): void {
    const own = Promise.all([awaited, this.last])
      .then(([value]) => {
        write(value);
        if (this.last === own) this.hooks.onEmpty();
      })
      .catch(this.hooks.onError)
      .then(() => {
        if (this.last === own) this.last = undefined;
      });
    this.last = own;
  }

  async emptied(): Promise<void> {
    while (this.last) await this.last;
  }
}
