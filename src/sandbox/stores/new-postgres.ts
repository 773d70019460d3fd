// The snapshot's PostgreSQL: first a data folder, and once a server runs on that, the role and the database.
import { randomBytes } from 'node:crypto';
import { appendFileSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { UserError } from '../../base/errors.ts';
import { timed } from '../../base/teardown.ts';
import { Database } from '../../database/connect.ts';
import { isEmbedded } from '../../database/embedded.ts';
import { savedPassword } from '../../database/libpq-files.ts';
import { connectionOf } from '../../database/url.ts';
import type { JobEnvironment } from '../../services/job-environment.ts';
import type { Sandbox, SandboxOptions } from '../sandbox.ts';
import { wantsTls } from './certificate.ts';
import { makeCluster, USUAL_LOCALE } from './postgres-cluster.ts';
import { copyDatabase, copyRoles } from './postgres-dump.ts';
import { type Origin, readOrigin } from './postgres-origin.ts';
import { findPostgres } from './postgres-programs.ts';

const { escapeIdentifier: identifier, escapeLiteral: literal } = pg;
/** Its data goes with its sandbox, so nothing has to survive a crash of the machine. */
const SETTINGS = ['fsync=off', 'full_page_writes=off', 'shared_buffers=32MB', 'lc_messages=C'];
const HAS_OBJECTS = 'select from pg_class where oid >= 16384 union all select from pg_proc where oid >= 16384 limit 1';

export interface NewPostgres {
  fill(sandbox: Sandbox, environment: JobEnvironment): Promise<void>;
  isEmpty(sandbox: Sandbox, environment: JobEnvironment): Promise<boolean>;
}

/** Puts the data folder in the snapshot. */
export async function newPostgres({ shells, snapshot }: SandboxOptions): Promise<NewPostgres> {
  const { variables, config, masker } = shells.outside;
  const { notice } = shells.options;
  const { contents, isSealed, storage } = snapshot;
  const url = variables.DATABASE_URL && !isEmbedded(variables.DATABASE_URL) ? variables.DATABASE_URL : undefined;
  const tls = wantsTls(variables).postgres ? ['ssl=on', 'ssl_cert_file=server.pem', 'ssl_key_file=server.pem'] : [];
  const settings = [...SETTINGS, ...tls, ...config.postgresSettings].map(configLine);
  const found = url ? await readOrigin(url, variables) : { problem: 'DATABASE_URL is not set' };
  const origin = 'problem' in found ? undefined : found;
  const programs = await findPostgres(variables, origin?.major);
  if (origin && origin.major !== programs.major)
    notice(
      `Sandboxes run PostgreSQL ${programs.major}, and your server runs ${origin.major}, whose programs were not found.`,
    );

  const [folder, admin, locale] = [
    storage.path('postgres'),
    origin?.admin ?? 'postgres',
    origin?.locale ?? USUAL_LOCALE,
  ];
  const substitute = await timed('make an empty data folder', () =>
    makeCluster({ folder, programs, admin, locale, isSealed, variables }),
  );
  if (origin && substitute)
    notice(
      `This machine lacks the locale ${locale.name ?? locale.collate} of your database, so sandboxes have ${substitute}.`,
    );
  const own = url ? connectionOf(url, variables) : undefined;
  // Outside a box, any user of the machine can connect.
  const password = isSealed ? own && (own.password ?? savedPassword(own, variables)) : randomBytes(12).toString('hex');
  if (password && !isSealed) masker.add(password);
  const asking = isSealed ? `"${own?.user}"` : 'all';
  const access = [
    'local all all trust',
    'local replication all trust',
    ...(password ? [`host all ${asking} all scram-sha-256`] : []),
  ];
  if (isSealed) access.push('host all all all trust', 'host replication all all trust');
  writeFileSync(join(folder, 'pg_hba.conf'), `${access.join('\n')}\n`);
  appendFileSync(join(folder, 'postgresql.conf'), settings.join(''));
  if (contents.certificate) {
    writeFileSync(join(folder, 'server.pem'), contents.certificate, { mode: 0o600 });
    chownSync(join(folder, 'server.pem'), statSync(folder).uid, statSync(folder).gid);
  }
  contents.postgres = { bin: programs.bin, admin, password: isSealed ? '' : (password ?? '') };
  contents.written.postgres = [folder];

  const hasSetUp = Boolean(variables.WARDEN_POSTGRES_SETUP?.trim());
  const isCopy = !hasSetUp && origin?.hasDatabase === true;
  if ('isRefusal' in found && found.isRefusal)
    notice(`Your server refused warden, so in sandboxes the role is a superuser: ${found.problem}.`);
  if (!hasSetUp && !isCopy)
    notice(
      `Each sandbox's database is empty: there is no WARDEN_POSTGRES_SETUP, and nothing to copy (${'problem' in found ? found.problem : `your server has no database ${own?.database}`}).`,
    );
  const adminUrl = (sandbox: Sandbox, environment: JobEnvironment, database: string): string => {
    const { port } = connectionOf(environment.variables.DATABASE_URL ?? '', environment.variables);
    const socketFolder = environment.enclosure.pathOf(sandbox.sites?.get('postgres')?.data ?? '');
    const [user, host, name] = [admin, socketFolder, database].map(encodeURIComponent);
    return `postgres://${user}@${host}:${port}/${name}`;
  };
  return {
    async fill(sandbox, environment) {
      const { user, database } = connectionOf(environment.variables.DATABASE_URL ?? '', environment.variables);
      const to = (name: string): ReturnType<typeof connectionOf> =>
        connectionOf(adminUrl(sandbox, environment, name), {});
      const copy = isCopy && own && { bin: programs.bin, from: own, variables, signal: shells.signal };
      if (copy) notice(`Each sandbox's database is a copy of ${database}, since there is no WARDEN_POSTGRES_SETUP.`);
      if (copy) await copyRoles({ ...copy, to: to('template1') });
      await asAdmin(adminUrl(sandbox, environment, 'template1'), async (server) => {
        const exists = async (query: string, name: string): Promise<boolean> =>
          (await server.query(query, [name])).length > 0;
        const [role, name] = [identifier(user), identifier(database)];
        if (!(await exists('select from pg_roles where rolname = $1', user))) await server.query(`create role ${role}`);
        await server.query(`set password_encryption = 'scram-sha-256';
          alter role ${role} login createdb createrole ${origin?.attributes ?? 'superuser'} password ${password ? literal(password) : 'null'}`);
        if (!(await exists('select from pg_database where datname = $1', database)))
          await server.query(`create database ${name}${programs.major >= 15 ? ' strategy file_copy' : ''}`);
        await server.query(`alter database ${name} owner to ${copy ? origin.owner : role}`);
      });
      const slow = `The copy of ${database} is still being made. It waits for any table that another connection has locked.`;
      if (copy) await shells.ifSlow(slow, copyDatabase({ ...copy, to: to(database) }));
      // They come last, since one of them could make the database read-only.
      const statements = origin ? settingsAndGrants(origin, identifier(database), isCopy) : [];
      if (statements.length > 0)
        await asAdmin(adminUrl(sandbox, environment, database), async (server) => {
          for (const statement of statements) await server.query(statement);
        });
    },
    isEmpty(sandbox, environment) {
      const { database } = connectionOf(environment.variables.DATABASE_URL ?? '', environment.variables);
      return asAdmin(
        adminUrl(sandbox, environment, database),
        async (server) => (await server.query(HAS_OBJECTS)).length === 0,
      );
    },
  };
}

async function asAdmin<T>(url: string, work: (server: Database) => Promise<T>): Promise<T> {
  const server = new Database(url, {});
  await server.connect();
  return work(server).finally(() => server.close());
}

function configLine(setting: string): string {
  const [, name, value = ''] = /^\s*([\w.]+)\s*=\s*(.*?)\s*$/.exec(setting) ?? [];
  if (!name)
    throw new UserError(
      `WARDEN_POSTGRES_SETTINGS has '${setting}', and each entry is NAME=VALUE, such as max_connections=200`,
    );
  return `${name} = '${value.replace(/^'(.*)'$/, '$1').replace(/['\\]/g, '$&$&')}'\n`;
}

/** A database that is no copy has no other role, and gets its grants from the set-up. */
function settingsAndGrants(origin: Origin, database: string, isCopy: boolean): string[] {
  const { settings, grants, memberships, hasDatabase } = origin;
  const statements = settings
    .filter(({ role, isOfDatabase }) => (hasDatabase || !isOfDatabase) && (isCopy || !role || role === origin.role))
    .map(({ role, isOfDatabase, setting }) => {
      const [key = '', value = ''] = setting.split(/=(.*)/s);
      const target = role ? `role ${role}${isOfDatabase ? ` in database ${database}` : ''}` : `database ${database}`;
      // FROM CURRENT keeps a list, such as a search path, as it is. A value that this server does not know is left out.
      const block = `begin perform set_config(${literal(key)}, ${literal(value)}, true);
        alter ${target} set ${key.split('.').map(identifier).join('.')} from current;
        exception when undefined_object or invalid_parameter_value then null; end`;
      return `do ${literal(block)}`;
    });
  if (!isCopy) return [...memberships.map((group) => `grant ${group} to ${origin.role}`), ...statements];
  if (grants.length === 0) return statements;
  return [
    `revoke all on database ${database} from public`,
    ...grants.map(({ role, privilege }) => `grant ${privilege} on database ${database} to ${role}`),
    ...statements,
  ];
}
