// The databases of one run's sandboxes: a template, and its clones.
import pg from 'pg';
import { codeOf, messageOf, UserError } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { listSome } from '../base/text.ts';
import { Database } from '../database/connect.ts';
import { connectionOf, withTarget } from '../database/url.ts';
import { databaseName, lockKey, newToken, tokenOf } from './database-names.ts';

const CONNECTIONS = 3;
/** Over this, copying a template's files is faster than PostgreSQL's default of logging each page. */
const LARGE_TEMPLATE = 200e6;
const KEPT = 'Kept by warden run --keep. Drop it when you are done with it.';
const NO_TIME_LIMITS =
  "select set_config(name, '0', false) from pg_settings where name in ('statement_timeout', 'idle_session_timeout', 'transaction_timeout')";

/** What `CREATE DATABASE … TEMPLATE` leaves behind: settings for the database, and grants on it. */
interface Trimmings {
  settings: { role: string | null; setting: string }[];
  grants: { role: string; privilege: string }[];
}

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

  /** Takes the run's lock, and drops what dead runs have left. Returns the names of those databases. */
  async open(): Promise<string[]> {
    const first = await this.connect('postgres').catch(() => this.connect(undefined));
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
      await first.query(`create database ${this.template} template template0`);
      await setUp(withTarget(this.url, { database: this.template }));
      // Something that the set-up started may still be connected, which would stop every copy.
      await first.query('select pg_terminate_backend(pid) from pg_stat_activity where datname = $1', [this.template]);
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

  private async connect(database: string | undefined): Promise<Database> {
    const connection = new Database(withTarget(this.url, { database }), this.variables);
    await connection.connect();
    this.connections.push(connection);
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

async function dropDatabase(connection: Database, name: string): Promise<void> {
  await connection.query(`drop database if exists ${name} with (force)`);
}

async function strategyFor(connection: Database, template: string): Promise<string> {
  const [found] = await connection.query<{ large: boolean }>(
    `select pg_database_size(oid) > $2 and current_setting('server_version_num')::int >= 150000 as large from pg_database
     where datname = $1 and has_database_privilege(oid, 'connect')`,
    [template, LARGE_TEMPLATE],
  );
  return found?.large ? ' strategy file_copy' : '';
}

async function whyNotCopied(connection: Database, name: string, error: unknown): Promise<UserError> {
  const advice = 'set WARDEN_POSTGRES_SETUP to a command that builds the template';
  if (codeOf(error) === '42501')
    return new UserError(
      `cannot copy the database ${name} for the sandboxes, since this role does not own it. Connect as its owner, or ${advice}`,
    );
  if (codeOf(error) !== '55006')
    return new UserError(`cannot copy the database ${name} for the sandboxes: ${messageOf(error)}; or ${advice}`);
  const users = await connection.query<{ who: string }>(
    "select concat_ws(' ', usename, nullif(application_name, ''), 'pid', pid) as who from pg_stat_activity where datname = $1 and pid <> pg_backend_pid()",
    [name],
  );
  return new UserError(
    `cannot copy the database ${name} for the sandboxes, since it is in use by other connections (${listSome(
      users.map(({ who }) => who),
      5,
    )}). warden never ends those. Close them, or ${advice}`,
  );
}

async function trimmingsOf(connection: Database, name: string): Promise<Trimmings> {
  const settings = await connection.query<Trimmings['settings'][number]>(
    `select nullif(setrole, 0)::regrole::text as role, unnest(setconfig) as setting
     from pg_db_role_setting where setdatabase = (select oid from pg_database where datname = $1)`,
    [name],
  );
  const grants = await connection.query<Trimmings['grants'][number]>(
    `select coalesce(nullif(grantee, 0)::regrole::text, 'public') as role, privilege_type as privilege
     from pg_database, aclexplode(datacl) where datname = $1`,
    [name],
  );
  return { settings, grants };
}

async function applyTrimmings(connection: Database, name: string, { settings, grants }: Trimmings): Promise<void> {
  const statements = [
    // FROM CURRENT keeps a list, such as a search path, as it is. The setting lasts only for this query.
    ...settings.map(({ role, setting }) => {
      const [key, value] = [setting.slice(0, setting.indexOf('=')), setting.slice(setting.indexOf('=') + 1)];
      const [keyText, valueText] = [key, value].map((text) => connection.client.escapeLiteral(text));
      const target = role ? `role ${role} in database ${name}` : `database ${name}`;
      return `select set_config(${keyText}, ${valueText}, true); alter ${target} set ${key.split('.').map(pg.escapeIdentifier).join('.')} from current`;
    }),
    ...(grants.length > 0 ? [`revoke all on database ${name} from public`] : []),
    ...grants.map(({ role, privilege }) => `grant ${privilege} on database ${name} to ${role}`),
  ];
  for (const statement of statements) await connection.query(statement);
}
