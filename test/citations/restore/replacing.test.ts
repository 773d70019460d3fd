import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { database, query } from '../../support/database.ts';
import { startPostgres } from '../../support/postgres-server.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const test = testWith('postgres', 'pg_dump', 'pg_restore');
const EVERY_KIND = readFileSync(new URL('every-kind.sql', import.meta.url), 'utf8');
const SMALL = 'create table t (id int primary key);\n';
const RESTORE = 'db restore --destructive seed';

const homeFor = (url, dump, env) => project({ 'plans/.keep': '', '../seed': dump }, { DATABASE_URL: url, ...env });
const restore = (url, dump, env) => homeFor(url, dump, env).warden(RESTORE);
const dumpOf = (url, ...flags) => execFileSync('pg_dump', [...flags, url]);
/** Returns all that a database holds, as text to compare. */
const pictureOf = (url, ...flags) => String(dumpOf(url, ...flags)).replace(/^\\(un)?restrict.*/gm, '');
const passed = { status: 0, stdout: expect.stringContaining('1 passed') };
const failed = (text) => ({ status: 1, stdout: expect.stringContaining(text) });

for (const flags of [
  '--format=plain',
  '--clean --inserts',
  '--clean --if-exists --quote-all-identifiers --disable-dollar-quoting',
  '--column-inserts --rows-per-insert=5 --use-set-session-authorization',
  '--format=custom',
  '--format=tar',
]) {
  test(`a dump of every kind of object, made with ${flags}, restores twice and over its source`, async () => {
    const [source, target] = await Promise.all([database(EVERY_KIND), database('', '_dev')]);
    const withoutMarker = (url) =>
      pictureOf(url, '--no-acl')
        .replace(/^.*warden_restored.*$|^--.*/gm, '')
        .replace(/\n+/g, '\n');
    const dump = dumpOf(source.url, ...flags.split(' '));
    const expected = withoutMarker(source.url);
    for (const { url } of [target, target, source]) {
      expect(await restore(url, dump)).toMatchObject(passed);
      expect(withoutMarker(url)).toBe(expected);
    }
  });
}

const INSIDE = `${SMALL} create type mood as enum ('ok'); create collation bytewise (locale = 'C');
  create function f() returns int immutable return 1; create schema audit; create table audit.log (v int);
  create function fired() returns trigger language plpgsql as 'begin end';`;

