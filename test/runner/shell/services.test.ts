import { expect, inject, test } from 'vitest';
import { startApp } from '../../support/app.ts';
import { QUIET_CHROMIUM } from '../../support/chromium.ts';
import { database } from '../../support/database.ts';
import { plan } from '../../support/files.ts';
import { freePort } from '../../support/processes.ts';
import { runPlan } from '../../support/project.ts';
import { testWith, which } from '../../support/tools.ts';

testWith(
  'postgres',
  'psql',
  'pg_isready',
)('the database helpers', async () => {
  const db = await database("create table t (v text); insert into t values ('a  b'), ('c'), ('c')");
  const { results, contents } = await runPlan(
    `source "$WARDEN_LIB/db.sh"; source "$WARDEN_LIB/wait.sh"
warden_wait_pg 127.0.0.1 ${inject('postgresPort')} && warden_pass ready
warden_psql_exec "insert into t values ('d')"
warden_pass "[$(warden_psql_one "select v from t where v like 'a%'")] [$(warden_psql_one "select v from t where false")] $(warden_psql_count t) $(warden_psql_count t "v = 'c'")"
n=$(warden_psql_count missing) || warden_pass "error [$n]"
v=$(warden_psql_one "select v from t") || warden_pass "several [$v]"
warden_psql_row_exists one t "v = 'd'"
warden_psql_row_exists two t "v = 'c'"`,
    {},
    { DATABASE_URL: db.url },
  );
  expect(results()).toEqual([
    'pass ready',
    'pass [a  b] [] 4 2',
    'pass error []',
    'pass several []',
    'pass one',
    'fail two',
  ]);
  expect(contents('logs')).toContain('relation "missing" does not exist');
});

testWith('redis-server')('a Redis that one plan starts is ready for the next', async () => {
  const { results, stdout } = await runPlan(
    `source "$WARDEN_LIB/wait.sh"
warden_wait_redis 127.0.0.1 "$PORT" 0.2 || warden_pass down
redis-server --bind 127.0.0.1 --port "$PORT" --save '' &`,
    { 'plans/b.md': plan('source "$WARDEN_LIB/wait.sh"\nwarden_wait_redis 127.0.0.1 "$PORT" && warden_pass up') },
    { PORT: String(await freePort()) },
  );
  expect(results()).toEqual(['pass down', 'pass up']);
  expect(stdout).toMatch(/Stopped what a left running.*redis-server/);
});

testWith('agent-browser', 'chromium')('the browser helpers, in one session across plans', async () => {
  const browser = {
    AGENT_BROWSER_EXECUTABLE_PATH: which('chromium'),
    AGENT_BROWSER_ARGS: QUIET_CHROMIUM.join(','),
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
  };
  const { results } = await runPlan(
    `source "$WARDEN_LIB/browser.sh"
warden_browser_open "$URL/login" form && warden_pass opened
warden_browser_fill 'input[type=password]' 'a "b"' && warden_browser_eval_true 'document.querySelector("input[type=password]").value.length === 5' &&
  warden_browser_click 'input[type=password]' && warden_browser_query_exists 'input[type=password]:focus' || warden_fail 'filled and clicked'
warden_browser_login "$URL/login" ann@example.com wrong 500 || warden_pass rejected
warden_browser_login "$URL/login-by-name" ann "$GOOD" && warden_pass "logged in"`,
    {
      'plans/b.md': plan(`source "$WARDEN_LIB/browser.sh"
trap 'agent-browser close' EXIT
warden_browser_wait '#hi' && warden_browser_query_exists 'h1[id="hi"]' && warden_browser_text_exists "It's \\"Ann\\"" && warden_pass found
warden_browser_wait '#no' 200 || warden_browser_query_exists '#no' || warden_browser_text_exists true || warden_pass absent
warden_browser_eval_true '1 < 2' && warden_pass true
warden_browser_eval_true '"true"' || warden_browser_eval_true '[true]' || warden_browser_eval_true 'throw true' || warden_pass untrue`),
    },
    { ...(await startApp()), ...browser },
  );
  expect(results()).toEqual(
    ['opened', 'rejected', 'logged in', 'found', 'absent', 'true', 'untrue'].map((name) => `pass ${name}`),
  );
});

test('warden_load_env honours ENV_FILES, and the last file wins', async () => {
  const { results } = await runPlan(
    `source "$WARDEN_LIB/env.sh"\ncd /; warden_load_env\nwarden_pass "$(bash -c 'echo "$A$B."')"`,
    {
      'warden.config.sh': 'ENV_FILES=(one.env missing.env two.env)',
      '../one.env': '\ufeffA=1\r\nB=1\r\n',
      '../two.env': 'B=2',
    },
  );
  expect(results()).toEqual(['pass 12.']);
});

test("warden_count_results counts a log, the plan's own too", async () => {
  const { results } = await runPlan(`source "$WARDEN_LIB/parse.sh"
warden_pass a; warden_pass b
warden_pass "$(warden_count_results "$WARDEN_LOG" pass) $(warden_count_results "$WARDEN_LOG" fail)"`);
  expect(results().at(-1)).toBe('pass 2 0');
});

test('warden_halt is recorded, and shows the end of the server log', async () => {
  const log = Array.from({ length: 60 }, (_, n) => `line ${n + 1}.\n`).join('');
  const { status, results, stdout } = await runPlan(
    'source "$WARDEN_LIB/audit.sh"\nwarden_halt down\nwarden_pass after',
    { 'runs/server.log': log },
  );
  expect([status, results()]).toEqual([1, ['fail _halt']]);
  expect(stdout.match(/line \d+\./g)).toEqual(log.match(/line \d+\./g).slice(10));
});
