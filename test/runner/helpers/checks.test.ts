import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { isolated, usesPostgres, withPostgres } from '../../machine/sandbox/support.ts';
import { database } from '../../support/database.ts';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const API = 'source "$WARDEN_LIB/api.sh"';
const withCurl = testWith('curl');

/** Each assertion is named for the status that it must have. `own` are the failures that warden must add. */
function expectAsNamed({ asserts }, count, own = []) {
  const [named, others] = [true, false].map((wanted) => asserts().filter(({ name }) => /^[a-z]/.test(name) === wanted));
  expect(named.filter(({ name, status }) => !name.startsWith(status))).toEqual([]);
  expect([named.length, others.map(({ name }) => name)]).toEqual([count, own]);
}

async function app() {
  const server = createServer(async (request, reply) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    const { url, headers, method } = request;
    if (url === '/form') reply.setHeader('set-cookie', 'session=abc').end('<input name="csrf" value="t0k">');
    else if (url === '/send')
      reply.writeHead(body === 'csrf=t0k' && headers.cookie === 'session=abc' ? 303 : 403, { location: '/echo' }).end();
    else if (url === '/empty') reply.writeHead(204).end();
    else if (url === '/cut') reply.writeHead(200, { 'content-length': 100 }).write('{"a":1}', () => reply.destroy());
    else reply.writeHead(201, { 'X-Kind': 'echo' }).end(`{"method":"${method}","url":"${url}","got":${body || null}}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return { SERVER_URL: `http://127.0.0.1:${server.address().port}` };
}

test('equality, matches and commands', async () => {
  const run = await runPlan(`set -euo pipefail; shopt -s nocasematch
warden_eq pass 'a *' 'a *'; warden_eq fail 'a*' abc; warden_eq fail a A; warden_eq pass '' ''; warden_eq fail a $'a\\n'
warden_match pass '^a.c$' abc; warden_match fail ^b abc; warden_match fail '(' abc
warden_check pass true; warden_check fail bash -c 'echo last words; exit 3'; warden_check fail missing_tool
warden_eq pass '4 7' "$WARDEN_PASS $WARDEN_FAIL"
warden_eq a b; warden_eq a b b b; warden_match a '' b; warden_check a; warden_eventually soon true`);
  expectAsNamed(run, 12, Array(5).fill('_usage'));
  expect(run.stdout).toMatch(/status 3. The end of its output:\n +last words/);
});

test('a long value shows only what differs', async () => {
  const { asserts } = await runPlan(`warden_eq a "$(seq 500)" "$(seq 500 | sed 's/^250$/x/')"`);
  expect(asserts()[0].detail).toBe(
    'expected (-) and got (+) differ from line 250\n  248\n  249\n- 250\n+ x\n  251\n  252',
  );
});

test('JSON is compared as jq gives it, and nothing passes by accident', async () => {
  const run =
    await runPlan(`${API}; j='{"a":{"x":1,"y":[1,2.0]},"big":12345678901234567891,"s":"é\\n","n":null,"t":"[1]"}'
warden_json_eq pass '{"y":[1,2], "x":1}' .a "$j"; warden_json_eq fail '{"x":1,"y":[2,1]}' .a "$j"
warden_json_eq pass 12345678901234567891 .big "$j"; warden_json_eq fail 12345678901234567890 .big "$j"
warden_json_eq fail '[12345678901234567890]' '[.big]' "$j"; warden_json_eq pass -1 -.a.x "$j"
warden_json_eq pass $'é\\n' .s "$j"; warden_json_eq pass null .n "$j"; warden_json_eq fail '[ 1 ]' .t "$j"
warden_json_eq fail '' empty "$j"; warden_json_eq fail $'1\\n2' '1, 2' "$j"; warden_json_eq fail '' '.[' "$j"
warden_json_eq fail 1 '1, error' "$j"; warden_json_eq fail null .a ''; warden_json_eq fail 1 1 '<p>'; warden_json_eq fail null .a
warden_eq pass 1 "$(warden_json .a.x "$j")"; x=$(warden_json .a '<p>') || warden_pass pass
x=$(warden_json .a '<p>'); true`);
  expectAsNamed(run, 18, ['_error']);
});

withCurl('a response is kept, and no earlier one stands in', async () => {
  const run = await runPlan(
    `${API}; warden_http post /echo '{"a":"@b"}'
warden_status_eq pass 201; warden_status_eq fail 200; warden_header_eq pass echo x-kind; warden_header_eq fail '' x-none
warden_json_eq pass 'POST @b' '"\\(.method) \\(.got.a)"'
make() { warden_http PUT inner; warden_json .url; }; x=$(make); warden_json_eq pass /inner .url
for n in 1 2 3; do (warden_http GET "/$n"; sleep 0.1; warden_json_eq pass "/$n" .url) & done; wait
warden_http GET /empty; warden_json_eq fail null .a
warden_http GET /cut || true; warden_status_eq fail 200; warden_json_eq fail 1 .a
warden_http GET /echo; warden_http GET http://127.0.0.1:9/; warden_status_eq fail 201`,
    {},
    await app(),
  );
  expectAsNamed(run, 13, ['_error']);
});

withCurl('cookies carry over, so a form with a CSRF token works', async () => {
  const run = await runPlan(
    `${API}; warden_http GET /form
csrf=$(warden_body | sed -n 's/.*name="csrf" value="\\([^"]*\\)".*/\\1/p')
warden_http POST /send -- -L -d "csrf=$csrf"; warden_json_eq pass GET .method
warden_signout; warden_http POST /send -- -d "csrf=$csrf"; warden_status_eq pass 403`,
    {},
    await app(),
  );
  expectAsNamed(run, 2);
});

const QUERIES = `warden_sql_eq pass 3 'select 1 + $1' 2; warden_sql_eq pass "it's" 'select $1::text' "it's"
warden_sql_eq pass 't|1.50|{1,2}|2020-01-02|' "select true, 1.50, array[1, 2], date '2020-01-02', null"
warden_sql_eq fail '' 'select 1 where false'; warden_sql_eq fail 1 'values (1), (1)'; warden_sql_eq fail '' 'select nope'
warden_sql_eq pass 1 'set search_path = none; select 1'; warden_sql_eq pass '"$user", public' 'show search_path'`;

testWith('postgres', 'psql')(
  'a query gives one value, as psql prints it, and a broken seed fails the plan',
  async () => {
    const code = `source "$WARDEN_LIB/db.sh"; ${QUERIES}\nwarden_psql_exec "insert into nope values (1)" || true\nwarden_psql_exec "insert into nope values (1)"; true`;
    const run = await runPlan(code, {}, { DATABASE_URL: (await database()).url });
    expectAsNamed(run, 8, ['_error']);
    expect(run.asserts().at(-1)).toMatchObject({
      name: '_error',
      detail: expect.stringContaining('"nope" does not exist'),
    });
  },
);

withPostgres("in a sandbox, a query goes where the plan's psql would, under the same rules", async () => {
  const home = await isolated({});
  home.write({
    '../.env': `DATABASE_URL=${home.url}`,
    'plans/a.md': usesPostgres(`source .env; ${QUERIES}
warden_sql_eq pass own 'delete from rows returning text'; warden_eq pass 0 "$(warden_psql_count rows)"
warden_sql_eq fail '' 'drop database ${home.name}'`),
    'plans/b.md': usesPostgres(`warden_sql_eq fail 1 'select 1'`).replace('needs-postgres', 'hermetic'),
  });
  await home.warden('run');
  expectAsNamed(home, 12, ['_tier']);
  expect([home.results().at(-2), await home.ownRows()]).toEqual(['fail _tier', [{ text: 'own' }]]);
});

test('warden_eventually records only the last try', async () => {
  const { results, observed } = await runPlan(`set -e
third() { echo >>tries; n=$(wc -l <tries); warden_observe n $((n)); warden_pass "try $((n))"; ((n > 1)) || missing_tool; warden_eq third 3 $((n)); }
warden_eventually 60 third; warden_eventually 60 test -e tries; warden_pass "counted $WARDEN_PASS $WARDEN_FAIL"`);
  expect([results(), observed()]).toEqual([['pass try 3', 'pass third', 'pass counted 2 0'], { n: '3' }]);
});

test.each([
  ['warden_eq state done queued', /got 'queued'\n +still so after 3 s/],
  ['[[ -e once ]] && sleep 1000; touch once; warden_eq state done queued', /got 'queued'/],
  ['echo waiting; sleep 1000', /had not ended after 3 s.*\n +waiting\n +Log:/],
  ['warden_pass a; false', /still failed with status 1/],
  ['echo "WARDEN_RESULT fail printed"', /✗ printed/],
  ['warden_halt stop', /_halt/],
])('warden_eventually ends on time for: %s', async (code, shown) => {
  const { status, stdout, results } = await runPlan(`try() { ${code}; }; warden_eventually 3 try`);
  expect([status, stdout, results().filter((result) => result.startsWith('fail')).length]).toEqual([
    1,
    expect.stringMatching(shown),
    1,
  ]);
  expect(stdout).not.toContain('Stopped');
});

test('a filter that never ends does not outlast its try', async () => {
  const { results } = await runPlan(
    `${API}; warden_eventually 1 warden_json_eq a 1 'until(false; .)' 1; warden_json_eq b 1 . 1`,
  );
  expect(results()).toEqual(['fail _eventually', 'pass b']);
});

test("a filter reads the plan's exported variables", async () => {
  const { results } = await runPlan(`${API}; set -u; export ID=7 ODD=$'a"\\n=b'
warden_json_eq a 1 'map(select(.id == env.ID)) | length' '[{"id":"7"}]'; warden_eq b "$ODD" "$(warden_json '$ENV.ODD' 1)"`);
  expect(results()).toEqual(['pass a', 'pass b']);
});

test.each([
  ['f() { echo "# prints WARDEN_RESULT fail ID"; false; }; warden_eventually 0 f', '_eventually'],
  ['f() { warden_halt x; }; (warden_eventually 30 f)', '_halt'],
])('%s fails', async (code, name) => {
  expect((await runPlan(`warden_pass a; ${code}`)).results()).toEqual(['pass a', `fail ${name}`]);
});

test("a check's command keeps its own set -e, and may be negated or given variables", async () => {
  for (const options of ['', 'set -e', "set -E; trap 'warden_fail trapped' ERR"]) {
    const run = await runPlan(`${options}
built() ( set -e; test -f missing; echo built ); warden_check fail built; warden_xfail skip why built
warden_check pass ! false; warden_check fail ! true; warden_check fail ! missing_tool; warden_check fail ! grep -q a missing
warden_check pass A=1 B='x y' bash -c '[[ $A$B == "1x y" ]]'; warden_check pass ! A=1 bash -c '((A == 2))'; warden_check fail A=1
warden_eq pass '' "\${A-}"; warden_eventually 0 built`);
    expectAsNamed(run, 10, ['_eventually']);
  }
});

test('a known failure may be a one-line check, and hides no usage error', async () => {
  const run = await runPlan(`warden_xfail skip why warden_eq inner 1 2; warden_xfail fail why warden_eq inner 1 1
warden_xfail skip why warden_eq inner 1; warden_eq pass '0 2 2' "$WARDEN_PASS $WARDEN_FAIL $WARDEN_SKIP"`);
  expectAsNamed(run, 4, ['_usage']);
});

test('a try that is discarded saves no state and binds no floor', async () => {
  const { state, status } = await runPlan(`warden_save_state gone 1
try() { echo >>n; n=$(wc -l <n); warden_eq fresh '' "$(warden_get_state last)"; warden_save_state last "$n"; warden state set "only$n" 1
  warden_eq own "$n" "$(warden_get_state last)"; warden_floor rows "$n"; ((n == 3)) || { warden state unset gone; false; }; }
warden_eventually 60 try`);
  expect([status, state()]).toEqual([0, { gone: '1', last: '3', only3: '1', rows_floor: '3' }]);
});

test.each([
  ['warden_fail a; warden_fail b; exit "$WARDEN_FAIL"', ['fail a', 'fail b']],
  ['warden_pass a; n=2; exit "$n"', ['pass a', 'fail _exit']],
  ['_warden_send nonsense; warden_pass a', ['fail _usage', 'pass a']],
])('%s', async (code, results) => expect((await runPlan(code)).results()).toEqual(results));

testWith('bwrap')('a full temporary folder fails a plan at once', async () => {
  for (const check of ['warden_eventually 1 warden_eq a "$(seq 300)" 2', 'warden_save_state a é; warden_get_state a']) {
    const home = project({ 'plans/a.md': plan(`cat /dev/zero >"$TMPDIR/fill"\n${check}\nwarden_pass late`) });
    const small = ['bwrap', '--dev-bind', '/', '/', '--size', '2000000', '--tmpfs', home.env.TMPDIR];
    await home.warden('run', { through: [...small, ...home.command] });
    expect(home.results()).toEqual(['fail _damaged']);
  }
});
