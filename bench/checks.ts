// Cases in the shape of SCALING, for the helpers that check an app.
import { plan } from '../test/support/files.ts';
import { folder, pathOf, warden } from './harness.ts';
import { databaseWith, Missing } from './services.ts';
import { inEachWay } from './ways.ts';

/**
 * `/N` gives a JSON list of N rows of about 100 bytes, and `/N?open` never ends it.
 * `/login/N` is a page with N such rows and a form.
 */
const SERVER = `require('http').createServer(({ method, url }, reply) => {
  const rows = Array.from({ length: Number(/\\d+/.exec(url)) }, (_, id) => ({ id, text: String(id).padEnd(80, ' lorem') }));
  if (method === 'POST') reply.writeHead(303, { location: '/1', 'set-cookie': 'sid=' + crypto.randomUUID() + '; Path=/' }).end();
  else if (!url.startsWith('/login')) reply[url.endsWith('?open') ? 'write' : 'end'](JSON.stringify(rows));
  else reply.setHeader('content-type', 'text/html').end(rows.map(({ text }) => '<p>' + text + '</p>').join('') +
    '<form method=post><input type=hidden name=csrf value=7><input type=email name=email><input type=password name=password><button type=submit>In</button></form>');
}).listen(process.env.PORT, '127.0.0.1')`;
const LIBRARIES = 'for name in api db browser; do source "$WARDEN_LIB/$name.sh"; done\n';
const BY_CURL = 'WARDEN_AUTH_STRATEGY=custom WARDEN_AUTH_CUSTOM=custom.sh; warden_signin ada secret\n';
const BY_FORM = 'WARDEN_AUTH_STRATEGY=form WARDEN_AUTH_SIGNIN_URL=/login/';

/** `codeFor` gives a plan's bash for a size. */
const planOf =
  (codeFor, { configFor, failures = 0, isChild } = {}) =>
  async (size, way) => {
    const code = LIBRARIES + codeFor(size);
    const cwd = folder({
      'plans/a.md': plan(isChild ? 'bash child.sh' : code, 'needs-server', ['needs-postgres']),
      'child.sh': code,
      'custom.sh': '_warden_signin_custom_impl() { :; }\n_warden_authed_curl_custom_impl() { curl -sS "$@"; }',
      'warden.config.sh': `WARDEN_SERVER_START='exec node server.cjs'\n${configFor?.(size) ?? ''}`,
      'server.cjs': SERVER,
    });
    const env = { ...way, DATABASE_URL: await databaseWith('create table rows (id int, text text)') };
    const gives = new RegExp(`Total: \\d+ passed, ${failures} failed`);
    return warden('run', { cwd, env, status: failures > 0 ? 1 : 0, gives });
  };

const loop = (line, { first = '', ...options } = {}) =>
  planOf((size) => `${first}warden_http GET /3\nfor ((i = 0; i < ${size}; i++)); do ${line}; done`, options);
const failing = (codeFor, options) => planOf(codeFor, { ...options, failures: 1 });
const streaming = (mb) => `warden_stream '/${mb}0000?open' '"id":${mb * 10_000 - 1},' && warden_pass a`;
const REQUEST = 'warden_http GET /9; warden_status_eq "c$i" 200';
const PATTERN = `warden_json_like "c$i" '{"id":"<integer>"}' '.[1]'`;

function inBrowser(codeFor) {
  return (size, way) => {
    if (!pathOf('chromium-headless-shell')) throw new Missing('chromium-headless-shell');
    return planOf(codeFor)(size, way);
  };
}

