// The databases of one run's sandboxes: a template, and its clones.

import pg from 'pg';
import { codeOf, UserError } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { Database } from '../database/connect.ts';
import { connectionOf, withTarget } from '../database/url.ts';
import { applyTrimmings, localeOf, strategyFor, type Trimmings, trimmingsOf, whyNotCopied } from './copying.ts';
import { databaseName, lockKey, newToken, tokenOf } from './database-names.ts';

const CONNECTIONS = 3;
const KEPT = 'Kept by warden run --keep. Drop it when you are done with it.';
const NO_TIME_LIMITS =
  "select set_config(name, '0', false) from pg_settings where name in ('statement_timeout', 'idle_session_timeout', 'transaction_timeout')";

export class Databases {
  private readonly token: string = newToken();
  private readonly template: string = databaseName(this.token, 0);
  /** Each holds the run's lock. None is connected to the user's own database, unless the server has no other. */
  private readonly connections: Database[] = [];
  private readonly idle: Database[] = [];
  private readonly waiting: ((connection: Database) => void)[] = [];
  private trimmings: Trimmings = { settings: [], grants: [] };
  private strategy = '';
  private clones = 0;

  constructor(
    private readonly url: string,
    private readonly variables: Variables,
  ) {}

  get usesTls(): boolean {
    return Boolean(this.connections[0]?.client.ssl);
  }

  /** Takes the run's lock, and drops what dead runs have left. Returns the names of those databases. */
  async open(): Promise<string[]> {
    const first = await this.reach('postgres').catch(() => this.reach(undefined));
    await refusePooler(first);
    await this.lock(first);
    const [role] = await first.query<{ name: string; may: boolean }>(
      'select rolname as name, rolcreatedb or rolsuper as may from pg_roles where rolname = current_user',
    );
    if (!role?.may)
      throw new UserError(
        `sandboxes need a role that may create databases, and ${role?.name} may not. Allow it with: alter role ${pg.escapeIdentifier(role?.name ?? '')} createdb`,
      );
    return this.dropOrphans(first);
  }

