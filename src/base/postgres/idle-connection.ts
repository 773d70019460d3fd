import type { Database } from './connect.ts';

/** An idle connection would be in the way of a plan that drops or copies its database. */
const IDLE_MS = 1000;

/** Holds one connection between two queries, since opening another costs more than a query. */
export class IdleConnection {
  private held?: { key: string; ready: Promise<Database | undefined>; timer: NodeJS.Timeout };

  /** `key` names the settings that the connection was opened with, and `ready` resolves once it has been reset. */
  hold(key: string, ready: Promise<Database | undefined>): void {
    void this.close();
    this.held = { key, ready, timer: setTimeout(() => this.close(), IDLE_MS).unref() };
  }

  async take(key: string | undefined): Promise<Database | undefined> {
    const database = this.held?.key === key ? await this.release()?.ready : undefined;
    return database?.lost ? undefined : database;
  }

  handTo(other: IdleConnection): void {
    const held = this.release();
    if (held) other.hold(held.key, held.ready);
  }

  async close(): Promise<void> {
    await (await this.take(this.held?.key))?.close();
  }

  private release(): IdleConnection['held'] {
    const { held } = this;
    clearTimeout(held?.timer);
    this.held = undefined;
    return held;
  }
}
