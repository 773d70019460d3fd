import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Database } from '../../src/base/postgres/connect.ts';
import { corpusSql } from '../support/corpus.ts';
import { database } from '../support/database.ts';
import { startPostgres } from '../support/postgres-server.ts';
import { project } from '../support/project.ts';
import { testWith } from '../support/tools.ts';
import { eitherWay, expectCases } from './support.ts';

const withPostgres = testWith('postgres');
const withClient = testWith('postgres', 'pg_dump', 'pg_restore');
const SMALL = "create table t (v text); insert into t values ('é');\n";
const RESTORE = 'db restore --destructive seed';

const homeFor = (url, dump = SMALL) => project({ 'plans/.keep': '', '../seed': dump }, { DATABASE_URL: url });
const restore = (url, dump, env) => homeFor(url, dump).warden(RESTORE, { env });
const passed = { status: 0, stdout: expect.stringContaining('1 passed') };
const failed = (text) => ({ status: 1, stdout: expect.stringContaining(text) });

eitherWay(({ test, make, isSealed }) => {
  test("a plan restores a folder through a driver's URL, whose unused parameters are ignored", async () => {
    const [source, target] = await Promise.all([database(SMALL), database()]);
    const url = `${target.url.replace('postgres:', 'postgresql+asyncpg:')}?schema=app&target_session_attrs=standby`;
    const home = make({}, { DATABASE_URL: url });
    execFileSync('pg_dump', ['--format=directory', '--file', home.path('../seed'), source.url]);
    const code = `source "$WARDEN_LIB/db.sh"; warden ${RESTORE}; warden_sql_eq a é 'table public.t'`;
    const cases = { restored: [code, 'pass the seed dump is restored', 'pass a'] };
    await expectCases(home, cases, { labels: ['destructive', ['needs-postgres']], flags: '--destructive' });
    expect(await target.query("select from pg_tables where tablename = 't'")).toHaveLength(isSealed ? 0 : 1);
  }, ['postgres', 'pg_dump', 'pg_restore']);
});

withClient('plain SQL needs no client, and an archive names the one that it needs', async () => {
  const { url } = await database();
  const env = { PATH: project().root };
  expect(await restore(url, SMALL, env)).toMatchObject(passed);
  const archive = execFileSync('pg_dump', ['--format=custom', url]);
  expect(await restore(url, archive, env)).toMatchObject(failed('needs pg_restore on PATH'));
});

withPostgres('a dump that is not UTF-8 is refused', async () => {
  expect(await restore((await database()).url, Buffer.from(SMALL, 'latin1'))).toMatchObject(failed('is not UTF-8'));
});

withPostgres("the dump's own owners and grants are left out", async () => {
  const db = await database();
  const role = `${db.name}_role`;
  await db.query(`create role ${role}`);
  const dump = `create schema extra authorization ${role}; ${SMALL}
    alter table t owner to ${role}; grant select on t to public;
    alter default privileges grant select on tables to ${role};
    set session authorization ${role}; create table extra.u ();`;
  expect(await restore(db.url, dump)).toMatchObject(passed);
  expect(
    await db.query(`select relowner::regrole::text as owner, relacl as grants from pg_class where relname in ('t', 'u')
      union select nspowner::regrole::text, nspacl from pg_namespace where nspname = 'extra'
      union select 'default', defaclacl from pg_default_acl`),
  ).toEqual([{ owner: 'postgres', grants: null }]);
});

withPostgres('what the dump lacks goes from its schemas, and stays outside any schema', async () => {
  const db = await database(`create table old (); create schema extra; create table extra.old ();
    create cast (point as uuid) with inout; create cast (line as uuid) with inout`);
  const dump = `${SMALL}create schema extra; create cast (line as uuid) with inout as assignment;`;
  expect(await restore(db.url, dump)).toMatchObject(passed);
  expect(await db.query("select from pg_class where relname = 'old'")).toEqual([]);
  expect(
    await db.query(`select castsource::regtype::text as type, castcontext as use from pg_cast
      where casttarget = 'uuid'::regtype and oid >= 16384 order by 1`),
  ).toEqual([
    { type: 'line', use: 'a' },
    { type: 'point', use: 'e' },
  ]);
});

