import { expect } from 'vitest';
import { isolated, sealed, usesPostgres, withPostgres } from '../machine/sandbox/support.ts';
import { onServer } from '../machine/services/support.ts';
import { plan } from '../support/files.ts';
import { postgresFolder } from '../support/postgres-server.ts';
import { testWith, which } from '../support/tools.ts';
import { hide, program, putOnPath } from './path.ts';
import { expectCases } from './support.ts';

const SET_UP = `WARDEN_POSTGRES_SETUP='psql -qc "create table notes ()"'`;
const asks = (sql) => ({ 'plans/a.md': usesPostgres(`warden_pass "$(warden_psql_one "${sql}")"`) });

/** Makes a PostgreSQL installation of this name from the real programs. Each script runs before its program. */
function installation(home, name, { postgres = '', initdb = '' } = {}) {
  const real = postgresFolder();
  program(home, `${name}/initdb`, `${initdb}\nexec '${real}/initdb' "$@"`);
  return program(home, `${name}/postgres`, `${postgres}\nexec '${real}/postgres' "$@" -c test.from=${name}`);
}

/** Runs the plan that `asks` made, and returns its answer and all that the run printed. */
async function answer(home, env) {
  const { status, output } = await home.warden('run', { env });
  expect(status, output).toBe(0);
  return [home.asserts().at(-1).name, output];
}

const WHICH = asks("select current_setting('test.from', true)");
const OLD = { postgres: '[ "$1" != -V ] || exec echo "postgres (PostgreSQL) 9.6.24"' };

withPostgres("the major version is that of the user's server, or else the first that is found", async () => {
  const home = await isolated(WHICH, { config: SET_UP });
  const old = installation(home, 'old', OLD);
  const same = installation(home, 'same');
  putOnPath(home, old, same);
  expect(await answer(home)).toEqual(['same', expect.not.stringContaining('Sandboxes run')]);
  expect((await answer(home, { DATABASE_URL: '' }))[0]).toBe('old');
  expect(await answer(home, { WARDEN_POSTGRES_BIN: '../old' })).toEqual([
    'old',
    expect.stringMatching(/Sandboxes run PostgreSQL 9, and your server runs \d\d/),
  ]);
});

withPostgres('pg_config comes after PATH, and the empty data folder is made once', async () => {
  const home = hide(sealed(SET_UP, WHICH), 'postgres');
  const configured = installation(home, 'configured', { initdb: `[ ! -e '${home.scratch}/broken' ] || exit 1` });
  putOnPath(home, program(home, 'bin/pg_config', `[ "$1" = --bindir ] && echo '${configured}'`));
  expect((await answer(home))[0]).toBe('configured');
  expect((await answer(home.write({ '../../broken': '' })))[0]).toBe('configured');
  expect((await answer(home, { PATH: `${home.env.PATH}:${installation(home, 'last')}` }))[0]).toBe('last');
});

/** Swedish puts ä last, English puts it beside a, and C puts capitals first. */
const ORDER = asks(
  "select current_setting('server_encoding') || ' ' || string_agg(c, '' order by c) from unnest('{a,ä,B,z}'::text[]) c",
);

withPostgres('with no server, it has UTF-8 and sorts as en_US', async () => {
  expect((await answer(sealed(SET_UP, ORDER)))[0]).toBe('UTF8 aäBz');
});

withPostgres("it has the locale of the user's database, or the nearest one with the same encoding", async () => {
  const home = await isolated(ORDER, { config: SET_UP });
  await onServer(
    `create database ${home.name}_sv template template0 encoding 'LATIN1' locale 'C' locale_provider icu icu_locale 'sv-SE'`,
  );
  home.env.DATABASE_URL = `${home.url}_sv`;
  expect(await answer(home)).toEqual(['LATIN1 aBzä', expect.not.stringContaining('lacks the locale')]);
  for (const [refused, nearest, order] of [
    ['lc-collate', "ICU's sv-SE", 'aBzä'],
    ['icu-locale', 'C', 'Bazä'],
  ]) {
    const WARDEN_POSTGRES_BIN = installation(home, refused, { initdb: `case "$*" in *--${refused}=*) exit 1 ;; esac` });
    expect(await answer(home, { WARDEN_POSTGRES_BIN })).toEqual([
      `LATIN1 ${order}`,
      expect.stringContaining(`of your database, so sandboxes have ${nearest}.`),
    ]);
  }
});

withPostgres("the role has the attributes of the user's, and may create databases and roles", async () => {
  const sql =
    "select concat_ws(' ', rolsuper, rolreplication, rolbypassrls, rolconnlimit, rolcreatedb, rolcreaterole) from pg_roles where rolname = user";
  const home = await isolated(asks(sql), { config: SET_UP, rights: 'replication bypassrls connection limit 17' });
  expect((await answer(home))[0]).toBe('f t t 17 t t');
});

const withRedis = testWith('bwrap', 'redis-server', 'redis-cli');
const REDIS = { labels: ['needs-redis'] };

withRedis('without redis-server it is valkey-server, which asks for the password of the address', async () => {
  const home = hide(sealed('REDIS_URL=redis://default:open-sesame@127.0.0.1:6380'), 'redis-server', 'valkey-server');
  home.write({ 'plans/0.md': plan('warden_pass a', 'needs-redis') });
  expect(await home.warden('run')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('neither redis-server nor valkey-server is on PATH'),
  });
  putOnPath(home, program(home, 'bin/valkey-server', `exec '${which('redis-server')}' "$@"`));
  const code = `warden_eq a PONG "$(redis-cli -u "$REDIS_URL" ping)"; warden_contains b NOAUTH "$(redis-cli -p 6380 ping)"`;
  await expectCases(home, { password: [code, 'pass a', 'pass b'] }, REDIS);
});

withRedis('WARDEN_REDIS_START takes its place, and a worker alone brings it into a sandbox', async () => {
  const home = sealed(`REDIS_URL=redis://127.0.0.1:6380
WARDEN_REDIS_START='redis-server --bind 127.0.0.1 --port "$PORT" --save "" --databases 3'
WARDEN_SERVICES=(worker); WARDEN_WORKER_FOR=volatile; WARDEN_WORKER_START='exec sleep 1000'`);
  const code = 'warden_eq a 3 "$(redis-cli -u "$REDIS_URL" config get databases | tail -1)"';
  await expectCases(home, { own: [code] }, { labels: ['volatile'] });
});
