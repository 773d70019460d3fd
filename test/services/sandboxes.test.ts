import { randomUUID } from 'node:crypto';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { corpusSql } from '../support/corpus.ts';
import { query } from '../support/database.ts';
import { plan } from '../support/files.ts';
import { judgeFor } from '../support/measuring.ts';
import { project, ROOT, shippedPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';
import { livePids, onServer, pidsOf, SERVER } from './support.ts';

const withPostgres = testWith('postgres', 'psql', 'curl');
const SQL = 'source "$WARDEN_LIB/db.sh"';
const usesPostgres = (code, tier = 'needs-postgres') =>
  plan(`${SQL}\n${code}`, tier, tier === 'needs-postgres' ? [] : ['needs-postgres']);
const NAMES_ITS_DATABASE = 'warden_pass "$(warden_psql_one "select current_database()")"';

/** A home whose role and database are its own, so that it sees no other test's sandboxes. */
async function isolated(files, { config = '', rights = 'createdb', env } = {}) {
  const name = `r${randomUUID().slice(0, 8)}`;
  await onServer(`create role ${name} login ${rights}`);
  await onServer(`create database ${name} owner ${name}`);
  const url = `postgres://${name}@127.0.0.1:${inject('postgresPort')}/${name}`;
  await query(url, "create table rows as select 'own' as text");
  const home = project(
    { ...SERVER, 'warden.config.sh': `WARDEN_ISOLATE=1\n${config}`, ...files },
    { DATABASE_URL: url, ...env },
  );
  const sandboxes = async () =>
    (await onServer(`select datname from pg_database where datdba = '${name}'::regrole and datname <> '${name}'`)).map(
      ({ datname }) => datname,
    );
  return { ...home, name, url, sandboxes, ownRows: () => query(url, 'select * from rows') };
}

withPostgres("destructive plans overlap, each in a copy, and the user's database stays as it was", async () => {
  const wipes = (meet) =>
    usesPostgres(
      `[[ $(psql -Atc 'show search_path') == 'public, "Odd, name"' && $(warden_psql_count rows) == 1 ]] || exit 1
warden_psql_exec 'drop schema public cascade'; ${meet}; ${NAMES_ITS_DATABASE}`,
      'destructive',
    );
  const home = await isolated({ 'plans/a.md': wipes('echo >meet'), 'plans/b.md': wipes('read -r <meet') });
  await query(home.url, `alter database ${home.name} set search_path = public, "Odd, name"`);
  expect((await home.warden('run')).status).toBe(2);
  const { status, stdout } = await home.shell('mkfifo meet; warden run --destructive --jobs 2');
  expect([status, new Set(home.results()).size, await home.ownRows(), await home.sandboxes()]).toEqual([
    0,
    2,
    [{ text: 'own' }],
    [],
  ]);
  expect(stdout + home.summaries()[0]).toMatch(/(Took .* for plans that sum to[\s\S]*){2}/);
});

testWith(
  'postgres',
  'psql',
  'curl',
  'redis-server',
  'redis-cli',
)('each plan has its own server and Redis, and its addresses win everywhere', async () => {
  const code = `${SQL}; source "$WARDEN_LIB/env.sh"; mine="$DATABASE_URL $REDIS_URL $SERVER_URL/in $DATABASE_URL?x=1"
source "$WARDEN_ENV_FILE"; warden_load_env
[[ "$DATABASE_URL $REDIS_URL $SIGN_IN $OTHER_URL" == "$mine" && $FROM_DOTENV == yes ]] || warden_fail addresses
[[ $(curl -s "$SERVER_URL") == "$DATABASE_URL $REDIS_URL" ]] || warden_fail wiring
[[ $(psql -Atc 'select text from made') == "by the set-up" ]] || warden_fail template
[[ $(redis-cli -u "$REDIS_URL" incr visits) == 1 ]] || warden_fail redis
warden_pass "$SERVER_URL"`;
  const home = await isolated(
    {
      ...Object.fromEntries(
        [1, 2, 3].map((n) => [`plans/${n}.md`, plan(code, 'needs-server', ['needs-postgres', 'needs-redis'])]),
      ),
      'env/ci-env.template.sh':
        'export SERVER_URL=http://localhost:9 DATABASE_URL=$DATABASE_URL OTHER_URL="$DATABASE_URL?x=1"\nexport SIGN_IN=$SERVER_URL/in',
      '../.env': 'DATABASE_URL=postgres://127.0.0.1:9/shared\nPGDATABASE=shared\nFROM_DOTENV=yes\n',
    },
    {
      config: `WARDEN_POSTGRES_SETUP="echo >>set-ups; psql -c \\"create table made as select 'by the set-up' as text\\""
WARDEN_SERVER_START='node server.cjs'; WARDEN_REDIS_START='redis-server --port $PORT --bind 127.0.0.1 --save ""'`,
    },
  );
  const busy = new pg.Client(home.url);
  await busy.connect();
  onTestFinished(() => busy.end());
  const { status } = await home.warden('run --jobs 2');
  expect([status, new Set(home.results()).size, home.read('../set-ups')]).toEqual([0, 3, '\n']);
  expect([pidsOf(home).length, livePids(home), (await busy.query("select to_regclass('made') as made")).rows]).toEqual([
    3,
    [],
    [{ made: null }],
  ]);
});

withPostgres('a chain binds the floor, although another plan wipes a schema and fails', async () => {
  const judge = await judgeFor();
  const home = await isolated(
    {
      ...shippedPlan('16-corpus-evals'),
      ...shippedPlan('26-cr-25-alce-citation-floor'),
      'plans/18-wipe.md': usesPostgres(
        "warden_psql_exec 'drop schema public cascade'; warden_fail wiped",
        'destructive',
      ),
      '../seed.sql': corpusSql(),
    },
    {
      config: "WARDEN_CHAINS=('16-corpus-evals 26-cr-25'); WARDEN_POSTGRES_SETUP=true; WARDEN_SEED_DUMP=seed.sql",
      env: judge.env,
    },
  );
  expect((await home.warden('run --destructive')).stdout).toContain('Failed: 18-wipe\n');
  expect([home.state().cr25_alce_recall_floor, await home.ownRows()]).toEqual(['0.6667', [{ text: 'own' }]]);
  expect((await home.warden('run 26-cr-25')).stdout).toMatch(
    /leaves out 16-corpus-evals, which WARDEN_CHAINS puts before 26/,
  );
});

describe('a plan that would escape is shared, and named with its line', () => {
  const placeOf = async (code, config = '') => {
    const home = project(
      {
        'plans/a.md': plan(code, 'needs-server', ['needs-postgres']),
        'lib/mine.sh': 'calls() {\n  curl localhost:3000\n}\nharmless() { :; }',
        'warden.config.sh': `WARDEN_SERVER_START=serve; ${config}`,
      },
      { DATABASE_URL: 'postgres://127.0.0.1:9/app' },
    );
    const { plans, notices } = (await home.warden('run --isolate --dry-run --reporter json')).json();
    return plans[0].sandbox ? 'sandbox' : notices.join();
  };

  test.each([
    ['true\nset -a; source server/.env', 'a.md:7 sources server/.env'],
    ['export $(grep -v "^#" .env | xargs)', 'a.md:6 reads .env'],
    ['node --env-file=.env.local seed.js', 'a.md:6 reads'],
    ['curl http://localhost:3000/health', 'a.md:6 uses the fixed address localhost:3000'],
    ['BASE=${BASE:-http://127.0.0.1:8080}; curl "$BASE"', 'fixed address 127.0.0.1:8080'],
    ['DATABASE_URL=postgres://db/app_ci npm test', 'sets DATABASE_URL itself'],
    ['psql -U app -tAc "select 1" app_ci', 'connects to app_ci'],
    ['psql -d "${DB:-app}"', 'connects to'],
    ['PSQL="psql -d app"; $PSQL -c "select 1"', 'connects to app'],
    ['PSQL=(psql -d app); "${PSQL[@]}"', 'connects to app'],
    ['psql "${DATABASE_URL%/*}/app"', 'connects to'],
    ['DATABASE_URL="${DATABASE_URL%/*}/app"; psql "$DATABASE_URL"', 'sets DATABASE_URL itself'],
    ['psql "$DATABASE_URL?dbname=app"', 'connects to'],
    ['psql <<<"\\c app"', 'connects to app'],
    ['U=$(jq -r .db config.json); psql "$U"', 'connects to $U'],
    ['bash "$(find-it)/seed.sh"', 'cannot be read beforehand'],
    ['U=${DATABASE_URL:?}; FLAGS="-At -v a=1"; psql $FLAGS "$U"; psql "${TEST_URL:-$DATABASE_URL}"', 'sandbox'],
    ['redis-cli flushall', 'without -u'],
    ['source "$(find-it)"', 'cannot be read beforehand'],
    ['source "$WARDEN_LIB/mine.sh"; calls', 'lib/mine.sh:2 uses the fixed address'],
    ['source "$WARDEN_LIB/mine.sh"; harmless # source .env', 'sandbox'],
    [
      'SERVER_URL=${SERVER_URL:-http://localhost:3000}; curl "$SERVER_URL"; psql "$DATABASE_URL" -tAc "select 1"',
      'sandbox',
    ],
    ['grep -r "localhost:3000" src; [ -f .env ]; warden_pass "no localhost:3000"', 'sandbox'],
  ])('%j: %s', async (code, place) => expect(await placeOf(code)).toContain(place));

  test.each([
    ['WARDEN_SHARED=(a)', 'WARDEN_SHARED names it'],
    ["WARDEN_SERVER_START='. ./.env; serve'", 'WARDEN_SERVER_START sources ./.env'],
    ['APP_URL=http://127.0.0.1:9', 'the app has no start command'],
  ])('%s: %s', async (config, reason) => expect(await placeOf('true', config)).toContain(reason));
});

withPostgres("a set-up that would load the user's own address is refused", async () => {
  const home = await isolated(
    { '../migrate.sh': 'source .env\ntouch ran', 'plans/a.md': usesPostgres('warden_pass a') },
    { config: "WARDEN_POSTGRES_SETUP='bash migrate.sh'" },
  );
  const { status, stderr } = await home.warden('run');
  expect([status, stderr, home.exists('../ran')]).toEqual([2, expect.stringContaining('.env (migrate.sh:1)'), false]);
});

withPostgres('warden_load_env leads every name of the shared database to the sandbox', async () => {
  const home = await isolated({
    'plans/a.md': usesPostgres('source "$WARDEN_LIB/env.sh"; warden_load_env; warden_pass "$DIRECT_URL"'),
  });
  await home.write({ '../.env': `DIRECT_URL="${home.url}?sslmode=disable"\n` }).warden('run');
  expect(home.results()).toEqual([expect.stringMatching(/\/warden_\w+\?sslmode=disable$/)]);
});

withPostgres('--keep with --repeat keeps the database of the attempt that failed', async () => {
  const home = await isolated({
    'plans/a.md': usesPostgres(
      `if [[ -e tried ]]; then warden_pass a; else touch tried; warden_psql_exec 'delete from rows'; warden_fail a; fi`,
    ),
  });
  const { stdout } = await home.warden('run --repeat 2 --keep');
  expect([await query(/psql (\S+)/.exec(stdout)[1], 'select * from rows'), (await home.sandboxes()).length]).toEqual([
    [],
    1,
  ]);
});

withPostgres("--failed runs a chain's earlier plans too, and sandboxes outlive warden's own connections", async () => {
  const home = await isolated(
    {
      'plans/a.md': usesPostgres(`warden_psql_exec 'delete from rows'; warden_pass a`),
      'plans/b.md': usesPostgres('[[ -e mended && $(warden_psql_count rows) == 0 ]] && warden_pass b'),
      'plans/c.md': usesPostgres(
        'warden_psql_exec "select pg_terminate_backend(pid, 5000) from pg_stat_activity where usename = user and pid <> pg_backend_pid() and state = \'idle\'"; warden_pass c',
      ),
    },
    { config: "WARDEN_CHAINS=('a b')" },
  );
  await home.warden('run');
  expect([(await home.write({ '../mended': '' }).warden('run --failed')).status, await home.sandboxes()]).toEqual([
    0,
    [],
  ]);
  expect(home.record().plans.map(({ name }) => name)).toEqual(['a', 'b']);
});

withPostgres('shared plans keep their order in the shared database, beside sandboxed ones', async () => {
  const escapes = (code) => usesPostgres(`source .env\n${code}`);
  const home = await isolated({
    '../.env': '',
    'plans/a.md': escapes(`read -r <meet; warden_psql_exec "update rows set text = 'a'"; warden_pass a`),
    'plans/b.md': escapes('warden_pass "b sees $(warden_psql_one "select text from rows")"'),
    'plans/c.md': usesPostgres('echo >meet; warden_pass c'),
  });
  await home.shell('mkfifo meet; warden run --jobs 8');
  expect(home.results().sort()).toEqual(['pass a', 'pass b sees a', 'pass c']);
});

withPostgres('a retry gets a fresh sandbox, and --keep keeps the last one for good', async () => {
  const home = await isolated({
    'plans/a.md': usesPostgres(
      `warden_psql_exec "insert into rows values ('a')"; warden_fail "$(warden_psql_count rows) rows"`,
    ),
    'plans/b.md': usesPostgres('warden_pass b'),
  });
  const { stdout } = await home.warden('run --retries 1 --keep');
  expect(home.results()).toEqual(['fail 2 rows', 'fail 2 rows', 'pass b']);
  await home.warden('run b');
  expect(await home.sandboxes()).toHaveLength(1);
  expect(await query(/Connect with: psql (\S+)/.exec(stdout)[1], 'select * from rows')).toHaveLength(2);
});

withPostgres('warden up prints the variables of a sandbox, which lasts until Ctrl-C', async () => {
  const home = await isolated(
    { 'plans/a.md': plan('true', 'needs-server', ['needs-postgres']) },
    { config: "WARDEN_SERVER_START='node server.cjs'" },
  );
  const up = home.start('up a');
  const [, url, server] = await up.until(/DATABASE_URL=(\S+)[\s\S]*SERVER_URL=(\S+)\n/);
  expect([await (await fetch(server)).text(), await query(url, 'select * from rows')]).toEqual([
    `${url} undefined`,
    [{ text: 'own' }],
  ]);
  up.child.kill('SIGINT');
  expect([(await up.done).status, livePids(home), await home.sandboxes()]).toEqual([130, [], []]);
});

for (const [stage, config, code] of [
  [
    'the set-up',
    "WARDEN_POSTGRES_SETUP='[[ -z $HANG ]] || { echo $$ >>pids; touch waiting; exec sleep 1000; }'",
    'true',
  ],
  [
    'the start of a server',
    "WARDEN_SERVER_START='[[ -z $HANG ]] || { echo $$ >>pids; touch waiting; exec sleep 1000; }; node server.cjs'",
    'true',
  ],
  ['a plan', '', '[[ -z $HANG ]] || { touch waiting; sleep 1000; }'],
]) {
  withPostgres(`a second run spares the first during ${stage}, and drops its databases once it is killed`, async () => {
    const home = await isolated(
      { 'plans/a.md': plan(`${code}\nwarden_pass a`, 'needs-server', ['needs-postgres']) },
      { config: `WARDEN_SERVER_START='node server.cjs'; ${config}` },
    );
    const lookalike = `warden_${home.name.slice(1)}abcdef_1_00000000`;
    await onServer(`create database ${lookalike} owner ${home.name}`);
    const first = home.start('run', { env: { HANG: '1' } });
    await expect.poll(() => home.exists('../waiting'), { timeout: 30_000 }).toBe(true);
    const live = (await home.sandboxes()).sort();
    expect([(await home.warden('run')).status, (await home.sandboxes()).sort(), live.length > 1]).toEqual([
      0,
      live,
      true,
    ]);
    first.child.kill('SIGKILL');
    await expect.poll(() => livePids(home), { timeout: 30_000 }).toEqual([]);
    expect([(await home.warden('run')).stdout, await home.sandboxes()]).toEqual([
      expect.stringContaining('a killed run had left'),
      [lookalike],
    ]);
  });
}

for (const [what, options, message] of [
  ['no right to create databases', { rights: '' }, /may create databases.*alter role/],
  [
    'a failed set-up',
    { config: "WARDEN_POSTGRES_SETUP='echo bad migration; false'" },
    /WARDEN_POSTGRES_SETUP failed[\s\S]*bad migration/,
  ],
  ['the embedded database', { config: 'unset DATABASE_URL; WARDEN_EMBEDDED_DB=db' }, /embedded database cannot/],
  ['a template in use', {}, /in use by other connections \(.*pid \d+\).*WARDEN_POSTGRES_SETUP/],
]) {
  withPostgres(`with ${what}, no plan runs`, async () => {
    const home = await isolated(
      { 'plans/a.md': plan('touch ran; warden_pass a'), 'plans/b.md': usesPostgres('warden_pass b') },
      options,
    );
    const busy = new pg.Client(home.url);
    await busy.connect();
    onTestFinished(() => busy.end());
    expect(await home.warden('run')).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect([home.exists('../ran'), await home.sandboxes(), (await busy.query('select * from rows')).rowCount]).toEqual([
      false,
      [],
      1,
    ]);
  });
}

test('shards spread sandboxed plans evenly, and keep a chain together', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const home = project({
    ...Object.fromEntries(
      names.flatMap((name) => [
        [`plans/${name}.md`, usesPostgres('true', 'destructive')],
        [`plans/${name}2.md`, plan('true')],
      ]),
    ),
    'warden.config.sh': "WARDEN_CHAINS=('f a')",
  });
  const shard = async (index) =>
    (await home.warden(`run --isolate --destructive --dry-run --reporter json --shard ${index}/3`))
      .json()
      .plans.flatMap(({ name, sandbox }) => (sandbox ? name : []));
  expect([await shard(1), await shard(2), await shard(3)]).toEqual([
    ['f', 'a'],
    ['b', 'd'],
    ['c', 'e'],
  ]);
});

withPostgres('the example project runs in parallel, on a server of its own', async () => {
  const home = project();
  cpSync(join(ROOT, 'examples/notes'), home.root, { recursive: true, filter: (path) => !/\/(runs|logs)$/.test(path) });
  symlinkSync(join(ROOT, 'node_modules'), join(home.root, 'node_modules'));
  const { status, stdout } = await home.warden('run --destructive --jobs 4');
  expect([status, stdout.match(/^PASS/gm)?.length, stdout]).toEqual([
    0,
    12,
    expect.not.stringMatching(/No sandbox|Stopped/),
  ]);
  expect((await home.warden('check-tiers --strict')).status).toBe(0);
});