  /** Makes the template with `setUp`, in an empty database; or without one, as a copy of the user's database. */
  async makeTemplate(setUp: ((url: string) => Promise<void>) | undefined): Promise<void> {
    const first = this.connections[0] as Database;
    const own = connectionOf(this.url, this.variables).database;
    if (setUp) {
      await first.query(`create database ${this.template} template template0${await localeOf(first, own)}`);
      await setUp(withTarget(this.url, { database: this.template }));
      // Something that the set-up started may still be connected, which would stop every copy.
      await endConnections(first, this.template);
    } else {
      const strategy = await strategyFor(first, own);
      await first
        .query(`create database ${this.template} template ${pg.escapeIdentifier(own)}${strategy}`)
        .catch(async (error: unknown) => {
          throw await whyNotCopied(first, own, error);
        });
    }
    this.trimmings = await trimmingsOf(first, setUp ? this.template : own);
    this.strategy = await strategyFor(first, this.template);
    const more = await Promise.allSettled(
      Array.from({ length: CONNECTIONS - 1 }, () => this.connect(first.client.database)),
    );
    this.idle.push(first, ...more.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])));
  }

  /** Returns the URL of a new copy of the template. */
  clone(): Promise<string> {
    const name = databaseName(this.token, ++this.clones);
    return this.using(async (connection) => {
      await connection.query(`create database ${name} template ${this.template}${this.strategy}`);
      await applyTrimmings(connection, name, this.trimmings);
      return withTarget(this.url, { database: name });
    });
  }

  async drop(url: string): Promise<void> {
    await this.using((connection) => dropDatabase(connection, connectionOf(url, this.variables).database));
  }

  /** Marks a clone so that no run drops it. */
  async keep(url: string): Promise<void> {
    const { database } = connectionOf(url, this.variables);
    await this.using((connection) => connection.query(`comment on database ${database} is '${KEPT}'`));
  }

  /** Drops whatever is left of this run's. If the server has gone, the next run does that. */
  async close(): Promise<void> {
    const [first] = this.connections;
    try {
      if (!first) return;
      const connection = first.lost ? await this.connect(first.client.database) : first;
      for (const name of await ourDatabases(connection))
        if (tokenOf(name) === this.token) await dropDatabase(connection, name);
    } finally {
      await Promise.all(this.connections.map((connection) => connection.close()));
    }
  }

  /** Whether a database has no table, view or function of anyone's own. */
  async isEmpty(url: string): Promise<boolean> {
    const database = new Database(url, this.variables);
    await database.connect();
    const own = 'select from pg_class where oid >= 16384 union all select from pg_proc where oid >= 16384 limit 1';
    return (await database.query(own).finally(() => database.close())).length === 0;
  }

  private async reach(database: string | undefined): Promise<Database> {
    const connection = new Database(withTarget(this.url, { database }), this.variables);
    await connection.connect();
    this.connections.push(connection);
    return connection;
  }

  private async connect(database: string | undefined): Promise<Database> {
    return this.lock(await this.reach(database));
  }

  private async lock(connection: Database): Promise<Database> {
    await connection.query(NO_TIME_LIMITS);
    await connection.query('select pg_advisory_lock_shared($1)', [lockKey(this.token)]);
    return connection;
  }

  /** Clones and drops share one queue, so that databases never pile up faster than they go. */
  private async using<T>(work: (connection: Database) => Promise<T>): Promise<T> {
    let connection = this.idle.pop() ?? (await new Promise<Database>((resolve) => this.waiting.push(resolve)));
    try {
      // A plan may have ended every connection to the server.
      if (connection.lost) connection = await this.connect(connection.client.database);
      return await work(connection);
    } finally {
      const next = this.waiting.shift();
      if (next) next(connection);
      else this.idle.push(connection);
    }
  }

  /** A run takes its lock before it makes a database. So one that is listed, and then has no lock, has ended. */
  private async dropOrphans(connection: Database): Promise<string[]> {
    const names = await ourDatabases(connection);
    const locks = await connection.query<{ key: string }>(
      "select (classid::bigint << 32 | objid::bigint)::text as key from pg_locks where locktype = 'advisory' and objsubid = 1",
    );
    const orphans = names.filter((name) => !locks.some(({ key }) => key === lockKey(tokenOf(name) as string)));
    for (const name of orphans) await dropDatabase(connection, name);
    return orphans;
  }
}

async function ourDatabases(connection: Database): Promise<string[]> {
  const rows = await connection.query<{ name: string }>(
    `select datname as name from pg_database
     where datname like 'warden%' and pg_has_role(datdba, 'usage') and shobj_description(oid, 'pg_database') is distinct from $1`,
    [KEPT],
  );
  return rows.map(({ name }) => name).filter(tokenOf);
}

/** FORCE is refused while autovacuum works there. A plain drop ends that by itself. */
async function dropDatabase(connection: Database, name: string): Promise<void> {
  await connection.query(`drop database if exists ${name} with (force)`).catch(async (error: unknown) => {
    if (codeOf(error) !== '42501') throw error;
    await endConnections(connection, name);
    await connection.query(`drop database if exists ${name}`);
  });
}

/** Only those that this role may end, which leaves out autovacuum. */
async function endConnections(connection: Database, name: string): Promise<void> {
  await connection.query(
    "select pg_terminate_backend(pid) from pg_stat_activity where datname = $1 and pg_has_role(usesysid, 'usage')",
    [name],
  );
}

/** A lock shows that a run lives only if the run keeps its session, which a pooler in transaction mode does not allow. */
async function refusePooler(connection: Database): Promise<void> {
  const pidOf = async (one: Database): Promise<number | undefined> =>
    (await one.query<{ pid: number }>('select pg_backend_pid() as pid'))[0]?.pid;
  const pid = await pidOf(connection);
  // A pooler makes up the process id that it announces.
  if (pid === (connection.client as { processID?: number }).processID) return;
  const other = connection.sibling();
  await other.connect();
  try {
    for (let round = 0; round < 20; round++)
      if ((await pidOf(other)) === pid || (await pidOf(connection)) !== pid)
        throw new UserError(
          'DATABASE_URL leads to a pooler that shares sessions, such as PgBouncer in transaction mode. Sandboxes need the address of Postgres itself',
        );
  } finally {
    await other.close();
  }
}
