// The snapshot's PostgreSQL: first a data folder, and once a server runs on that, the role and the database.

import { randomBytes } from 'node:crypto';
import { appendFileSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { timed } from '../../base/teardown.ts';
import { Database } from '../../database/connect.ts';
import type { Connection } from '../../database/connection.ts';
import { isEmbedded } from '../../database/embedded.ts';
import { savedPassword } from '../../database/libpq-files.ts';
import { connectionOf } from '../../database/url.ts';
import type { OpenSandbox, SandboxOptions } from '../sandbox.ts';
import { wantsTls } from './certificate.ts';
import { makeCluster, USUAL_LOCALE } from './postgres-cluster.ts';
import { accessRules, configLine, DISPOSABLE_SETTINGS, TLS_SETTINGS } from './postgres-config.ts';
import { copyDatabase, copyRoles } from './postgres-dump.ts';
import { createExtensions, inheritedSettings, settingsAndGrants } from './postgres-likeness.ts';
import type { Origin } from './postgres-origin.ts';
import { readOrigin } from './postgres-origin.ts';
import type { PostgresPrograms } from './postgres-programs.ts';
import { findPostgres } from './postgres-programs.ts';

const { escapeIdentifier: identifier, escapeLiteral: literal } = pg;

const HAS_OBJECTS = `
  select from (select oid from pg_class union all select oid from pg_proc) o
  where oid >= 16384 and not exists (select from pg_depend where objid = o.oid and deptype in ('e', 'i', 'a')) limit 1`;

export class NewPostgres {
  /** The user's own address, and the password that the sandboxes' server asks for. */
  private readonly own: Connection | undefined;
  private readonly password: string | undefined;
  private readonly admin: string;
  /** Without a set-up, the sandboxes' database is a copy of the user's. */
  private readonly isCopy: boolean;

  private constructor(
    private readonly options: SandboxOptions,
    url: string | undefined,
    private readonly origin: Origin | undefined,
    private readonly programs: PostgresPrograms,
  ) {
    const { variables } = options.shells.outside;
    const own = url ? connectionOf(url, variables) : undefined;
    this.own = own;
    // Outside a box, any user of the machine can connect.
    this.password = options.snapshot.isSealed
      ? own && (own.password ?? savedPassword(own, variables))
      : randomBytes(12).toString('hex');
    this.admin = origin?.admin ?? 'postgres';
    this.isCopy = !variables.WARDEN_POSTGRES_SETUP?.trim() && origin?.hasDatabase === true;
  }

  /** Reads the user's server and finds the programs. It makes nothing yet. */
  static async plan(options: SandboxOptions): Promise<NewPostgres> {
    const { variables } = options.shells.outside;
    const { notice } = options.shells.options;
    const url = variables.DATABASE_URL && !isEmbedded(variables.DATABASE_URL) ? variables.DATABASE_URL : undefined;
    const found = url ? await readOrigin(url, variables) : { problem: 'DATABASE_URL is not set' };
    const origin = 'problem' in found ? undefined : found;
    const programs = await findPostgres(variables, origin?.major);
    const postgres = new NewPostgres(options, url, origin, programs);
    if (origin && origin.major !== programs.major)
      notice(
        `Sandboxes run PostgreSQL ${programs.major}, and your server runs ${origin.major}, whose programs were not found.`,
      );
    if ('isRefusal' in found && found.isRefusal)
      notice(`Your server refused warden, so in sandboxes the role is a superuser: ${found.problem}.`);
    if (!variables.WARDEN_POSTGRES_SETUP?.trim() && !postgres.isCopy) {
      const why = 'problem' in found ? found.problem : `your server has no database ${postgres.own?.database}`;
      notice(`Each sandbox's database is empty: there is no WARDEN_POSTGRES_SETUP, and nothing to copy (${why}).`);
    }
    return postgres;
  }

  /** All that the empty database is made from, beside the config. */
  get identity(): unknown {
    return [this.programs, this.origin, this.options.snapshot.isSealed && this.password];
  }

  /** Puts the data folder in the snapshot. */
  async makeDataFolder(): Promise<void> {
    const { origin, programs, admin, password } = this;
    const { variables, config, masker } = this.options.shells.outside;
    const { notice } = this.options.shells.options;
    const { contents, isSealed, storage } = this.options.snapshot;
    const chosen = config.postgresSettings.map(configLine);
    const folder = storage.path('postgres');
    const locale = origin?.locale ?? USUAL_LOCALE;
    const substitute = await timed('make an empty data folder', () =>
      makeCluster({ folder, programs, admin, locale, isSealed, variables }),
    );
    if (origin && substitute)
      notice(
        `This machine lacks the locale ${locale.name ?? locale.collate} of your database, so sandboxes have ${substitute}.`,
      );

    const inherited = origin ? await inheritedSettings(origin, { folder, bin: programs.bin, notice }) : [];
    const tls = wantsTls(variables).postgres ? TLS_SETTINGS : [];
    const lines = [...[...DISPOSABLE_SETTINGS, ...inherited, ...tls].map(configLine), ...chosen];
    appendFileSync(join(folder, 'postgresql.conf'), lines.join(''));
    writeFileSync(join(folder, 'pg_hba.conf'), accessRules({ isSealed, asksPasswordOf: password && this.own?.user }));
    if (contents.certificate) {
      writeFileSync(join(folder, 'server.pem'), contents.certificate, { mode: 0o600 });
      chownSync(join(folder, 'server.pem'), statSync(folder).uid, statSync(folder).gid);
    }
    if (password && !isSealed) masker.add(password);
    contents.postgres = { bin: programs.bin, admin, password: isSealed ? '' : (password ?? '') };
    contents.written = { ...contents.written, postgres: [folder] };
  }

  /** Makes the role and the database of `DATABASE_URL` on the running server. */
  async fill(open: OpenSandbox): Promise<void> {
    const { origin, programs, password, own, isCopy } = this;
    const { shells } = this.options;
    const { notice } = shells.options;
    const { user, database } = addressIn(open);
    const to = (name: string): Connection => connectionOf(this.adminUrl(open, name), {});
    const copy = isCopy &&
      own && { bin: programs.bin, from: own, variables: shells.outside.variables, signal: shells.signal };
    if (copy) notice(`Each sandbox's database is a copy of ${database}, since there is no WARDEN_POSTGRES_SETUP.`);
    if (copy) await copyRoles({ ...copy, to: to('template1') });

    await this.asAdmin(open, 'template1', async (server) => {
      const exists = async (query: string, name: string): Promise<boolean> =>
        (await server.query(query, [name])).length > 0;
      const role = identifier(user);
      const name = identifier(database);
      if (!(await exists('select from pg_roles where rolname = $1', user))) await server.query(`create role ${role}`);
      await server.query(`set password_encryption = 'scram-sha-256';
        alter role ${role} login createdb createrole ${origin?.attributes ?? 'superuser'} password ${password ? literal(password) : 'null'}`);
      if (!(await exists('select from pg_database where datname = $1', database)))
        await server.query(`create database ${name}${programs.major >= 15 ? ' strategy file_copy' : ''}`);
      await server.query(`alter database ${name} owner to ${copy && origin ? origin.owner : role}`);
    });
    const slow = `The copy of ${database} is still being made. It waits for any table that another connection has locked.`;
    if (copy) await shells.ifSlow(slow, copyDatabase({ ...copy, to: to(database) }));
    if (!origin) return;

    await this.asAdmin(open, database, async (server) => {
      if (!isCopy) await createExtensions(origin, server, notice);
      // The settings come last, since one of them could make the database read-only.
      for (const statement of settingsAndGrants(origin, identifier(database), isCopy)) await server.query(statement);
    });
  }

  isEmpty(open: OpenSandbox): Promise<boolean> {
    return this.asAdmin(
      open,
      addressIn(open).database,
      async (server) => (await server.query(HAS_OBJECTS)).length === 0,
    );
  }

  /** A value that changes with every transaction that writes. */
  writesSoFar(open: OpenSandbox): Promise<unknown> {
    return this.asAdmin(open, 'template1', (server) =>
      server.query('select txid_snapshot_xmax(txid_current_snapshot())'),
    );
  }

  private adminUrl(open: OpenSandbox, database: string): string {
    const socketFolder = open.environment.enclosure.pathOf(open.sandbox.sites?.get('postgres')?.data ?? '');
    const [user, host, name] = [this.admin, socketFolder, database].map(encodeURIComponent);
    return `postgres://${user}@${host}:${addressIn(open).port}/${name}`;
  }

  private async asAdmin<T>(open: OpenSandbox, database: string, work: (server: Database) => Promise<T>): Promise<T> {
    const server = new Database(this.adminUrl(open, database), {});
    await server.connect();
    return work(server).finally(() => server.close());
  }
}

function addressIn({ environment: { variables } }: OpenSandbox): Connection {
  return connectionOf(variables.DATABASE_URL ?? '', variables);
}
