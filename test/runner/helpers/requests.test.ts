import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { afterAll, describe, expect, onTestFinished } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const test = testWith('curl');
const SECRET = 'Zq81tk9fLmPw07vXb';
const API = 'source "$WARDEN_LIB/api.sh"; source "$WARDEN_LIB/wait.sh"\n';
const wire = [];
const cut = new Set();

async function answer(request, response) {
  const sent = Buffer.concat(await request.toArray()).toString('latin1');
  const { method, url, headers } = request;
  const { pathname, searchParams } = new URL(url.replace(/(?<=^\/echo)\/.*/, ''), 'http://shop');
  const [, route, value] = pathname.split('/');
  if (route === 'wire') wire.push({ method, url, headers, sent });
  if (route === 'cut' && !cut.has(url) && cut.add(url))
    return response.writeHead(500).write('a', () => request.socket.destroy());
  const user = route === 'signin' && JSON.parse(sent).email;
  const [status, body, more] = {
    n: [200, `{"n":${value},"none":null}`],
    to: [Number(value), '', { location: searchParams.get('url') ?? '/echo' }],
    echo: [200, JSON.stringify({ method, url, sent, q: searchParams.get('q'), ...headers })],
    cookie: [200, '{}', { 'set-cookie': `guest=${value}; Path=/` }],
    signin:
      user === 'eve'
        ? [302, '', { location: '/signin/?failed', 'set-cookie': 'sid=none' }]
        : [200, `{"token":"of-${user}"}`, { 'set-cookie': `sid=${user}; Path=/; HttpOnly` }],
    gzip: [200, gzipSync('{"n":1}'), { 'content-encoding': 'gzip' }],
    br: [200, brotliCompressSync('{"n":1}'), { 'content-encoding': 'br' }],
    greek: [200, Buffer.from('"\xe1\xe2"', 'latin1'), { 'content-type': 'application/json; charset=windows-1253' }],
    euro: [200, Buffer.from('"5\x80"', 'latin1'), { 'content-type': 'text/plain; charset=windows-1252' }],
    bytes: [200, Buffer.from([0, 255, 10, 0]), { 'content-type': 'image/png; charset=ISO-8859-1' }],
    key: [200, JSON.stringify({ private_key: `-----BEGIN-----\n${SECRET}\n-----END-----` })],
    deep: [200, `${'['.repeat(20_000)}1.0${']'.repeat(20_000)}`],
    invalid: [422, '{"password":"required"}'],
    oauth: [302, '', { location: `/back#access_token=${SECRET}` }],
  }[route] ?? [404, '{}'];
  response.writeHead(status, more).end(body);
}

const servers = [createServer(answer), createServer(answer)];
const [SERVER_URL, OTHER] = await Promise.all(
  servers.map(async (server) => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  }),
);
afterAll(() => servers.map((server) => server.close()));

const FILES = {
  '../.curlrc': 'location\n',
  '../custom.sh': '_warden_authed_curl_custom_impl() { curl -H Key:mine "$@"; }',
  '../note.txt': 'a b\r\nc&d\n',
  '../child.sh': `${API}warden_http GET /n/2\n`,
  '../jobs.sh': `${API}warden_http GET /n/1; warden_http GET /n/2 & wait; warden_json_eq a 1 .n\n`,
};
const ENV = { SERVER_URL, OTHER, WARDEN_AUTH_SIGNIN_URL: '/signin' };
const BEARER = 'WARDEN_AUTH_STRATEGY=jwt-bearer\n';
const sends = (what, filter, options = '') => `warden_http GET /echo ${options}; warden_json_eq a '${what}' ${filter}`;

