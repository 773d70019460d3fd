// The snapshot's PostgreSQL: first a data folder, and once a server runs on that, the role and the database.

import { randomBytes } from 'node:crypto';
import { appendFileSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { Database } from '../../../base/postgres/connect.ts';
import type { Connection } from '../../../base/postgres/connection.ts';
import { isEmbedded } from '../../../base/postgres/embedded.ts';
import { savedPassword } from '../../../base/postgres/libpq-files.ts';
import { connectionOf } from '../../../base/postgres/url.ts';
import { timed } from '../../../base/teardown.ts';
import type { NewStore, SavedStore, StoreRequest, StoreSite } from '../interface/store.ts';
import { makeCluster, USUAL_LOCALE } from './cluster.ts';
import { accessRules, configLine, DISPOSABLE_SETTINGS, TLS_SETTINGS } from './config.ts';
import { copyDatabase, copyRoles } from './dump.ts';
import { createExtensions, inheritedSettings, settingsAndGrants } from './likeness.ts';
import type { Origin } from './origin.ts';
import { readOrigin } from './origin.ts';
import type { PostgresPrograms } from './programs.ts';
import { findPostgres } from './programs.ts';
import { wantsTls } from './protocol.ts';

const { escapeIdentifier: identifier, escapeLiteral: literal } = pg;

const HAS_OBJECTS = `
  select from (select oid from pg_class union all select oid from pg_proc) o
  where oid >= 16384 and not exists (select from pg_depend where objid = o.oid and deptype in ('e', 'i', 'a')) limit 1`;

export class NewPostgres implements NewStore {
  readonly saved: SavedStore;
  /** The connection to the user's own server. */
  private readonly own: Connection | undefined;
  /** The password that the sandboxes' server asks for. */
  private readonly password: string | undefined;
  private readonly admin: string;
  /** Without a set-up, the sandboxes' database is a copy of the user's. */
  private readonly isCopy: boolean;

  private constructor(
    private readonly request: StoreRequest,
    url: string | undefined,
    private readonly origin: Origin | undefined,
    private readonly programs: PostgresPrograms,
  ) {
    const { variables } = request.environment;
    const own = url ? connectionOf(url, variables) : undefined;
    this.own = own;
    // Outside a box, any user of the machine can connect.
    this.password = request.isSealed
      ? own && (own.password ?? savedPassword(own, variables))
      : randomBytes(12).toString('hex');
    this.saved = { program: join(programs.bin, 'postgres'), password: request.isSealed ? undefined : this.password };
    this.admin = origin?.admin ?? 'postgres';
    this.isCopy = !variables.WARDEN_POSTGRES_SETUP?.trim() && origin?.hasDatabase === true;
  }

  /** Reads the user's server and finds the programs. It makes nothing yet. */
  static async plan(request: StoreRequest): Promise<NewPostgres> {
    const { environment, notice } = request;
    const { variables } = environment;
    const url = variables.DATABASE_URL && !isEmbedded(variables.DATABASE_URL) ? variables.DATABASE_URL : undefined;
    const found = url ? await readOrigin(url, variables) : { problem: 'DATABASE_URL is not set' };
    const origin = 'problem' in found ? undefined : found;
    const programs = await findPostgres(variables, origin?.major);
    const postgres = new NewPostgres(request, url, origin, programs);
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

  get identity(): unknown {
    return [this.programs, this.origin, this.request.isSealed && this.password];
  }

  async makeDataFolder(): Promise<string> {
    const { origin, programs, admin, password } = this;
    const { environment, notice, certificate, isSealed, storage } = this.request;
    const { variables, config, masker } = environment;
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
    const tls = this.own && wantsTls(variables.DATABASE_URL as string, variables) ? TLS_SETTINGS : [];
    const lines = [...[...DISPOSABLE_SETTINGS, ...inherited, ...tls].map(configLine), ...chosen];
    appendFileSync(join(folder, 'postgresql.conf'), lines.join(''));
    writeFileSync(join(folder, 'pg_hba.conf'), accessRules({ isSealed, asksPasswordOf: password && this.own?.user }));
    if (certificate) {
      writeFileSync(join(folder, 'server.pem'), certificate, { mode: 0o600 });
      chownSync(join(folder, 'server.pem'), statSync(folder).uid, statSync(folder).gid);
    }
    if (password && !isSealed) masker.add(password);
    return folder;
  }

  /** Makes the role and the database of `DATABASE_URL` on the running server. */
  async fill(site: StoreSite): Promise<void> {
    const { origin, programs, password, own, isCopy } = this;
    const { environment, notice, signal, ifSlow } = this.request;
    const { user, database } = addressIn(site);
    const to = (name: string): Connection => connectionOf(this.adminUrl(site, name), {});
    const copy = isCopy && own && { bin: programs.bin, from: own, variables: environment.variables, signal };
    if (copy) notice(`Each sandbox's database is a copy of ${database}, since there is no WARDEN_POSTGRES_SETUP.`);
    if (copy) await copyRoles({ ...copy, to: to('template1') });

    await this.asAdmin(site, 'template1', async (server) => {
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
    if (copy) await ifSlow(slow, copyDatabase({ ...copy, to: to(database) }));
    if (!origin) return;

    await this.asAdmin(site, database, async (server) => {
      if (!isCopy) await createExtensions(origin, server, notice);
      // The settings come last, since one of them could make the database read-only.
      for (const statement of settingsAndGrants(origin, identifier(database), isCopy)) await server.query(statement);
    });
  }

  isEmpty(site: StoreSite): Promise<boolean> {
    return this.asAdmin(
      site,
      addressIn(site).database,
      async (server) => (await server.query(HAS_OBJECTS)).length === 0,
    );
  }

  /** A value that changes with every transaction that writes. */
  writesSoFar(site: StoreSite): Promise<unknown> {
    return this.asAdmin(site, 'template1', (server) =>
      server.query('select txid_snapshot_xmax(txid_current_snapshot())'),
    );
  }

  private adminUrl(site: StoreSite, database: string): string {
    const socketFolder = site.machine.pathOf(site.data);
    const [user, host, name] = [this.admin, socketFolder, database].map(encodeURIComponent);
    return `postgres://${user}@${host}:${addressIn(site).port}/${name}`;
  }

  private async asAdmin<T>(site: StoreSite, database: string, work: (server: Database) => Promise<T>): Promise<T> {
    const server = new Database(this.adminUrl(site, database), {});
    await server.connect();
    return work(server).finally(() => server.close());
  }
}

function addressIn({ url, variables }: StoreSite): Connection {
  return connectionOf(url, variables);
}