for (const [sql, name, dump = INSIDE.split('create schema')[0]] of [
  ['alter table audit.log add m mood', 'table column audit.log.m'],
  ['alter table audit.log add m mood[], add r t', 'audit.log.r'],
  ['alter table audit.log add c text collate bytewise', 'audit.log.c'],
  ['alter table audit.log add g int generated always as (f()) stored', 'audit.log.g'],
  ['create view audit.v as table t', 'view audit.v'],
  ['create materialized view audit.v as table t', 'materialized view audit.v'],
  ['alter table audit.log add foreign key (v) references t', 'log_v_fkey on audit.log'],
  ['alter table audit.log add check (v > f())', 'log_v_check on audit.log'],
  ['alter table audit.log alter v set default f()', 'default value for audit.log.v'],
  ['create index i on audit.log ((v + f()))', 'index audit.i'],
  ['create trigger g after insert on audit.log execute function fired()', 'trigger g on audit.log'],
  ['create policy p on audit.log using (v = f())', 'policy p on audit.log'],
  ['create rule r as on insert to audit.log do delete from t', 'rule r on audit.log'],
  ['create function audit.g() returns int return f()', 'function audit.g()'],
  ['create domain audit.d as mood', 'type audit.d'],
  ['create type audit.c as (m mood)', 'audit.c.m'],
  ['create table audit.child () inherits (t)', 'table audit.child'],
  ['create table p (v int) partition by list (v); create table audit.part partition of p default', 'audit.part'],
  ['create table audit.p (v int) partition by list (v); create table part partition of audit.p default', 'of audit.p'],
  ['create publication p for table t', 'public.t in publication p'],
  ['create publication p for table audit.log', 'audit.log in publication p', `${SMALL}create publication p;`],
  ['create cast (mood as text) with inout', 'cast (public.mood AS pg_catalog.text)'],
  [
    "create function e() returns event_trigger language plpgsql as 'begin end'; create event trigger e on sql_drop execute function e()",
    'event trigger e',
  ],
  [
    'create foreign data wrapper w; create server s foreign data wrapper w; create foreign table audit.f () server s',
    'foreign table audit.f',
    `${SMALL}create foreign data wrapper w; create server s foreign data wrapper w;`,
  ],
  [
    "create table audit.files as select lo_from_bytea(70001, 'kept') as file",
    'large object 70001 of audit.files.file',
    `${SMALL}SELECT pg_catalog.lo_create('70001');`,
  ],
  [
    'create extension citext; alter table audit.log add c citext',
    'audit.log.c',
    `${SMALL}create schema x; create extension citext schema x;`,
  ],
  ['create extension citext schema audit', 'installed in audit', `${SMALL}create extension citext schema public;`],
  ['', 'audit.log', `${SMALL}copy audit.log from stdin;\n1\n\\.\n`],
  ['', 'audit.log', `${SMALL}truncate audit.log;`],
  ['', 'audit, through', `${SMALL}set search_path = audit, pg_catalog; truncate log;`],
  ['create sequence audit.s', 'audit.s', `${SMALL}select setval('audit.s', 1);`],
  [
    "create domain audit.ref as oid; create table audit.files as select array[lo_from_bytea(70001, 'kept')::audit.ref] as files",
    'large object 70001 of audit.files.files',
    `${SMALL}SELECT pg_catalog.lo_create('70001');`,
  ],
  ['', 'audit.more', `${SMALL}create table audit.more ();`],
  ['', 'table audit.log', `${SMALL}drop schema audit, public cascade;`],
  ['', 'of the whole server', `${SMALL}create role someone;`],
]) {
  test(`a restore that would change ${name} is refused (${sql || dump.split('\n')[1]})`, async () => {
    const { url } = await database(`${INSIDE} insert into audit.log values (null); ${sql}`);
    const before = pictureOf(url);
    expect(await restore(url, dump)).toMatchObject(failed(name));
    expect(pictureOf(url)).toBe(before);
  });
}

test('what is outside and needs nothing that goes is left alone', async () => {
  const { url, query } = await database(`create extension citext; create schema audit;
    create table audit.log (id int primary key, who citext, file oid); create table audit.ddl (tag text);
    insert into audit.log values (1, 'A', lo_from_bytea(0, 'kept')); create publication p for tables in schema public;
    create function audit.e() returns event_trigger language plpgsql as 'begin insert into audit.ddl values (tg_tag); end';
    create event trigger e on ddl_command_end execute function audit.e()`);
  const dump = 'create table t (name citext, log int references audit.log); select lo_create(70001);';
  for (const more of ['', 'create extension citext;']) expect(await restore(url, more + dump)).toMatchObject(passed);
  expect(
    await query(
      "select who = 'a' as who, encode(lo_get(file), 'escape') as file, tablename from audit.log, pg_publication_tables",
    ),
  ).toEqual([{ who: true, file: 'kept', tablename: 't' }]);
});

test('a schema keeps its owner, grants and default privileges, and a plain role can restore', async () => {
  const db = await database('create extension citext; create extension pageinspect; create schema extra');
  const owner = `${db.name}_owner`;
  const app = `${db.name}_app`;
  const dump = dumpOf(
    (
      await database(
        `create extension citext; create extension pageinspect; create schema extra; create table t (v citext)`,
      )
    ).url,
    '--clean',
  );
  await db.query(`create user ${owner}; create user ${app}; alter schema public owner to ${owner};
    grant create, usage on schema public, extra to ${app}; revoke usage on schema public from public;
    alter default privileges for role ${app} in schema public grant select on tables to ${owner}`);
  const rights = () =>
    db.query(`select nspname, nspowner, nspacl, defaclacl from pg_namespace n left join pg_default_acl on defaclnamespace = n.oid
      where nspname in ('public', 'extra') order by 1`);
  const before = await rights();
  const asApp = db.url.replace('postgres@', `${app}@`);
  for (const url of [asApp, asApp, db.url]) {
    expect(await restore(url, dump)).toMatchObject(passed);
    expect(await rights()).toEqual(before);
  }
});