const CASES = [
  ['warden_http DELETE /to/303 -- -L; warden_json_eq a GET .method'],
  ['warden_http DELETE /to/303 -- -vL --http1.0; warden_json_eq a GET .method'],
  ['warden_http POST /to/307 -- -L -d x=1; warden_json_eq a x=1 .sent'],
  ['warden_http GET /to/302 -- --http1.0; warden_status_eq a 302'],
  [
    `${BEARER}warden_signin ada pw; warden_http GET "/to/302?url=$OTHER/echo" -- -L; warden_json_eq a null .authorization`,
  ],
  [`export http_proxy=http://127.0.0.1:9; ${sends('GET', '.method', '-- --http1.0')}`],
  [`warden_http GET '/echo?q=Zoë b'; warden_json_eq a 'Zoë b' .q`],
  ['warden_eq a "1 1" "$(warden_api_json_path /gzip .n) $(warden_api_json_path /br .n)"'],
  ['warden_http GET /euro; warden_json_eq a 5€ .'],
  ...['', '--http1.0'].flatMap((route) => [
    [`warden_http GET /echo/../é/./a -- --path-as-is ${route}; warden_json_eq a /echo/../%C3%A9/./a .url`],
    [`warden_http GET '/echo/x/../%2e%2e/a\\b?q=1' -- ${route}; warden_json_eq a '/echo/%2e%2e/a\\b?q=1' .url`],
    [`warden_http GET /n/1 -- -o new/in/file --create-dirs ${route}; warden_json_eq a 1 .n "$(<new/in/file)"`],
    [`warden_http GET /n/7 -- -O --output-dir in --create-dirs ${route}; warden_eq a "$(<in/7)" "$(warden_body)"`],
    [
      `warden_http POST /echo -- -F a=1 -H 'Content-Type: multipart/form-data' ${route}
      warden_json_eq a true '(.["content-type"] / "=")[1] as $boundary | .sent | startswith("--" + $boundary)'`,
    ],
  ]),
  [`warden_http POST /echo -- -H 'Content-Length: 0'; warden_status_eq a 200`],
  ['warden_http GET /echo -L', 'fail _usage'],
  ['warden_http GET /greek; warden_json_eq a αβ .'],
  [
    'warden_http GET /bytes -- -o saved; warden_body >printed; warden_eq a 00ff0a0000ff0a00 "$(cat saved printed | od -An -tx1 | tr -d " ")"',
  ],
  ['warden_http POST /echo -- --data-binary @note.txt; warden_json_eq a 9 ".sent | length"'],
  ['warden_http POST /echo -- -d @<(echo piped); warden_json_eq a piped .sent'],
  [`warden_set_header Content-Type a/b; warden_http POST /echo {}; warden_json_eq a a/b '.["content-type"]'`],
  ['warden_lacks a Traceback "$(warden_authed_curl -f "$SERVER_URL/none")"', 'fail _error', 'pass a'],
  ['warden_http POST /invalid; warden_json_eq "it is required" required .password', 'pass it is required'],
  ['warden_http GET /n/1; warden_http GET "/cut/$EPOCHREALTIME" || warden_pass a'],
  ['warden_http GET /deep; warden_json_eq a 1 .n; warden_pass b', 'fail a', 'pass b'],
  ['warden_http GET "/to/302?url=$OTHER/echo" -- -L --oauth2-bearer mine; warden_json_eq a null .authorization'],
  [
    'export WARDEN_AUTH_STRATEGY=custom WARDEN_AUTH_CUSTOM=custom.sh; warden_http GET "/to/302?url=$OTHER/echo" -- -L; warden_json_eq a null .key',
  ],
  ['warden_http POST /echo -- -d @missing', 'fail _error'],
  [`warden_http GET /echo -- -H $'A: b\\r\\nC: d'`, 'fail _error'],

  [`warden_wait_http /cookie/g1; warden_signin ada pw; ${sends('guest=g1; sid=ada', '.cookie')}`],
  [`warden_api_get /cookie/g1; warden_signin bob pw; warden_signin ada pw; ${sends('sid=ada', '.cookie')}`],
  [`warden_authed_curl "$SERVER_URL/cookie/g2"; ${sends('guest=g2', '.cookie')}`],
  [
    `warden_signin ada pw; curl -q -b "$WARDEN_AUTH_COOKIE_JAR" -c "$WARDEN_AUTH_COOKIE_JAR" "$SERVER_URL/cookie/g3"
    warden_http GET /echo; warden_json_eq a '["guest=g3","sid=ada"]' '.cookie / "; " | sort'`,
  ],
  ...["-H 'Cookie: sid=eve'", '-b sid=eve'].flatMap((own) => [
    [`warden_signin ada pw; warden_json_eq a sid=eve .cookie "$(warden_authed_curl ${own} "$SERVER_URL/echo")"`],
    [`warden_signin ada pw; warden_authed_curl ${own} "$SERVER_URL/n/1"; ${sends('sid=ada', '.cookie')}`],
  ]),
  [`${BEARER}warden_set_header Authorization old; warden_signin ada pw; ${sends('Bearer of-ada', '.authorization')}`],
  [`WARDEN_AUTH_TOKEN=mine; ${sends('Bearer mine', '.authorization')}`],
  ['warden_signin eve pw', 'fail _error'],
  [`${BEARER}warden_signin bob pw; (warden_signin ada pw); ${sends('Bearer of-ada', '.authorization')}`],
  [`${BEARER}warden_check in warden_signin ada pw; warden_eq a of-ada "$WARDEN_AUTH_TOKEN"`, 'pass in', 'pass a'],
  [`${BEARER}warden_signin ada pw; WARDEN_AUTH_TOKEN=mine; ${sends('Bearer mine', '.authorization')}`],
  [`${BEARER}warden_signin ada pw; ${sends('Own 1', '.authorization', '-- -H "authorization: Own 1"')}`],

  ['warden_http GET /n/1; warden_api_post /n/2 {}; warden_json_eq a 2 .n'],
  [
    'warden_http GET /n/1; : "$(warden_api_status GET /n/2)"; { warden_json_eq a 2 .n; } & : "$(warden_api_get /n/3)"; wait',
  ],
  ['warden_http GET /n/1; { : "$(warden_api_get /n/2)"; } & wait; warden_json_eq a 1 .n'],
  ['warden_http GET /n/1; bash child.sh; warden_json_eq a 2 .n'],
  ['bash jobs.sh'],
  ['warden_http GET /n/1; read -r < <(warden_api_get /n/2); warden_json_eq a 2 .n'],
  [
    'get() { warden_api_get "$1"; }; warden_http GET /n/1; while read -r; do :; done < <(get /n/2); warden_json_eq a 2 .n',
  ],
  ['warden_http GET /n/1; exec 3< <(warden_api_get /n/2); cat <&3; warden_json_eq a 1 .n'],
  ['has() { warden_json_eq "$1" "$2" .n; }; has a "$(warden_api_json_path /n/1 .n)"', 'fail _usage'],
  ['has() { warden_http GET /n/1; warden_json_eq a "$1" .n; }; has "$(warden_api_json_path /n/1 .n)"'],
  ['field() { warden_json ".$1"; }; warden_http GET /n/1; echo {} | field n', 'fail _usage'],
  [
    'warden_http GET /n/1; warden_authed_curl "$SERVER_URL/none"; warden_status_eq a 404; warden_json_eq b 1 .n',
    'pass a',
    'fail b',
  ],
  ['warden_json_eq a "$(warden_api_json_path /n/1 .n)" .n', 'fail _usage'],
  ['warden_json_eq a 1 .n "$(warden_api_get /n/1)"; warden_status_eq b 200', 'pass a', 'pass b'],
  ['warden_http GET /n/1; : "$(warden_json .n <<<{})"', 'fail _usage'],

  ['warden_http GET /n/1; warden_eq a null "$(warden_json .none)"; warden_json_eq b null .absent', 'pass a', 'pass b'],
  ...['.absent', '.none.deeper', '[.] | .[0].absent', 'select(.n).absent', '[.][1]', 'env.unexported'].map((filter) => [
    `unexported=1; warden_http GET /n/1; id=$(warden_json '${filter}')`,
    'fail _error',
  ]),
  ['warden_http GET /n/50.0; warden_json_eq a 50 .n'],
  ['warden_http GET /n/9007199254740993; warden_json_eq a 9007199254740992 .n', 'fail a'],
];

