import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { packet } from '../../src/sandbox/postgres-wire.ts';
import { StatementFilter, safeForm } from '../../src/sandbox/statement-filter.ts';
import { onServer } from '../services/support.ts';
import { query } from '../support/database.ts';
import { startPostgres } from '../support/postgres-server.ts';
import { freePort, untilOutput } from '../support/processes.ts';
import { project, ROOT } from '../support/project.ts';
import { testWith } from '../support/tools.ts';
import { isolated, usesPostgres, withPostgres } from './support.ts';

const NAMES = { own: 'copy', all: ['app', 'copy', 'postgres'] };

withPostgres("however a client finds the database, the user's own stays as it was", async () => {
  const home = await isolated(
    {},
    { config: 'WARDEN_POSTGRES_SETUP="source .env; psql \\$DATABASE_URL -c \'create table rows (text text)\'"' },
  );
  const [{ name }, port] = [home, inject('postgresPort')];
  const ways = fc.tuple(
    fc.constantFrom('127.0.0.1', 'localhost', '/tmp', '/var/run/postgresql'),
    fc.constantFrom(name, 'postgres', 'template1', '$(warden_psql_one "select current_database()")'),
    fc.constantFrom(
      (host, db, sql) => `psql -h ${host} -p ${port} -U ${name} -d "${db}" -c "${sql}"`,
      (host, db, sql) =>
        `env -i PGHOST=${host} PGPORT=${port} PGUSER=${name} PGDATABASE="${db}" "$(command -v psql)" -c "${sql}"`,
      (host, db, sql) => `psql "postgresql://${name}@/${db}?host=${host}&port=${port}" -c "${sql}"`,
      (host, db, sql) => `node client.cjs ${host} "${db}" "${sql}"`,
      (_, __, sql) => `(source .env; psql "$DATABASE_URL" -c "${sql}")`,
    ),
  );
  const inserts = fc.sample(ways, 24).map(([host, db, client]) => client(host, db, "insert into rows values ('plan')"));
  const busy = new pg.Client(home.url);
  await busy.connect();
  onTestFinished(() => busy.end());
  home.write({
    '../.env': `DATABASE_URL=${home.url}`,
    '../client.cjs': `const [host, database, sql] = process.argv.slice(2);
const client = new (require(${JSON.stringify(join(ROOT, 'node_modules/pg'))}).Client)({ host, database, port: ${port}, user: '${name}' });
client.connect().then(() => client.query(sql)).then(() => client.end());`,
    'plans/a.md': usesPostgres(`set -e\n${inserts.join('\n')}\nwarden_pass "$(warden_psql_count rows) rows"
refused() { if out=$("\${@:2}" 2>&1) || [[ $out != *"$1"* ]]; then warden_fail "$*" "$out"; fi; }
refused WARDEN_SHARED dropdb --force ${name}
refused 'already exists' createdb ${name}
refused WARDEN_SHARED createdb another
refused WARDEN_SHARED psql -d template0 -c 'select 1'
refused WARDEN_SHARED psql -c 'alter database ${name} set work_mem = 1000'
psql -c "select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}'"
seq 100000 | psql -c 'copy rows from stdin'; warden_pass "$(warden_psql_count rows) rows"
refused 'canceling statement' timeout -s INT 1 psql -c 'select pg_sleep(100)'`),
  });
  const { stdout } = await home.warden('run');
  expect(home.results(), stdout).toEqual(['pass 24 rows', 'pass 100024 rows']);
  expect([(await busy.query('table rows')).rows, await home.sandboxes()]).toEqual([[{ text: 'own' }], []]);
});

test.each([
  ['/* a /* b */ ; */ DROP\n DATABASE IF EXISTS "app"', true],
  ["select '--'; create database x", true],
  ['alter role bob in database app set a = 1', true],
  ['revoke connect on database app from public', true],
  ['alter database copy rename to x', true],
  ["do $$ begin execute 'alter database app set a = 1'; end $$", true],
  ["do $$ begin execute format('alter database %I set a = 1', current_database()); end $$", false],
  ['alter database copy set a = 1', false],
  [
    "insert into t values ('; drop database app', E'\\'; drop database app', $x$; drop database app$x$) -- ; drop database app",
    false,
  ],
  ['create table database (a int)', false],
  ["update pg_catalog.pg_database set datallowconn = false where datname = 'app'", true],
  ['do $$ begin perform pg_terminate_backend(pid) from pg_stat_activity; end $$', true],
  ['with a as (select pid from pg_stat_activity) select pg_terminate_backend(pid) from a', true],
  ['do $$ begin grant connect on database other to bob; end $$', true],
  ["do $$ begin raise notice 'not found in database table'; end $$", false],
  ["insert into notes values ('update pg_database')", false],
])('%j is refused: %s', (sql, isRefused) => expect(safeForm(sql, NAMES) !== sql).toBe(isRefused));

