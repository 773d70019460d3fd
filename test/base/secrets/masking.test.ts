import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Masker } from '../../../src/base/secrets/masker.ts';
import { MaskedStream } from '../../../src/base/secrets/stream.ts';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

test('however output is cut into writes, it is masked as if it came whole', async () => {
  const secret = fc.stringMatching(/^s[0-9a-c.*\n]{6,12}z$/);
  const filler = fc.oneof(fc.stringMatching(/^[a-cs \n]{0,6}$/), fc.constant('db://u:pass1234@h '));
  const cases = fc.array(secret, { minLength: 1, maxLength: 3 }).chain((secrets) => {
    const text = fc.array(fc.oneof(filler, fc.constantFrom(...secrets))).map((parts) => parts.join(''));
    return fc.tuple(fc.constant(secrets), text, fc.iterator(fc.integer({ min: 1, max: 9 }), { minLength: Infinity }));
  });
  await fc.assert(
    fc.property(cases, ([secrets, text, sizes]) => {
      const masker = new Masker(secrets);
      const stream = new MaskedStream(masker);
      let masked = '';
      for (let at = 0, size = 0; at < text.length; at += size) {
        size = sizes.next().value;
        masked += stream.push(text.slice(at, at + size));
      }
      masked += stream.end();
      expect(masked).toBe(masker.mask(text));
      expect([...secrets, 'pass1234'].filter((hidden) => masked.includes(hidden))).toEqual([]);
    }),
  );
});

test('no secret reaches the console, the logs, the trail or a report', async () => {
  const home = project(
    {
      'env/secrets.local.example.sh': 'PLAIN=',
      '../../secrets.sh': 'PLAIN=leak-from-file',
      'warden.config.sh': 'WARDEN_SECRETS_FILE=$HOME/secrets.sh\nADMIN_PASSWORD=leak-from-config',
      '../.env': 'STRIPE_KEY=leak-from-dotenv',
      'plans/a.md': plan(`source "$WARDEN_ENV_FILE"; source "$WARDEN_LIB/env.sh"; warden_load_env
OWN_SECRET=$(echo leak-from-plan)
all="$PLAIN $ADMIN_PASSWORD $CI_TOKEN $STRIPE_KEY $OWN_SECRET https://me:leak-from-url@host"
echo "$all"
printf 'leak-%s' from; warden_get_state pause; printf -- '-file\\n'
warden_observe seen "$all" "$all"
warden_fail "$all" "$all"`),
    },
    { CI_TOKEN: 'leak-from-env', GITHUB_ACTIONS: 'true' },
  );
  const env = { GITHUB_STEP_SUMMARY: home.path('logs/step.md') };
  const { output } = await home.warden('run -v --reporter json --junit .warden/logs/junit.xml', { env });
  await home.warden('report --html .warden/logs/report.html');
  expect(output + home.contents('runs', 'logs')).not.toContain('leak-from');
  expect(home.asserts()[0].detail).toBe('*** *** *** *** *** https://me:***@host');
});

test('masking leaves identities and settings whole', async () => {
  const env = {
    DATABASE_URL: 'postgres://postgres:postgres@db/x',
    A_KEY: 'pass',
    B_TOKEN: 'needs-postgres',
    WARDEN_AUTH_PASSWORD_FIELD: 'passphrase',
  };
  const home = project({ 'plans/needs-postgres-a.md': plan('warden_pass "postgres passphrase" "$DATABASE_URL"') }, env);
  await home.warden('run');
  expect(home.asserts()).toMatchObject([
    { plan: 'needs-postgres-a', status: 'pass', name: 'postgres passphrase', detail: 'postgres://postgres:***@db/x' },
  ]);
});

test('a secret saved to state lasts for the run, is never written, and the run says so', async () => {
  const { results, contents, stdout } = await runPlan(
    'warden_save_state session "id=$API_TOKEN"; warden_pass saved',
    { 'plans/b.md': plan('[[ $(warden_get_state session) == "id=$API_TOKEN" ]] && warden_pass read') },
    { API_TOKEN: 'tok-123456789' },
  );
  expect(results()).toEqual(['pass saved', 'pass read']);
  expect(contents('runs')).not.toContain('tok-123456789');
  expect(stdout).toContain('State key session holds a secret');
});

