import { setTimeout as pause } from 'node:timers/promises';
import type { Database } from '../../base/postgres/connect.ts';

const INTERVAL_MS = 250;

/** Describes the holders of a lock. It leaves out their queries, which may quote data. */
const HOLDERS = `
  select case pid when 0 then 'a prepared transaction' else
    format('process %s (%s)', pid, concat_ws(', ', 'user ' || usename, nullif(application_name, ''), 'from ' || host(client_addr), state))
  end as holder
  from (select distinct unnest(pg_blocking_pids($1)) as pid) blocking left join pg_stat_activity using (pid)
  order by pid`;

/** Tells whose locks a connection waits for. It asks over a second one, since the first is busy waiting. */
export class LockWatch {
  /** The lock holders that were seen last. */
  holders: string[] = [];
  private readonly stopping = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly onWait: (holders: string[]) => void,
  ) {}

  async start(): Promise<void> {
    // The embedded database has one session, so there is no other to wait for.
    if (this.database.isEmbedded) return;
    const [backend] = await this.database.query<{ pid: number }>('select pg_backend_pid() as pid');
    const watcher = this.database.sibling();
    // A server with no connection to spare still gets its restore, and the limit on waiting still holds.
    this.watch(watcher, backend?.pid)
      .catch(() => {})
      .finally(() => watcher.close());
  }

  stop(): void {
    this.stopping.abort();
  }

  private async watch(watcher: Database, pid: number | undefined): Promise<void> {
    const { signal } = this.stopping;
    await pause(INTERVAL_MS, undefined, { signal });
    await watcher.connect();
    while (!signal.aborted) {
      const holders = (await watcher.query<{ holder: string }>(HOLDERS, [pid])).map(({ holder }) => holder);
      if (holders.some((holder) => !this.holders.includes(holder)) && !signal.aborted) this.onWait(holders);
      if (holders.length > 0) this.holders = holders;
      await pause(INTERVAL_MS, undefined, { signal });
    }
  }
}