withPostgres(
  'the mark is an empty schema, which is void in a copy and protects the database once dropped',
  async () => {
    const [db, other] = await Promise.all([database('', '_dev'), database()]);
    for (const _ of ['empty', 'marked']) expect(await restore(db.url)).toMatchObject(passed);
    await other.query(`create database ${db.name}_copy template ${db.name}`);
    expect(await restore(`${db.url}_copy`)).toMatchObject(failed('refusing to wipe'));
    // Without `cascade`, only an empty schema can be dropped.
    await db.query('drop schema warden_restored');
    expect(await restore(db.url)).toMatchObject(failed('refusing to wipe'));
  },
);

testWith('postgres', 'openssl')('verify-full with no root certificate trusts whom Node trusts', async () => {
  const home = project({ 'plans/.keep': '', '../seed': SMALL });
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.crt';
  execFileSync('openssl', request.split(' '), { cwd: home.root, stdio: 'ignore' });
  const files = Object.fromEntries(['server.key', 'server.crt'].map((name) => [name, home.read(`../${name}`)]));
  const { port, stop } = await startPostgres({ settings: ['ssl=on'], files });
  onTestFinished(stop);
  const at = (host, env) =>
    home.warden(RESTORE, {
      env: { DATABASE_URL: `postgres://postgres@${host}:${port}/postgres?sslmode=verify-full`, ...env },
    });
  // No public authority signs for a test, so Node is given another list of them.
  const trusting = { NODE_OPTIONS: '--use-openssl-ca', SSL_CERT_FILE: home.path('../server.crt') };
  expect(await at('localhost')).toMatchObject(failed('self-signed certificate'));
  expect(await at('localhost', trusting)).toMatchObject(passed);
  expect(await at('127.0.0.1', trusting)).toMatchObject(failed('does not match'));
});

/** This server takes connections and never answers. */
async function silentServer() {
  const server = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { server, url: `postgres://u@127.0.0.1:${server.address().port}/d` };
}

test('a restore gives up on a server that never answers', async () => {
  expect(await restore(`${(await silentServer()).url}?connect_timeout=1`)).toMatchObject(failed('timeout expired'));
});

// This test connects from its own process, since only there can it turn the clock by hand.
test.each([
  [10, '', {}],
  [25, '?connect_timeout=25', { PGCONNECT_TIMEOUT: '3' }],
  [3, '', { PGCONNECT_TIMEOUT: '3' }],
])('connecting may take %i seconds with %j and %j', async (seconds, end, variables) => {
  const { server, url } = await silentServer();
  const HOME = project().scratch;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const outcome = new Database(url + end, { HOME, ...variables }).connect().catch(({ message }) => message);
  await once(server, 'connection');
  vi.advanceTimersByTime(seconds * 1000 - 1);
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(1);
  expect([vi.getTimerCount(), await outcome]).toEqual([0, expect.stringContaining('timeout expired')]);
});

test('WARDEN_EMBEDDED_DB keeps a corpus in a new folder of any home, and takes no COPY', async () => {
  const home = project(
    { 'plans/.keep': '', '../seed': corpusSql(), '../copied': 'create table t (v int);\ncopy t from stdin;\n1\n\\.\n' },
    { WARDEN_EMBEDDED_DB: 'data/db', WARDEN_NLI_MODEL: 'lexical' },
  );
  expect(await home.warden(RESTORE)).toMatchObject(passed);
  expect(await home.warden('db restore --destructive copied')).toMatchObject(failed('pg_dump --inserts'));
  expect((await home.warden('citations measure --json')).json()).toMatchObject({ recall: 0.6667 });
});

test('a folder of other files is not made the embedded database', async () => {
  const home = project({ 'plans/.keep': '', '../seed': SMALL, '../data/mine': '' }, { WARDEN_EMBEDDED_DB: 'data' });
  const { status, output } = await home.warden(RESTORE);
  expect([status, output, home.list('../data')]).toEqual([2, expect.stringContaining('WARDEN_EMBEDDED_DB'), ['mine']]);
});

withPostgres('DATABASE_URL wins over WARDEN_EMBEDDED_DB', async () => {
  const db = await database();
  const home = homeFor(db.url);
  await home.warden(RESTORE, { env: { WARDEN_EMBEDDED_DB: 'db' } });
  expect([await db.query('table t'), home.exists('../db')]).toEqual([[{ v: 'é' }], false]);
});