test('the filter gives the same bytes however they are cut', () => {
  const messages = (sql) =>
    Buffer.concat([
      packet('d', 'Q'.repeat(40)),
      packet('P', 'name\0', sql, '\0\0\0'),
      packet('S'),
      packet('Q', sql, '\0'),
    ]);
  const bytes = messages('drop database app');
  fc.assert(
    fc.property(fc.array(fc.nat(bytes.length)), (cuts) => {
      const filter = new StatementFilter(NAMES);
      const ends = [0, ...cuts.sort((a, b) => a - b), bytes.length];
      for (let at = 1; at < ends.length; at++) filter.write(bytes.subarray(ends[at - 1], ends[at]));
      expect(filter.read()).toEqual(messages(safeForm('drop database app', NAMES)));
    }),
  );
});

testWith(
  'bwrap',
  'postgres',
  'psql',
  'openssl',
)('passwords work on a server that needs TLS, and a wrong one is refused', async () => {
  const folder = mkdtempSync('/tmp/warden-tls-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const request =
    'req -x509 -nodes -newkey rsa:2048 -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key -out crt';
  execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });
  const files = {
    'server.key': readFileSync(`${folder}/key`),
    'server.crt': readFileSync(`${folder}/crt`),
    'pg_hba.conf': 'host all postgres all trust\nhostssl all all all scram-sha-256\n',
  };
  const { port, stop } = await startPostgres({ settings: ['ssl=on'], files });
  onTestFinished(stop);
  const admin = `postgres://postgres@127.0.0.1:${port}/postgres`;
  await query(admin, "create role ann login createdb password 'right-word'");
  await query(admin, "create database app owner ann encoding 'LATIN1' template template0");
  const url = `postgresql+asyncpg://ann:right-word@localhost:${port}/app`;
  const code = `warden_pass "$(warden_psql_one 'show server_encoding')"
PGSSLMODE=disable psql -c 'select 1' && warden_pass plain
PGPASSWORD=wrong psql -c 'select 1' || warden_pass refused`;
  const home = project(
    { 'plans/a.md': usesPostgres(code), '../root.crt': files['server.crt'] },
    { WARDEN_POSTGRES_SETUP: 'true' },
  );
  const run = (query) => home.warden('run --isolate', { env: { DATABASE_URL: `${url}?${query}` } });
  const { output } = await run(`sslmode=verify-full&sslrootcert=${home.root}/root.crt`);
  expect(home.results(), output).toEqual(['pass LATIN1', 'pass plain', 'pass refused']);
  expect((await run('require_auth=md5')).stderr).toContain("forbids the server's way");
  expect((await run('channel_binding=require')).stderr).toContain('channel_binding=require forbids');
});

withPostgres('channel_binding=require is enforced on a server that does not offer it', async () => {
  const home = await isolated({ 'plans/a.md': usesPostgres('warden_pass a') });
  const { status, stderr } = await home.warden('run', { env: { DATABASE_URL: `${home.url}?channel_binding=require` } });
  expect([status, stderr]).toEqual([2, expect.stringContaining('does not offer it')]);
});

testWith(
  'bwrap',
  'postgres',
  'pgbouncer',
)('a pooler in transaction mode is refused before any plan', async () => {
  const [home, port] = [await isolated({ 'plans/a.md': usesPostgres('warden_pass a') }), await freePort()];
  home.write({
    '../users': `"${home.name}" ""`,
    '../pool.ini': `[databases]\n* = host=127.0.0.1 port=${inject('postgresPort')}\n[pgbouncer]
listen_addr=127.0.0.1\nlisten_port=${port}\nunix_socket_dir=\nauth_type=trust\nauth_file=users\npool_mode=transaction\n`,
  });
  chmodSync(home.scratch, 0o755);
  const pooler = spawn('pgbouncer', [...(process.getuid() === 0 ? ['-u', 'nobody'] : []), 'pool.ini'], {
    cwd: home.root,
  });
  onTestFinished(async () => void (pooler.kill('SIGKILL') && (await once(pooler, 'exit'))));
  await untilOutput(pooler.stderr, /process up/);
  const { status, stderr } = await home.warden('run', { env: { DATABASE_URL: home.url.replace(/:\d+/, `:${port}`) } });
  expect([status, stderr, home.results()]).toEqual([2, expect.stringContaining('PgBouncer'), []]);
});

withPostgres('the address in a file of ENV_FILES is used', async () => {
  const home = await isolated(
    { 'plans/a.md': usesPostgres('warden_pass "$(warden_psql_count rows)"') },
    { config: 'unset DATABASE_URL; ENV_FILES=(.env)' },
  );
  await home.write({ '../.env': `DATABASE_URL=${home.url}\r\n` }).warden('run');
  expect([home.results(), await onServer(`select from pg_database where datname = '${home.name}'`)]).toEqual([
    ['pass 1'],
    [{}],
  ]);
});
