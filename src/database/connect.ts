import { userInfo } from 'node:os';
import pg from 'pg';
import { messageOf, UserError } from '../base/errors.ts';
import { isEmbedded } from './embedded.ts';

const CONNECT_TIMEOUT_MS = 10_000;

/** A connection to the database that a URL names. */
export class Database {
  readonly client: pg.Client;
  /** Such as `database robin_ci on 127.0.0.1:5433`. */
  readonly description: string;
  readonly isEmbedded: boolean;
  /** Why the connection broke, once it has. */
  lost?: Error;

  constructor(url: string) {
    try {
      // pg would take any other text for a path on a host named "base".
      if (!/^postgres(ql)?:\/\//.test(url)) throw new Error();
      pg.defaults.user ??= userInfo().username;
      // With this, `sslmode` means what it does to psql.
      const connectionString = /[?&]sslmode=/.test(url) ? `${url}&uselibpqcompat=true` : url;
      this.client = new pg.Client({
        connectionString,
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        keepAlive: true,
        fallback_application_name: 'warden',
      });
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).syscall ? ` (${messageOf(error)})` : '';
      throw new UserError(
        `DATABASE_URL cannot be used${cause}; write it as postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded`,
      );
    }
    this.isEmbedded = isEmbedded(url);
    this.description = this.isEmbedded
      ? 'the embedded database'
      : `database ${this.client.database} on ${this.client.host}:${this.client.port}`;
    this.client.on('error', (error) => {
      this.lost ??= error;
    });
  }

  async connect(): Promise<void> {
    try {
      await this.client.connect();
    } catch (error) {
      throw new UserError(`${this.description} is unreachable: ${messageOf(error)}. Start it, or check DATABASE_URL`);
    }
  }

  async query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    if (this.lost) throw this.lost;
    return (await this.client.query(sql, values)).rows;
  }

  async close(): Promise<void> {
    await this.client.end().catch(() => {});
  }
}