test('a missing extension is named, whether or not the dump creates it', async () => {
  const { url } = await database();
  expect(await restore(url, `create extension if not exists "no-such";${SMALL}`)).toMatchObject(
    failed('the dump needs the extension no-such,'),
  );
  expect(await restore(url, 'create table t (v public.vector(3));')).toMatchObject(failed('vector (pgvector)'));
});

test("a dump's subscription is left out", async () => {
  const { url, query } = await database();
  const dump = `${SMALL}create subscription s connection 'dbname=x' publication p with (connect = false);`;
  expect(await restore(url, dump)).toMatchObject(passed);
  expect(await query('table pg_subscription')).toEqual([]);
});

test('a copy with the same name and oid on another server is not taken for a restored database', async () => {
  const servers = await Promise.all([startPostgres(), startPostgres()]);
  for (const { stop } of servers) onTestFinished(stop);
  const [first, second] = servers.map(({ port }) => `postgres://postgres@127.0.0.1:${port}/postgres`);
  expect(await restore(first, SMALL)).toMatchObject(passed);
  const copy = pictureOf(first, '--inserts');
  await query(second, `${copy} insert into public.t values (7)`);
  expect(await restore(second, SMALL)).toMatchObject(failed('refusing to wipe'));
  expect(await query(second, 'table t')).toEqual([{ id: 7 }]);
  // The marker in the dump does not replace the database's own.
  for (const env of [{ WARDEN_ALLOW_WIPE: 'postgres' }, {}])
    expect(await restore(second, copy, env)).toMatchObject(passed);
});

test('a restore says whose lock it waits for, and gives up or goes on', async () => {
  const { url } = await database(`${SMALL} create schema audit; create table audit.log (id int primary key)`);
  const holder = new pg.Client({ connectionString: url, application_name: 'dev-server' });
  await holder.connect();
  onTestFinished(() => holder.end());
  const whose = `for a lock held by process ${holder.processID} (user postgres, dev-server`;
  const dump = 'SET lock_timeout = 0; create table u (log int references audit.log);';

  await holder.query('begin; delete from audit.log');
  expect(await restore(url, dump, { WARDEN_LOCK_TIMEOUT: '3' })).toMatchObject(
    failed(`gave up after waiting 3s ${whose}`),
  );

  await holder.query('rollback; begin; table t');
  const waiting = homeFor(url, dump).start(RESTORE);
  await waiting.until(/Waiting up to 30s for a lock held by process/);
  await holder.query('rollback');
  expect(await waiting.done).toMatchObject(passed);
});

test('what is committed outside while a restore waits for a lock is not lost', async () => {
  const { url } = await database(INSIDE);
  const holder = new pg.Client(url);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('begin; table t');
  const waiting = homeFor(url, SMALL).start(RESTORE);
  await waiting.until(/Waiting up to/);
  await holder.query('alter table audit.log add m mood; commit');
  expect(await waiting.done).toMatchObject(failed('audit.log.m'));
});

test('a dump with more tables than the server can lock names the setting', async () => {
  const { port, stop } = await startPostgres({ settings: ['max_locks_per_transaction=10', 'max_connections=10'] });
  onTestFinished(stop);
  const dump = Array.from({ length: 5000 }, (_, n) => `create table t${n} (id serial primary key);`).join('\n');
  expect(await restore(`postgres://postgres@127.0.0.1:${port}/postgres`, dump)).toMatchObject(
    failed('max_locks_per_transaction'),
  );
});
