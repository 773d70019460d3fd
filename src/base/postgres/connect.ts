import type { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { codeOf, messageOf, UserError } from '../errors.ts';
import { type Machine, postgresTarget } from '../machine.ts';
import { parseNumber, type Variables } from '../settings.ts';
import { holdToRequirements } from './authentication.ts';
import type { Connection } from './connection.ts';
import { isEmbedded } from './embedded.ts';
import { savedPassword } from './libpq-files.ts';
import { tlsTries } from './tls.ts';
import { connectionOf } from './url.ts';

const CONNECT_TIMEOUT_SECONDS = '10';

export class Unreachable extends UserError {
  /** `codes` holds the error code of each try, such as Postgres's `28P01`. */
  constructor(
    readonly problem: string,
    readonly codes: readonly string[],
  ) {
    super(`${problem}. Start it, or check DATABASE_URL`);
  }
}

/** A connection to the database that a URL names. */
export class Database {
  /** `connect` replaces this client if sslmode calls for a second try. */
  client: pg.Client;
  /** Names the database in messages, such as `database robin_ci on 127.0.0.1:5433`. */
  readonly description: string;
  readonly isEmbedded: boolean;
  /** Why the connection broke, once it has. */
  lost?: Error;
  private readonly secondTry?: pg.Client;

  /** `pathOf` translates the paths of certificate files, for a URL that comes from inside a sandbox. */
  constructor(
    private readonly url: string,
    private readonly variables: Variables = process.env,
    pathOf?: (path: string) => string,
  ) {
    const connection = connectionOf(url, variables);
    const [first, second] = tlsTries(connection, variables, pathOf).map((ssl) => newClient(connection, ssl, variables));
    this.client = first as pg.Client;
    this.secondTry = second;
    this.isEmbedded = isEmbedded(url);
    this.description = this.isEmbedded
      ? 'the embedded database'
      : `database ${connection.database} on ${connection.host}:${connection.port}`;
  }

  /** Another connection to the same database, not yet opened. */
  sibling(): Database {
    return new Database(this.url, this.variables);
  }

  /** If `from` is given, the connection is made from that machine, and the URL's address is the one seen there. */
  async connect(from?: Machine): Promise<void> {
    const reasons = new Set<string>();
    const codes: string[] = [];
    for (const client of this.secondTry ? [this.client, this.secondTry] : [this.client]) {
      this.client = client;
      client.on('error', (error) => {
        if (client === this.client) this.lost ??= error;
      });
      try {
        if (from) Object.assign(client.connection, { stream: await socketFor(client, from) });
        await client.connect();
        return;
      } catch (error) {
        client.connection.stream.destroy();
        const reason = messageOf(error);
        codes.push(codeOf(error) ?? '');
        if (!this.secondTry || !reason.includes('does not support SSL')) reasons.add(reason);
        // A server that did not answer would not answer a second try either.
        if (reason === 'timeout expired') break;
      }
    }
    throw new Unreachable(`${this.description} is unreachable: ${[...reasons].join('; ')}`, codes);
  }

  async query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    if (this.lost) throw this.lost;
    return (await this.client.query(sql, values)).rows;
  }

  async close(): Promise<void> {
    await this.client.end().catch(() => {});
  }
}

/** pg calls `connect` on its stream. This socket is connected already, so that call only reports success. */
async function socketFor({ host, port }: pg.Client, from: Machine): Promise<Socket> {
  const socket = await from.connect(postgresTarget(host, port));
  return Object.assign(socket, { connect: () => process.nextTick(() => socket.emit('connect')) });
}

function newClient(connection: Connection, ssl: ConnectionOptions | false, variables: Variables): pg.Client {
  const { host, port, user, database, parameters } = connection;
  const seconds = parseNumber(parameters.connect_timeout || CONNECT_TIMEOUT_SECONDS, 'connect_timeout', { min: 0 });
  const client = new pg.Client({
    host,
    port,
    user,
    database,
    password: () => {
      const password = connection.password ?? savedPassword(connection, variables);
      if (!password)
        throw Object.assign(new Error('the server asks for a password, and none is given'), { code: '28P01' });
      return password;
    },
    // pg makes `key` non-enumerable in the object that it is given, so it gets a copy.
    ssl: ssl && { ...ssl },
    sslnegotiation: ssl && parameters.sslnegotiation === 'direct' ? 'direct' : 'postgres',
    enableChannelBinding: parameters.channel_binding === 'require',
    options: parameters.options,
    application_name: parameters.application_name || 'warden',
    connectionTimeoutMillis: seconds * 1000,
    keepAlive: true,
  });
  holdToRequirements(client, parameters, ssl !== false);
  return client;
}
