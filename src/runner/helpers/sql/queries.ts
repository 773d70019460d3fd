import { HelperError, messageOf } from '../../../base/errors.ts';
import type { Machine } from '../../../base/machine.ts';
import type { Database } from '../../../base/postgres/connect.ts';
import type { Variables } from '../../../base/settings.ts';

/** An idle connection would be in the way of a plan that drops or copies its database. */
const IDLE_MS = 1000;
const AS_TEXT = { getTypeParser: () => String };

export interface Query {
  sql: string;
  parameters: string[];
  /** The plan's own at that moment. */
  variables: Variables;
  signal: AbortSignal;
  /** It may change what a new connection starts with, such as a role's settings. So the next query gets one. */
  isLast?: boolean;
  onNotice?(line: string): void;
}

/** Runs one plan's queries where its own psql would run them, each in a fresh session. */
export class Queries {
  private idle?: { key: string; ready: Promise<Database | undefined>; timer: NodeJS.Timeout };

  constructor(private readonly machine: Machine) {}

  /** As `psql -At` prints them. */
  async rows({ sql, parameters, variables, signal, isLast, onNotice }: Query): Promise<string[]> {
    const key = JSON.stringify(variables);
    let database: Database | undefined;
    const abort = (): void => void database?.client.connection.stream.destroy();
    const hear = ({ severity, message }: { severity?: string; message?: string }): void =>
      onNotice?.(`${severity}:  ${message}`);
    signal.addEventListener('abort', abort);
    try {
      database = (await this.take(key)) ?? (await this.connect(variables));
      signal.throwIfAborted();
      const { client } = database;
      client.on('notice', hear);
      const results = [await client.query({ text: sql, values: parameters, rowMode: 'array', types: AS_TEXT })].flat();
      client.off('notice', hear);
      if (!isLast && !signal.aborted) {
        // The reset runs while bash goes on. It fails in a transaction that was left open, which then ends with its connection.
        const used = database;
        const ready = reset(used, variables).then(
          () => used,
          () => void used.close(),
        );
        this.close();
        this.idle = { key, ready, timer: setTimeout(() => this.close(), IDLE_MS).unref() };
        database = undefined;
      }
      return results.flatMap(({ rows }) => rows.map((row: unknown[]) => row.join('|')));
    } catch (error) {
      throw new HelperError(describe(error));
    } finally {
      signal.removeEventListener('abort', abort);
      if (isLast) this.close();
      await database?.close();
    }
  }

  close(): void {
    void this.take(this.idle?.key).then((database) => database?.close());
  }

  private async take(key: string | undefined): Promise<Database | undefined> {
    const { idle } = this;
    if (!idle || idle.key !== key) return undefined;
    clearTimeout(idle.timer);
    this.idle = undefined;
    const database = await idle.ready;
    return database?.lost ? undefined : database;
  }

  private async connect(variables: Variables): Promise<Database> {
    const { Database } = await import('../../../base/postgres/connect.ts');
    const database = new Database(urlIn(variables), variables, (path) => this.machine.pathOf(path));
    await database.connect(this.machine);
    await applySettings(database, variables).catch((error: unknown) =>
      database.close().then(() => Promise.reject(error)),
    );
    return database;
  }
}

export function urlIn({ DATABASE_URL: url }: Variables): string {
  if (!url) throw new HelperError('DATABASE_URL is not set; source "$WARDEN_ENV_FILE" first, or set it in the config');
  return url;
}

async function reset(database: Database, variables: Variables): Promise<void> {
  await database.query('discard all');
  await applySettings(database, variables);
}

async function applySettings(database: Database, { PGTZ, PGDATESTYLE }: Variables): Promise<void> {
  for (const [name, value] of Object.entries({ timezone: PGTZ, datestyle: PGDATESTYLE }))
    if (value) await database.query('select set_config($1, $2, false)', [name, value]);
}

function describe(error: unknown): string {
  const { detail, hint } = error as { detail?: string; hint?: string };
  return [messageOf(error), detail, hint].filter(Boolean).join('\n');
}