describe('outside a sandbox', () => {
  for (const [code, ...results] of CASES)
    test(code, async () => {
      expect((await runPlan(API + code, FILES, ENV)).results()).toEqual(results.length > 0 ? results : ['pass a']);
    });

  for (const code of [
    'warden_http GET /key; warden_fail a "$(warden_json .private_key)"',
    'warden_fail a "$(warden_authed_curl "$SERVER_URL/key" | cut -d \\\\ -f 2)"',
    'warden_http GET /oauth; warden_header_eq a /home location',
    `warden_http GET "/cookie/$(cat raw)"; warden_header_eq a none set-cookie`,
    'warden_http POST /echo -- -F "user[password]=<raw"; warden_json_eq a none .sent',
    'warden_http GET /echo -- -H "X-Api-Key: $(cat raw)"; warden_fail a "$(cat raw)"',
    'echo "DB_PASSWORD=\'two $(cat raw)\'" >env.txt; warden_attach env.txt; warden_fail a "$(cat env.txt)"',
  ])
    test(`a secret that passes is masked: ${code}`, async () => {
      const { results, contents } = await runPlan(API + code, { '../raw': SECRET }, ENV);
      expect(results()).toEqual(['fail a']);
      expect(contents('logs') + contents('runs')).not.toContain(SECRET);
    });
});