test.each([
  ['a sourced file', 'set -a; source .env; set +a; echo "$API_KEY"'],
  ['an exported file', 'export $(cat .env); warden_save_state k "$API_KEY"'],
  ['a file that a function sources', 'load() { source .env; warden_pass "$API_KEY"; }; load'],
  ['a sourced file, beside a secret of its own', 'A_TOKEN=x; source .env; echo "$API_KEY"'],
  ['a function', 'login() { local A_TOKEN=$(echo leak-12345); echo "$A_TOKEN"; }; login'],
  [
    'a function, beside a dot that sources nothing',
    'echo . x; f() { A_TOKEN=$(echo leak-12345); echo "$A_TOKEN"; }; f',
  ],
  ['a sourced process', 'source <(cat .env); echo "$API_KEY"'],
  ['a file sourced in a function keyword', 'function load { source .env; }; load; echo "$API_KEY"'],
  ['a subshell', '(A_TOKEN=$(echo leak-12345); echo "$A_TOKEN")'],
  ["the project's library", 'source "$WARDEN_LIB/login.sh"; login; echo "$LIB_TOKEN"'],
  ['set -x', 'set -x; A_TOKEN=leak-12345'],
  ['an array of the config', 'echo "${PASSWORDS[ann]}"'],
  ['the query of a URL', 'echo "postgres://db/x?password=leak-12345"'],
  ['a URL in the secrets file', 'source "$WARDEN_ENV_FILE"; echo "$HOOK"'],
])('a secret from %s is masked', async (_, code) => {
  const { status, contents } = await runPlan(`${code}\nwarden_pass a`, {
    '../.env': 'API_KEY=leak-from-dotenv\n',
    'lib/login.sh': 'login() { LIB_TOKEN=leak-from-lib; }',
    'warden.config.sh': 'declare -A PASSWORDS=([ann]=leak-from-array)',
    'env/.gitkeep': '',
    '../../.config/robin/warden-secrets.sh': 'HOOK=https://bot:pw@host/leak-in-path',
  });
  expect([status, contents('runs', 'logs')]).toEqual([0, expect.not.stringContaining('leak-')]);
});

test('a preflight check can use the helpers, and what it loads is masked', async () => {
  const check = 'source "$WARDEN_LIB/env.sh"; warden_load_env && echo "loaded $API_KEY"; false';
  const { summaries } = await runPlan('warden_pass a', {
    '../.env': 'API_KEY=leak-12345',
    'warden.config.sh': `PREFLIGHT=('${check}')`,
  });
  expect(summaries()[0]).toContain('loaded \\*\\*\\*');
});

test.each([
  ['TOKEN=$(made); echo "$TOKEN"'],
  ['access_token=$(made); echo "$access_token"'],
  ['DB_PASS=$(made); echo "$DB_PASS"'],
  ['apiKey=$(made); echo "$apiKey"'],
  ['printf -v A_TOKEN %s "$(made)"; echo "$A_TOKEN"'],
  ['name=A_TOKEN; printf -v "$name" %s "$(made)"; echo "$A_TOKEN"'],
  ['name=secret; value=$(made); eval "$name=\\$value"; echo "$secret"'],
  ['set_it() { local -n out=$1; out=$(made); echo "$out"; }; set_it TOKEN'],
  ['made | { read -r token; echo "$token"; }'],
  ['mapfile -t token < <(made); echo "${token[0]}"'],
  ['for token in $(made); do echo "$token"; done'],
  [': "${TOKEN:=$(made)}"; echo "$TOKEN"'],
  ['TOKEN=$(made) printenv TOKEN'],
  ['value=$(made); env TOKEN="$value" printenv TOKEN'],
  ['trap : DEBUG RETURN; f() { local TOKEN; TOKEN=$(made); echo "$TOKEN"; }; f'],
  [`trap 'TOKEN=$(made); echo "$TOKEN"' EXIT`],
  ['source ./outside.sh; login'],
  ['from_config'],
  ['STRIPE_KEY_LIVE=$(made); echo "$STRIPE_KEY_LIVE"'],
  ['bash child.sh'],
  [`bash -c 'TOKEN=$(echo leak-$$-child); warden_pass "$TOKEN"'`],
  ['value=$(made); warden_secret "$value"; echo "$value"'],
])('the secret of %j reaches neither the console nor a file', async (code) => {
  const home = project({
    'plans/a.md': plan(`made() { echo "leak-$$-made"; }\n${code}\nwarden_pass a`),
    '../child.sh': 'TOKEN=$(echo leak-$$-child); warden_pass "$TOKEN"',
    '../outside.sh': 'login() { local token=$(made); echo "$token"; }',
    'warden.config.sh': 'from_config() { local token=$(made); echo "$token"; }',
  });
  const { status, output } = await home.warden('run -v');
  expect([status, output + home.contents('runs', 'logs')]).toEqual([0, expect.not.stringContaining('leak-')]);
  expect(home.contents('runs', 'logs')).toContain('***');
});

