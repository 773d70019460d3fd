import type { Enclosure } from '../../base/enclosure.ts';
import { messageOf } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';
import { plural } from '../../base/text.ts';
import type { Database } from '../../database/connect.ts';
import { Unanswerable } from '../unanswerable.ts';

/** An idle connection would be in the way of a plan that drops or copies its database. */
const IDLE_MS = 1000;
const AS_TEXT = { getTypeParser: () => String };

/** Runs one plan's queries where its own psql would run them. */
export class Queries {
  private idle?: { key: string; database: Database; timer: NodeJS.Timeout };

  constructor(private readonly enclosure: Enclosure) {}

  /** As psql prints it. `variables` are the plan's own at that moment. */
  async value(sql: string, parameters: string[], variables: Variables, signal: AbortSignal): Promise<string> {
    const key = JSON.stringify(variables);
    let database: Database | undefined;
    const abort = (): void => void database?.client.connection.stream.destroy();
    signal.addEventListener('abort', abort);
    try {
      database = this.take(key) ?? (await this.connect(variables));
      signal.throwIfAborted();
      const query = { text: sql, values: parameters, rowMode: 'array', types: AS_TEXT } as const;
      const results = [await database.client.query(query)].flat();
      // Each psql has a session of its own, so none that may have been changed is used again.
      if (
        results.every(({ command }) => command === 'SELECT') &&
        !/set_config|advisory|\btemp/i.test(sql) &&
        !signal.aborted
      ) {
        this.close();
        this.idle = { key, database, timer: setTimeout(() => this.close(), IDLE_MS).unref() };
        database = undefined;
      }
      const rows: (string | null)[][] = results.flatMap((result) => result.rows);
      if (rows.length === 1) return (rows[0] ?? []).join('|');
      throw new Error(`it gives ${rows.length === 0 ? 'no row' : `${plural(rows.length, 'row')}, and not one`}`);
    } catch (error) {
      throw new Unanswerable(`the query failed: ${messageOf(error)}`);
    } finally {
      signal.removeEventListener('abort', abort);
      void database?.close();
    }
  }

  close(): void {
    void this.take(this.idle?.key)?.close();
  }

  private take(key: string | undefined): Database | undefined {
    const { idle } = this;
    if (!idle || idle.key !== key) return undefined;
    clearTimeout(idle.timer);
    this.idle = undefined;
    return idle.database.lost ? undefined : idle.database;
  }

  private async connect(variables: Variables): Promise<Database> {
    const { DATABASE_URL: url, PGTZ, PGDATESTYLE } = variables;
    if (!url) throw new Error('DATABASE_URL is not set; source "$WARDEN_ENV_FILE" first, or set it in the config');
    const { Database } = await import('../../database/connect.ts');
    const database = new Database(url, variables, (path) => this.enclosure.pathOf(path));
    await database.connect(this.enclosure);
    for (const [name, value] of Object.entries({ timezone: PGTZ, datestyle: PGDATESTYLE }))
      if (value) await database.query('select set_config($1, $2, false)', [name, value]);
    return database;
  }
}
