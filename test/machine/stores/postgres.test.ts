import { readdirSync } from 'node:fs';
import pg from 'pg';
import { expect, inject, onTestFinished } from 'vitest';
import { query } from '../../support/database.ts';
import { plan } from '../../support/files.ts';
import { freePort } from '../../support/processes.ts';
import { ROOT } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';
import {
  elsewhere,
  forEachUser,
  isolated,
  numbered,
  openKept,
  processesIn,
  sealed,
  usesPostgres,
  withPostgres,
} from '../sandbox/support.ts';
import { onServer } from '../services/support.ts';

const SET_UP = `WARDEN_POSTGRES_SETUP='psql -qc "create table notes (n int)"'`;
const failures = (home) =>
  home.asserts().flatMap(({ status, name, detail }) => (status === 'fail' ? `${name}: ${detail}` : []));

forEachUser((make) => {
  withPostgres('each sandbox has a server of its own, with the names and the password of the address', async () => {
    const port = await freePort();
    const code = `warden_sql_eq names "shop|shop_dev|UTF8|on|7|0" "select user, current_database(), current_setting('server_encoding'), current_setting('is_superuser'), current_setting('max_prepared_transactions'), count(*) from notes"
warden_check changes psql -v ON_ERROR_STOP=1 -c 'insert into notes values (1)' -c 'create database other' -c 'create role reader' -c "alter system set work_mem = '77MB'"
warden_check socket psql -h /run/postgresql -c select
PGPASSWORD=wrong psql -c select || warden_pass password
warden_service restart postgres; warden_sql_eq restarted '77MB|1' "select current_setting('work_mem'), count(*) from notes"`;
    const home = make(
      `${SET_UP}; WARDEN_POSTGRES_SETTINGS=(max_prepared_transactions=7)`,
      numbered(2, usesPostgres(code)),
      {
        DATABASE_URL: `postgres://shop:open%20sesame@db.test:${port}/shop_dev`,
        PGCONNECT_TIMEOUT: '2',
        // A name is not looked up where its address is given.
        PGHOSTADDR: '127.0.0.1',
      },
    );
    const { output } = await home.warden('run --jobs 2');
    expect([failures(home), home.results().length], output).toEqual([[], 10]);
  });

  withPostgres("without a set-up it is a copy of the user's database, which stays as it was", async () => {
    const code = `warden_sql_eq copied 'own|off|public, "Odd, name"|t|t' "select text, current_setting('is_superuser'), current_setting('search_path'),
  has_table_privilege(user || '_reader', 'rows', 'select'), has_database_privilege(user || '_reader', current_database(), 'create') from rows"
warden_check wiped psql -v ON_ERROR_STOP=1 -c 'drop schema public cascade' -c 'create database other' -c "alter role $PGUSER set work_mem = '9MB'"`;
    const home = await isolated(numbered(2, usesPostgres(code, 'destructive')), { make });
    await onServer(`create role ${home.name}_reader; grant create on database ${home.name} to ${home.name}_reader`);
    await query(
      home.url,
      `alter database ${home.name} set search_path = public, "Odd, name"; grant select on rows to ${home.name}_reader`,
    );
    const busy = new pg.Client(home.url);
    await busy.connect();
    onTestFinished(() => busy.end());
    const { output } = await home.warden('run --destructive');
    expect([failures(home), home.results().length], output).toEqual([[], 4]);
    expect([await home.ownRows(), await query(home.url, 'show work_mem')]).toEqual([
      [{ text: 'own' }],
      [{ work_mem: '4MB' }],
    ]);
  });

  withPostgres('a retry gets a fresh database, and --keep keeps the last one', async () => {
    const code = 'warden_psql_exec "insert into notes values (1)"; warden_fail "$(warden_psql_count notes) rows"';
    const home = make(SET_UP, { 'plans/a.md': usesPostgres(code) });
    const { stdout } = await home.warden('run --retries 1 --keep');
    expect([home.results(), stdout.match(/Kept/g).length]).toEqual([['fail 1 rows', 'fail 1 rows'], 1]);
    expect((await openKept(home, stdout, 'warden_psql_count notes')).stdout).toBe('1\n');
  });
});

withPostgres('with no server and no set-up it is empty, and the run says so', async () => {
  const home = sealed('', {
    'plans/a.md': usesPostgres(`warden_sql_eq a 0 "select count(*) from pg_tables where schemaname = 'public'"`),
  });
  expect(await home.warden('run')).toMatchObject({ status: 0, stdout: expect.stringContaining('database is empty') });
});

withPostgres("it has the encoding of the user's database, and the role's own settings", async () => {
  const home = await isolated(
    {
      'plans/a.md': usesPostgres(
        `warden_sql_eq a 'LATIN1|9MB' "select current_setting('server_encoding'), current_setting('work_mem')"`,
      ),
    },
    { config: SET_UP },
  );
  await onServer(`create database ${home.name}_latin template template0 encoding 'LATIN1' locale 'C'`);
  await onServer(`alter role ${home.name} in database ${home.name}_latin set work_mem = '9MB'`);
  await home.warden('run', { env: { DATABASE_URL: `${home.url}_latin` } });
  expect([home.results(), failures(home)]).toEqual([['pass a'], []]);
});