test('a value that is recorded before it turns out to be a secret is in no file', async () => {
  const home = project({
    'plans/a.md': plan(
      'reply=$(echo leak-$$); echo "$reply"; warden_save_state k "$reply"; warden_fail a "$reply"\nTOKEN=$reply',
    ),
  });
  const { output } = await home.warden('run --junit .warden/logs/junit.xml --reporter json');
  expect(output + home.contents('runs', 'logs')).not.toMatch(/leak-\d/);
});

test.each([
  ['is killed', 'warden_get_state k; kill -9 $(ps -o ppid= -p $PPID)'],
  ['has published it for a plan that reads the trail', ': "$WARDEN_DIR/runs/asserts.jsonl"'],
])('such a value is in no file when the run %s', async (_, code) => {
  const home = project({
    'plans/a.md': plan('echo leak-$$ | tee reply; warden_save_state k "$(<reply)"; warden_pass a "$(<reply)"'),
    'plans/b.md': plan(`TOKEN=$(<reply); warden_pass b; ${code}`),
  });
  await home.warden('run');
  await home.warden('report');
  expect([home.results(), home.contents('runs', 'logs')]).toEqual([
    ['pass a', 'pass b'],
    expect.not.stringContaining('leak-'),
  ]);
});

test("a service's log and its start command give away no secret", async () => {
  const home = project({
    'warden.config.sh': `WARDEN_SERVER_START='MY_TOKEN=leak-literal; echo $MY_TOKEN; printf "%s-$$\\n" leak | tee issued; touch up; sleep 1000'
WARDEN_SERVER_READY='test -e up'`,
    'plans/a.md': plan('TOKEN=$(<issued); warden_pass a', 'needs-server'),
  });
  const output = (await home.warden('run --dry-run')).output + (await home.warden('run')).output;
  expect([home.results(), output + home.contents('logs')]).toEqual([['pass a'], expect.not.stringContaining('leak-')]);
});

test.each([
  ['a Basic header', 'for user in a ab abc; do printf "$user:%s" "$A_PASSWORD" | base64; done', /\*\*\*/g, 3],
  ['printf %q', 'printf "%q\\n" "$A_PASSWORD"', /^\*\*\*$/gm, 1],
  ['single quotes', 'echo "${A_PASSWORD@Q}"', /^'\*\*\*'$/gm, 1],
  ['a query', `node -p 'new URLSearchParams({ p: process.env.A_PASSWORD }) + ""'`, /^p=\*\*\*$/gm, 1],
  ['any Authorization header', 'echo "> Authorization: Bearer $$abcdefgh"', /Bearer \*\*\*$/gm, 1],
])('a secret is masked in %s', async (_, code, masked, count) => {
  const { contents } = await runPlan(`${code}\nwarden_pass a`, {}, { A_PASSWORD: `it's a "p@ss" & (more)!` });
  expect(contents('logs').match(masked)).toHaveLength(count);
});

test('WARDEN_NOT_SECRET keeps row ids readable, and the notice that refuses a save names it', async () => {
  const code =
    'WIKI_KEY=$(echo wiki-0001); for key in long-name; do warden_save_state $key "$WIKI_KEY"; done; warden_pass "$WIKI_KEY"';
  const { stdout, write, warden, results, state } = await runPlan(code);
  expect([stdout, state()]).toEqual([expect.stringContaining('WARDEN_NOT_SECRET'), {}]);
  write({ 'warden.config.sh': "WARDEN_NOT_SECRET=('WIKI_*')" });
  await warden('run');
  expect([results(), state()]).toEqual([['pass ***', 'pass wiki-0001'], { 'long-name': 'wiki-0001' }]);
});

test.each([String.raw`caf\xc3\xa9 \xe2\x82\xac9`, String.raw`caf\xe9 \u20ac9`, String.raw`caf\303\251 \342\202\2549`])(
  'a secret beyond ASCII is masked as %s',
  (written) => expect(new Masker(['café €9']).mask(`b'${written}'`)).toBe("b'***'"),
);