testWith('curl', 'bwrap')('in a sandbox the same holds, and the files of options are its own', async () => {
  const passing = CASES.filter((one) => one.length === 1);
  const home = project({
    ...FILES,
    'warden.config.sh': `WARDEN_ISOLATE=1; WARDEN_REACH=(${[SERVER_URL, OTHER].map((url) => new URL(url).host).join(' ')})`,
    ...Object.fromEntries(passing.map(([code], n) => [`plans/${n}.md`, plan(API + code, 'needs-server')])),
  });
  expect((await home.warden('run --jobs 2', { env: ENV })).stderr).toBe('');
  expect([home.results(), home.exists('../saved')]).toEqual([passing.map(() => 'pass a'), false]);
});

test('a proxy gets the requests to other hosts', async () => {
  const code = 'export http_proxy=$OTHER; warden_http GET http://shop.test/echo; warden_json_eq a shop.test .host';
  expect((await runPlan(API + code, FILES, ENV)).results()).toEqual(['pass a']);
});

testWith('curl', 'openssl')('a certificate needs -k, or an authority that curl knows', async () => {
  const home = project({});
  const [key, cert] = ['key', 'cert'].map((name) => `${home.root}/${name}`);
  const words = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=shop -addext subjectAltName=IP:127.0.0.1'.split(' ');
  await execa('openssl', [...words, '-keyout', key, '-out', cert]);
  const server = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const code = `warden_http GET /n/1 || warden_pass refused; warden_http GET /n/2 -- -k; warden_json_eq insecure 2 .n
export CURL_CA_BUNDLE=${cert}; warden_http GET /n/3; warden_json_eq trusted 3 .n`;
  const { results } = await runPlan(API + code, {}, { SERVER_URL: `https://127.0.0.1:${server.address().port}` });
  expect(results()).toEqual(['pass refused', 'pass insecure', 'pass trusted']);
});

test('the runner sends what curl sends', async () => {
  const text = fc
    .string({ unit: fc.constantFrom(...'ab1 é&=+%"/~'), minLength: 1, maxLength: 8 })
    .map((one) => `x${one}x`);
  const option = (...makers) =>
    fc.array(
      fc.tuple(fc.constantFrom(...makers), text).map(([make, one]) => make(one)),
      { maxLength: 3 },
    );
  const data = option(
    ...['-d', '--data-raw', '--data-binary'].flatMap((name) => [
      (one) => `${name} '${one}'`,
      () => `${name} @note.txt`,
    ]),
    (one) => `--data-urlencode 'n=${one}'`,
    () => '--data-urlencode n@note.txt',
  );
  const form = option(
    (one) => `-F 'n=${one}'`,
    (one) => `--form-string 'n=@${one}'`,
    () => '-F f=@note.txt',
    () => "-F 'f=<note.txt'",
    () => "-F 'f=@note.txt;type=a/b;filename=c.png'",
  );
  const headers = option(
    (one) => `-H 'X-A: ${one}'`,
    (one) => `-u 'ada:${one}'`,
    () => "-H 'X-Empty;'",
    () => '-H Accept:',
    () => '-e http://from.test',
  );
  const samples = await fc.sample(fc.tuple(fc.oneof(data, form), headers), { seed: 27, numRuns: 40 });
  const lines = samples.map((parts) => {
    const options = `-A same -d '' ${parts.flat().join(' ')}`.replace(/-d '' (?=-F|--form)/, '');
    return `warden_http PUT /wire -- ${options}; warden_http PUT /wire -- ${options} --tcp-nodelay; curl -qs -X PUT ${options} "$SERVER_URL/wire"`;
  });
  expect((await runPlan(`${API}${lines.join('\n')}\nwarden_pass a`, FILES, ENV)).results()).toEqual(['pass a']);
  const seen = wire.map(({ headers: { connection, 'content-length': length, ...headers }, ...rest }) => {
    const boundary = /boundary=(.*)/.exec(headers['content-type'])?.[1] ?? 'no boundary';
    return JSON.parse(JSON.stringify({ ...rest, headers }).replaceAll(boundary, 'B'));
  });
  expect(seen).toHaveLength(3 * samples.length);
  for (const at of samples.keys())
    expect([seen[3 * at], seen[3 * at + 1]], lines[at]).toEqual([seen[3 * at + 2], seen[3 * at + 2]]);
});