export const CHECKS_SCALING = inEachWay([
  ['`warden_json_eq`', 'checks', 1000, loop('warden_json_eq "c$i" $((i + 2)) ".[2].id + $i"')],
  ['`warden_json_like`', 'checks', 1000, loop(PATTERN)],
  ['`warden_json_like` in a child script', 'checks', 1000, loop(PATTERN, { isChild: true })],
  ['`warden_between`', 'checks', 1000, loop('warden_must warden_between "c$i" 0 - "$i"')],
  [
    '`warden_contains` of `warden_object` and `warden_header`',
    'checks',
    100,
    loop('warden_contains "c$i" GMT "$(warden_object n:="$i" at="$(warden_header date)")"'),
  ],
  ['`warden_sql_eq`', 'checks', 1000, loop(`warden_sql_eq "c$i" "$i" 'select $1::int' "$i"`)],
  ['`warden_http`', 'requests', 100, loop(REQUEST)],
  ['`warden_http` in a child script', 'requests', 100, loop(REQUEST, { isChild: true })],
  ['`warden_http` through curl', 'requests', 100, loop(REQUEST, { first: BY_CURL })],
  ['`warden_authed_curl`', 'requests', 100, loop('warden_check "c$i" warden_authed_curl -f "$SERVER_URL/9"')],
  [
    '`warden_as`',
    'sessions',
    100,
    loop('warden_as "u$i"; warden_set_header X-User "$i"; warden_api_status_eq "c$i" 200 GET /1'),
  ],
  [
    'signing in by a form',
    'users',
    100,
    loop('warden_as "u$i"; warden_check "c$i" warden_signin "u$i@a.test" "word $i"', { first: `${BY_FORM}200\n` }),
  ],
  ['signing in on a long page', 'MB', 1, planOf((mb) => `${BY_FORM}${mb}0000; warden_check a warden_signin a word`)],
  [
    'a response, with two JSON checks',
    'MB',
    5,
    planOf((mb) => `warden_http GET /${mb}0000; warden_json_eq a ${mb}0000 length; warden_json_eq b 7 '.[7].id'`),
  ],
  [
    'a response, with a pattern',
    'MB',
    5,
    planOf((mb) => `warden_http GET /${mb}0000; warden_json_has a '{"id":${mb * 10_000 - 1},"text":"<~lorem>"}'`),
  ],
  [
    'a response, with a pattern that fails',
    'MB',
    5,
    failing((mb) => `warden_http GET /${mb}0000; warden_json_has a '{"id":"<uuid>"}'`),
  ],
  ['a response, with a failed check', 'MB', 5, failing((mb) => `warden_http GET /${mb}0000; warden_status_eq a 201`)],
  ['`warden_stream`', 'MB', 2, planOf(streaming)],
  ['`warden_stream` through curl', 'MB', 2, planOf((mb) => BY_CURL + streaming(mb))],
  [
    '`COPY`',
    'rows',
    500_000,
    planOf(
      (rows) =>
        `seq ${rows} | sed 's/$/,some text of a row/' | psql "$DATABASE_URL" -c 'copy rows from stdin csv'
warden_sql_eq a ${rows} 'select count(*) from rows'; warden_psql_exec 'truncate rows'`,
    ),
  ],
  [
    "a service's log, with a failed check",
    'MB',
    100,
    failing(() => 'warden_eventually 300 test -e logged; rm logged; warden_fail a', {
      configFor: (mb) =>
        `WARDEN_SERVICES=(loud); WARDEN_LOUD_START='yes "GET /items/7 200 in 3 ms for a user agent of some length" | head -c ${mb}000000; touch logged; sleep 999'`,
    }),
  ],
  [
    'failed checks, beside a service',
    'failures',
    100,
    (size, way) => loop('warden_http GET /9; warden_status_eq "c$i" 201', { failures: size })(size, way),
  ],
  [
    'a browser fills, clicks and checks',
    'times',
    20,
    inBrowser(
      (count) => `warden_browser_open "$SERVER_URL/login/200"; for i in {1..${count}}; do
warden_browser_fill '[name=email]' "u$i"; warden_browser_click '[name=password]'; warden_page_has "c$i" lorem; done`,
    ),
  ],
  [
    'a browser signs in',
    'users',
    2,
    inBrowser(
      (count) =>
        `for i in {1..${count}}; do warden_check "c$i" warden_browser_login "$SERVER_URL/login/200" a@a.test word; done`,
    ),
  ],
]);