withPostgres('an address may be a socket in the checkout', async () => {
  const home = sealed(`${SET_UP}; DATABASE_URL="postgres://ada@/shop?host=$PROJECT_ROOT/.pg"`, {
    'plans/a.md': usesPostgres(
      'warden_sql_eq a 0 "select count(*) from notes"; warden_check b psql "$DATABASE_URL" -c "table notes"',
    ),
    '../.pg/.s.PGSQL.5432.lock': '1\n',
  });
  await home.warden('run');
  expect([home.results(), home.list('../.pg')]).toEqual([['pass a', 'pass b'], ['.s.PGSQL.5432.lock']]);
});

testWith(
  'bwrap',
  'postgres',
  'psql',
  'openssl',
)('where the address asks for TLS, clients that check the certificate get in', async () => {
  const client = `const c = new (require("${ROOT}/node_modules/pg").Client)(process.env.DATABASE_URL.replace(/&.*/, "")); c.connect().then(() => c.end())`;
  const code = `warden_eq libpq t "$(psql -At "$DATABASE_URL" -c 'select ssl from pg_stat_ssl where pid = pg_backend_pid()')"
warden_check node node -e '${client}'; warden_sql_eq own 0 'select count(*) from notes'`;
  const url = `postgres://ada:words@localhost:${await freePort()}/shop?sslmode=verify-full&sslrootcert=$PROJECT_ROOT/ca.pem`;
  const home = sealed(`${SET_UP}; DATABASE_URL="${url}"`, { 'plans/a.md': usesPostgres(code), '../ca.pem': '' });
  const { output } = await home.warden('run');
  expect([home.results(), home.read('../ca.pem')], output).toEqual([['pass libpq', 'pass node', 'pass own'], '']);
});

withPostgres('a plan that connects to a store that its sandbox lacks is told the label', async () => {
  const home = await isolated({
    'plans/a.md': plan('psql "$DATABASE_URL" -c "delete from rows" || true; warden_pass a', 'volatile'),
    'plans/b.md': plan(`psql -h /tmp -p ${inject('postgresPort')} -c select || true; warden_pass b`),
  });
  const { stdout } = await home.warden('run');
  expect(home.results()).toEqual(['fail _tier', 'pass a', 'fail _tier', 'pass b']);
  expect([stdout, await home.ownRows()]).toEqual([expect.stringContaining('needs-postgres'), [{ text: 'own' }]]);
});

withPostgres("an address of another kind of database is not PostgreSQL's", async () => {
  const home = sealed("DATABASE_URL=file:./dev.db; WARDEN_SERVER_START='node server.cjs'", {
    'plans/a.md': plan('warden_eq a "file:./dev.db undefined" "$(curl -s "$SERVER_URL")"', 'needs-server'),
  });
  expect((await home.warden('run')).status).toBe(0);
});

for (const [what, config, message] of [
  ['no programs', 'WARDEN_POSTGRES_BIN=.', /WARDEN_POSTGRES_BIN.*apt install postgresql/],
  [
    'a missing extension',
    `WARDEN_POSTGRES_SETUP='psql -c "create extension absent"'`,
    /lacks the extension absent. Install/,
  ],
  ['a setting that is no pair', 'WARDEN_POSTGRES_SETTINGS=(fast)', /NAME=VALUE/],
  [
    'a setting that the server refuses',
    'WARDEN_POSTGRES_SETTINGS=(speed=fast)',
    /unrecognized configuration parameter "speed"/,
  ],
])
  withPostgres(`with ${what}, no plan runs`, async () => {
    const home = sealed(config, { 'plans/a.md': plan('warden_pass a'), 'plans/b.md': usesPostgres('warden_pass b') });
    expect([await home.warden('run'), home.results()]).toMatchObject([
      { status: 2, stderr: expect.stringMatching(message) },
      [],
    ]);
  });

withPostgres('a run that is killed leaves no process and no file', async () => {
  const TMPDIR = elsewhere();
  const home = sealed(SET_UP, { 'plans/a.md': usesPostgres('echo waiting; sleep 1000') }, { TMPDIR });
  const run = home.start('run --verbose');
  await run.until(/waiting/);
  run.child.kill('SIGKILL');
  await expect.poll(() => [...processesIn(home), ...readdirSync(TMPDIR)], { timeout: 30_000 }).toEqual([]);
});

withPostgres("a role that the user's server refuses is a superuser, and the run says so", async () => {
  const DATABASE_URL = `postgres://stranger@127.0.0.1:${inject('postgresPort')}/shop`;
  const home = sealed(SET_UP, { 'plans/a.md': usesPostgres('warden_pass a') }, { DATABASE_URL });
  expect(await home.warden('run')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/refused warden.*superuser/),
  });
});
