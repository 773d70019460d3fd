import { HelperError, messageOf } from '../../../base/errors.ts';
import type { Machine } from '../../../base/machine.ts';
import type { Database } from '../../../base/postgres/connect.ts';
import type { IdleConnection } from '../../../base/postgres/idle-connection.ts';
import type { Variables } from '../../../base/settings.ts';

/** After any other command, or a `set_config`, even a reset connection may differ from a new one. */
const PLAIN_COMMAND = /^(SELECT|INSERT|UPDATE|DELETE|SHOW)$/;
const AS_TEXT = { getTypeParser: () => String };

export interface Query {
  sql: string;
  parameters: string[];
  /** These are the plan's variables at the time of the query. */
  variables: Variables;
  signal: AbortSignal;
  /** The query may change what a connection starts with, such as a role's settings, so the next gets a new one. */
  isLast?: boolean;
  onNotice?(line: string): void;
}

/** Runs one plan's queries where its own psql would run them, each in a fresh session. */
export class Queries {
  constructor(
    private readonly machine: Machine,
    private readonly idle: IdleConnection,
  ) {}

  /** Returns the rows as `psql -At` prints them. */
  async rows({ sql, parameters, variables, signal, isLast, onNotice }: Query): Promise<string[]> {
    const key = JSON.stringify(variables);
    let database: Database | undefined;
    const abort = (): void => void database?.client.connection.stream.destroy();
    const hear = ({ severity, message }: { severity?: string; message?: string }): void =>
      onNotice?.(`${severity}:  ${message}`);
    signal.addEventListener('abort', abort);
    try {
      database = (await this.idle.take(key)) ?? (await this.connect(variables));
      signal.throwIfAborted();
      const { client } = database;
      client.on('notice', hear);
      const results = [await client.query({ text: sql, values: parameters, rowMode: 'array', types: AS_TEXT })].flat();
      client.off('notice', hear);
      const isPlain = results.every(({ command }) => PLAIN_COMMAND.test(command)) && !/set_config/i.test(sql);
      if (isPlain && !isLast && !signal.aborted) {
        // The reset runs while bash goes on.
        const used = database;
        const ready = reset(used, variables).then(
          () => used,
          () => void used.close(),
        );
        this.idle.hold(key, ready);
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
    void this.idle.close();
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
  if (!url)
    throw new HelperError(
      'DATABASE_URL is not set. The SQL helpers read only PostgreSQL, so set its address in the config. For SQLite, call the sqlite3 program',
    );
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
