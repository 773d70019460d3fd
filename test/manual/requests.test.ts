import { once } from 'node:events';
import { createServer } from 'node:http';
import { deflateSync } from 'node:zlib';
import { afterAll, expect } from 'vitest';
import { eitherWay, expectCases, reaching } from './support.ts';

const SECRET = 'Zq81tk9fLmPw07vXb';

const GROUPS = [
  { api_keys: [{ id: 'row-1234-a', label: 'staging', value: `${SECRET}0` }] },
  { tokens: { access: `${SECRET}1`, expires: '2027-01-02T10:00:00Z' } },
  { password: ['This field is required.'], token: [`${SECRET}2`] },
].map((group) => JSON.stringify(group));

const server = createServer(async (request, reply) => {
  const sent = Buffer.concat(await request.toArray()).toString();
  const { method, url, headers } = request;
  const [, route, value] = url.split(/[/?]/);
  if (route === 'hang') return;
  if (route === 'to') reply.writeHead(Number(value), { location: '/echo' }).end();
  else if (route === 'deflate') reply.writeHead(200, { 'content-encoding': 'deflate' }).end(deflateSync('{"n":1}'));
  else if (route === 'lines') reply.writeHead(200, { 'content-type': 'application/jsonl' }).write('1\n2\n');
  else if (route === 'group') reply.end(GROUPS[value]);
  else if (route === 'issue') reply.end(JSON.stringify({ access_token: SECRET }));
  else if (route === 'signin') {
    const { login, word, email } = JSON.parse(sent);
    reply.setHeader('set-cookie', 'sid=ada').end(JSON.stringify({ token: email, data: { jwt: `${login}-${word}` } }));
  } else reply.setHeader('x-kind', 'echo').end(JSON.stringify({ method, url, sent, ...headers }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close().closeAllConnections());
const SERVER_URL = `http://127.0.0.1:${server.address().port}`;

const sends = (value, filter, options = '') =>
  `warden_http GET /echo ${options}; warden_json_eq a '${value}' '${filter}'`;
const fits = (pattern, value) =>
  `warden_http POST /echo '${value}'; warden_json_like a '${pattern}' '.sent | fromjson'`;
const WITHOUT_CURL = 'PATH=$PWD/bin:$PATH; ';

const CASES = {
  '301 and 302 after a POST': [
    'for n in 301 302; do warden_http POST /to/$n {} -- -L; warden_json_eq $n GET .method; done',
    'pass 301',
    'pass 302',
  ],
  'options that need no process': [
    `${WITHOUT_CURL}warden_http GET /echo -- -G -d q=1 -b a=b -A me -e from -u a:b -k --compressed --max-time 60 -D head
warden_json_like a '{"url":"/echo?q=1","cookie":"a=b","user-agent":"me","referer":"from","authorization":"Basic YTpi"}'
warden_check b grep -qi '^x-kind: echo' head`,
    'pass a',
    'pass b',
  ],
  'another option needs curl': [`${WITHOUT_CURL}warden_http GET /echo -- --http1.0 || warden_pass a`],
  '--json': [
    `warden_http POST /echo -- --json '[1]'; warden_json_eq a 'application/json[1]' '.["content-type"] + .sent'`,
  ],
  '--max-time': ['warden_http GET /hang -- --max-time 0.1 || warden_pass a'],
  'a file that the plan made': [
    `f=$(mktemp); echo made >"$f"; warden_http POST /echo -- -F "f=@$f"; warden_contains a made "$(warden_json .sent)"`,
  ],
  deflate: ['warden_http GET /deflate; warden_json_eq a 1 .n'],
  "-u replaces the session's header": [
    `WARDEN_AUTH_STRATEGY=jwt-bearer; warden_signin ada pw; ${sends('Basic YTpi', '.authorization', '-- -u a:b')}`,
  ],
  'an empty value takes a header away': [
    `warden_set_header X-A 1; warden_set_header X-A ''; ${sends('null', '.["x-a"]')}`,
  ],
  'signing out takes away secret headers': [
    `warden_set_header X-Team red; warden_set_header X-Api-Key words; warden_signout; ${sends('red', '.["x-team"] + .["x-api-key"]')}`,
  ],
  'a child script has the session': [
    `warden_as ada; warden_signin ada pw; bash -c 'source "$WARDEN_LIB/api.sh"; warden_http GET /echo; warden_json_eq a sid=ada .cookie'`,
  ],
  'the next plan does not': [sends('null', '.cookie')],
  "the sign-in's fields and the token's path": [
    `WARDEN_AUTH_STRATEGY=jwt-bearer WARDEN_AUTH_USERNAME_FIELD=login WARDEN_AUTH_PASSWORD_FIELD=word WARDEN_AUTH_TOKEN_PATH=.data.jwt
warden_signin ada pw; ${sends('Bearer ada-pw', '.authorization')}`,
  ],
  "a key's variable and header": [
    `WARDEN_AUTH_STRATEGY=api-key WARDEN_AUTH_TOKEN_ENV=MINE WARDEN_AUTH_HEADER=X-Mine; export MINE=k1
warden_signin ada pw; ${sends('k1', '.["x-mine"]')}`,
  ],
  'a custom strategy': [
    `WARDEN_AUTH_STRATEGY=custom WARDEN_AUTH_CUSTOM=custom.sh; warden_signin ada pw; ${sends('Token ada', '.authorization')}`,
  ],
  "a stream's ^ and $ match at each line": ["warden_stream /lines '^2$'; warden_json_eq a '[1,2]' ."],
  // The stream may wait longer than the test may run, so the case passes only if the match ends the wait.
  'a stream through curl ends at its match': [
    `set -e; WARDEN_AUTH_STRATEGY=custom WARDEN_AUTH_CUSTOM=custom.sh; warden_signin ada pw
warden_stream /lines '^2$' 1000; warden_json_eq a '[1,2]' .; warden_stream /lines 3 0.2 || warden_pass b`,
    'pass a',
    'pass b',
  ],
  'secrets in a list or an object': [
    'for n in 0 1 2; do warden_pass "$n" "$(warden_api_get /group/$n)"; done',
    'pass 0',
    'pass 1',
    'pass 2',
  ],
  'placeholders that fit': [
    fits(
      '["<uuid>","<boolean>","<number>","<string>","<~^jam->"]',
      '["123e4567-e89b-42d3-a456-426614174000",false,1.5,"","jam-1"]',
    ),
  ],
  'placeholders that do not': [
    [fits('"<uuid>"', '"123"'), fits('"<boolean>"', '0'), fits('"<integer>"', '1.5'), fits('"<string>"', 'null')].join(
      '\n',
    ),
    ...Array(4).fill('fail a'),
  ],
  'a secret that was received': [`warden_http GET /issue; warden_pass "$(warden_body | cut -d '"' -f 4)"`, 'pass ***'],
};

eitherWay(({ test, make }) => {
  test('requests, sessions and patterns', async () => {
    const files = {
      'warden.config.sh': reaching(SERVER_URL),
      '../bin/curl': '#!/bin/sh\nexit 7',
      '../custom.sh': `_warden_signin_custom_impl() { WARDEN_AUTH_TOKEN=$1; }
_warden_authed_curl_custom_impl() { curl -sS -H "Authorization: Token $WARDEN_AUTH_TOKEN" "$@"; }`,
    };
    const home = make(files, { SERVER_URL, WARDEN_AUTH_SIGNIN_URL: '/signin' });
    await home.shell('chmod +x bin/curl');
    await expectCases(home, CASES, { first: 'source "$WARDEN_LIB/api.sh"\n', labels: ['needs-server'] });
    expect(home.contents('runs', 'logs')).not.toContain(SECRET);
    expect(home.asserts().map(({ detail }) => detail)).toEqual(
      expect.arrayContaining(GROUPS.map((group) => group.replace(new RegExp(`${SECRET}\\d`), '***'))),
    );
  }, ['curl']);
});
