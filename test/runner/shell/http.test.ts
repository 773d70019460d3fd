import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startApp, TOKEN } from '../../support/app.ts';
import { ROOT, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const test = testWith('curl', 'jq');
const API =
  'set -u; IFS=$\'\\n\\t\'\nsource "$WARDEN_LIB/api.sh"\nwho() { warden_pass "$1 $(warden_api_json_path "$URL/me" .by)"; }\n';
const CUSTOM = `_warden_signin_custom_impl() { WARDEN_AUTH_TOKEN=$AUTH_API_KEY; }
_warden_authed_curl_custom_impl() { curl -sS -H "X-API-Key: $WARDEN_AUTH_TOKEN" "$@"; }`;

async function withStrategy(strategy, code, more = {}) {
  const app = await startApp();
  const usesKey = strategy === 'api-key' || strategy === 'custom';
  const env = {
    ...app,
    WARDEN_AUTH_STRATEGY: strategy,
    WARDEN_AUTH_SIGNIN_URL: `${app.URL}/signin`,
    WARDEN_AUTH_CUSTOM: 'custom.sh',
    WARDEN_AUTH_ORIGIN: app.URL,
    ...(usesKey && { AUTH_API_KEY: TOKEN }),
    ...more,
  };
  return runPlan(API + code, { '../custom.sh': CUSTOM }, env);
}

for (const [strategy, way] of Object.entries({
  'cookie-session': 'cookie',
  'jwt-cookie': 'cookie',
  'jwt-bearer': 'bearer',
  'api-key': 'key',
  'basic-auth': 'basic',
  custom: 'key',
})) {
  test(`${strategy} signs in and out, and its token stays out of the log`, async () => {
    const { results, contents } = await withStrategy(
      strategy,
      'warden_signin ann "$GOOD"; who in\nwarden_token; warden_authed_curl -v "$URL/me"\nwarden_signout; who out',
    );
    expect(results()).toEqual([`pass in ${way}`, 'pass out nobody']);
    expect(contents('logs')).toMatch(/(Cookie|Authorization|X-API-Key): .*\*\*\*/);
    expect(contents('logs')).not.toContain(TOKEN);
  });
}

for (const strategy of ['cookie-session', 'jwt-bearer']) {
  test(`${strategy}: a rejected sign-in fails, and leaves no credentials`, async () => {
    const { results } = await withStrategy(
      strategy,
      'warden_signin ann "$GOOD"\nwarden_signin ann wrong || who refused',
    );
    expect(results()).toEqual(['pass refused nobody']);
  });
}

test("one call may choose another strategy than the config's", async () => {
  const { results } = await withStrategy('form', 'WARDEN_AUTH_STRATEGY=basic-auth warden_signin ann "$GOOD"; who in');
  expect(results()).toEqual(['pass in basic']);
});

test("the manual's custom sign-in works", async () => {
  const [custom] = /^_warden_signin_custom_impl[^`]*/m.exec(readFileSync(join(ROOT, 'docs/requests.md'), 'utf8'));
  const app = await startApp();
  const env = { ...app, SERVER_URL: app.URL, WARDEN_AUTH_STRATEGY: 'custom', WARDEN_AUTH_CUSTOM: 'custom.sh' };
  const code = 'warden_signin ann "$GOOD"; who in; warden_signin ann wrong || warden_pass refused';
  expect((await runPlan(API + code, { '../custom.sh': custom }, env)).results()).toEqual([
    'pass in token',
    'pass refused',
  ]);
});

test('a slot signs in, and a named cookie jar is removed when the run ends', async () => {
  const code =
    'WARDEN_USERS_admin_email=ann WARDEN_USERS_admin_password=$GOOD\nwarden_signin_as admin; [[ -s jar ]] && who slot';
  const { results, exists } = await withStrategy('cookie-session', code, { WARDEN_AUTH_COOKIE_JAR: 'jar' });
  expect([results(), exists('../jar')]).toEqual([['pass slot cookie'], false]);
});

test('the api helpers', async () => {
  const { results } = await withStrategy(
    'cookie-session',
    `warden_pass "$(warden_api_post "$URL/echo" '{"a":"@b"}') $(warden_api_get "$URL/none") $(warden_api_status GET "$URL/none")"
warden_pass "[$(warden_api_json_path "$URL/me" .admin)] [$(warden_api_json_path "$URL/me" .no.such)]"
warden_api_status_eq created 201 POST "$URL/echo" 1
warden_api_status_eq denied 200 GET "$URL/me"`,
  );
  expect(results()).toEqual(['pass {"got":{"a":"@b"}} {} 404', 'pass [false] []', 'pass created', 'fail denied']);
});

test("a wrong status shows the start of the answer's body, masked", async () => {
  const { asserts } = await runPlan(
    `source "$WARDEN_LIB/api.sh"; warden_api_status_eq echoed 200 POST "$URL/echo" '"'$A_TOKEN'"'`,
    {},
    { ...(await startApp()), A_TOKEN: 'leak-0123456789' },
  );
  expect(asserts()[0].detail).toContain('Body: {"got":"***"}');
});

test('waiting for a port or any status ends by its deadline, even if the server hangs', async () => {
  const { results } = await runPlan(
    `source "$WARDEN_LIB/wait.sh"
warden_wait_port 127.0.0.1 "$PORT" && warden_pass port
warden_wait_http "$URL/login" && warden_wait_http "$URL/none" 30 404 && warden_pass status
warden_wait_http "$URL/hang" 1 || warden_pass "hang $?"
warden_wait_port 127.0.0.1 9 1 || warden_pass "closed $?"`,
    {},
    await startApp(),
  );
  expect(results()).toEqual(['pass port', 'pass status', 'pass hang 1', 'pass closed 1']);
});

testWith('hurl')('a hurl file is one assertion, and its output is logged on failure', async () => {
  const { results, contents } = await runPlan(
    'source "$WARDEN_LIB/hurl.sh"\nwarden_hurl_test page.hurl --variable url="$URL/login"\nwarden_hurl_test page.hurl missing --variable url="$URL/none"',
    { '../page.hurl': 'GET {{url}}\nHTTP 200\n' },
    await startApp(),
  );
  expect(results()).toEqual(['pass page', 'fail missing']);
  expect(contents('logs')).toContain('actual value is <404>');
});
