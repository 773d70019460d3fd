import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { untilOutput } from '../../support/processes.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';
import { livePids, pidsOf } from '../services/support.ts';
import { forEachUser, isolated, numbered, SQL, sealed, usesPostgres, withoutSealing } from './support.ts';

const withPostgres = testWith('postgres', 'psql', 'curl');
const unsealed = async (...args) => withoutSealing(await isolated(...args));

test('where nothing can be sealed, --isolate and doctor say why, and nothing runs', async () => {
  const files = { 'plans/a.md': plan('touch ran; warden_pass a'), 'warden.config.sh': 'WARDEN_ISOLATE=1' };
  const home = withoutSealing(project(files), {});
  const advice = expect.stringMatching(/cannot be sealed[\s\S]*WARDEN_UNSEALED=1/);
  expect(await home.warden('run')).toMatchObject({ status: 2, stderr: advice });
  expect(await home.warden('doctor')).toMatchObject({ status: 1, stdout: advice });
  expect(home.exists('../ran')).toBe(false);
});

testWith('redis-server', 'pgrep')('unsealed sandboxes leave no idle shell behind', async () => {
  const code = 'warden_between shells 1 8 "$(pgrep -cf "launcher.sh ${WARDEN_CHANNEL%/*}")"';
  const home = withoutSealing(sealed('', numbered(12, plan(code, 'needs-redis'))));
  const { status, output } = await home.warden('run');
  expect(status, output).toBe(0);
});

withPostgres('a set-up that leaves the database empty stops the run', async () => {
  const home = await unsealed(
    { 'plans/a.md': usesPostgres('warden_pass a') },
    { config: 'WARDEN_POSTGRES_SETUP=true' },
  );
  expect(await home.warden('run')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('database empty'),
  });
});

withPostgres('a suspect plan gets its own database, and is named', async () => {
  const home = await unsealed({
    'plans/a.md': usesPostgres(`link=http://localhost:3000/x; warden_psql_exec 'delete from rows'; warden_pass a`),
  });
  expect(await home.warden('run')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/plans run alone.*: a\./),
  });
  expect(await home.ownRows()).toHaveLength(1);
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
  const home = await unsealed(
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

describe('a plan that would escape is named with its line', () => {
  const placeOf = async (code, config = '') => {
    const home = project(
      {
        'plans/a.md': plan(code, 'needs-server', ['needs-postgres']),
        'lib/mine.sh': 'calls() {\n  curl localhost:3000\n}\nharmless() { :; }',
        'warden.config.sh': `WARDEN_SERVER_START=serve; ${config}`,
      },
      { DATABASE_URL: 'postgres://127.0.0.1:9/app' },
    );
    const { notices } = (await withoutSealing(home).warden('run --isolate --dry-run --reporter json')).json();
    return notices.slice(1).join() || 'sandbox';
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
  ])('%s: %s', async (config, reason) => expect(await placeOf('true', config)).toContain(reason));
});

withPostgres("a set-up that would load the user's own address is refused", async () => {
  const home = await unsealed(
    { '../migrate.sh': 'source .env\ntouch ran', 'plans/a.md': usesPostgres('warden_pass a') },
    { config: "WARDEN_POSTGRES_SETUP='bash migrate.sh'" },
  );
  const { status, stderr } = await home.warden('run');
  expect([status, stderr, home.exists('../ran')]).toEqual([2, expect.stringContaining('.env (migrate.sh:1)'), false]);
});

withPostgres('warden_load_env leads every name of the shared database to the sandbox', async () => {
  const home = await unsealed({
    'plans/a.md': usesPostgres('source "$WARDEN_LIB/env.sh"; warden_load_env; warden_pass "$DIRECT_URL"'),
  });
  await home.write({ '../.env': `DIRECT_URL="${home.url}?sslmode=disable"\n` }).warden('run');
  expect(home.results()).toEqual([expect.stringMatching(/:\*\*\*@127.0.0.1:\d+\/r\w+\?sslmode=disable$/)]);
});

withPostgres('warden up prints the variables of a sandbox, which lasts until Ctrl-C', async () => {
  const home = await unsealed(
    { 'plans/a.md': plan('true', 'needs-server', ['needs-postgres']) },
    { config: "WARDEN_SERVER_START='node server.cjs'" },
  );
  const up = home.start('up a');
  await up.until(/SERVER_URL=\S+\n/);
  const file = (await untilOutput(up.child.stderr, /source (\S+)\n/, up.text.stderr))[1];
  const { stdout } = await home.shell(
    `source ${file}; [[ $(curl -s "$SERVER_URL") == "$DATABASE_URL"* ]] && psql -Atc 'table rows'`,
  );
  up.child.kill('SIGINT');
  expect([stdout, (await up.done).status, livePids(home)]).toEqual(['own\n', 130, []]);
});

forEachUser((make) => {
  withPostgres(
    'PostgreSQL asks for a password and is not root, and a plan without the label does not reach the user',
    async () => {
      const code = `PGPASSWORD= psql -w -c select || warden_pass password
warden_psql_exec "create table ids (id int); copy ids from program 'id -u'"; warden_sql_eq user t 'select id > 0 from ids'`;
      const files = {
        'plans/a.md': usesPostgres(code),
        'plans/b.md': plan('psql "$DATABASE_URL" -c "delete from rows" || true'),
      };
      const home = withoutSealing(await isolated(files, { make, rights: 'superuser' }));
      const { output } = await home.warden('run');
      expect([home.results(), await home.ownRows()], output).toEqual([
        ['pass password', 'pass user', 'fail _tier'],
        [{ text: 'own' }],
      ]);
    },
  );
});

test("a service that does not take its port is not stopped by a command, which would stop the user's", async () => {
  const config = "WARDEN_REDIS_START=true; WARDEN_REDIS_STOP='touch stopped'; WARDEN_READY_TIMEOUT=0.2";
  const home = withoutSealing(
    project({ 'warden.config.sh': config, 'plans/a.md': plan('warden_pass a', 'needs-redis') }),
  );
  await home.warden('run --isolate');
  expect([home.results(), home.exists('../stopped')]).toEqual([['fail _service'], false]);
});
