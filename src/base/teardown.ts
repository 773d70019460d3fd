/** Steps that undo a set-up. Each is registered before its set-up starts, and they run in reverse. */
export class Teardown {
  private readonly steps: (() => unknown)[] = [];

  defer(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Runs every step, even after one has failed, and then throws the first failure. */
  async unwind(): Promise<void> {
    const failures: unknown[] = [];
    for (let step = this.steps.pop(); step; step = this.steps.pop()) {
      try {
        await step();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** Does one step of a set-up or a teardown. Under `WARDEN_DEBUG` it prints the step's name and duration. */
export async function timed<T>(name: string, step: () => Promise<T>): Promise<T> {
  if (!process.env.WARDEN_DEBUG) return step();
  const startedAt = performance.now();
  return step().finally(() =>
    process.stderr.write(`debug: ${name}: ${Math.round(performance.now() - startedAt)} ms\n`),
  );
}
