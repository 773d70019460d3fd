import { expect } from 'vitest';
import { numbered, sealed, withBox } from '../machine/sandbox/support.ts';
import { readCases, runCases } from '../support/cases.ts';
import { plan } from '../support/files.ts';
import { eitherWay, expectCases } from './support.ts';

const SECRETS = {
  'env/secrets.local.example.sh': 'PLAIN=\nCLASH=',
  'env/ci-env.template.sh': 'export CLASH=template SIZE=${#PLAIN}',
  '../../.config/robin/warden-secrets.sh': 'PLAIN=leak-from-file\nCLASH=leak-that-wins',
};

eitherWay(({ test, make }) => {
  test('the env file has the secrets, which win, and is gone after the run', async () => {
    const home = make(SECRETS);
    await runCases(home, readCases('manual/cases/env-file.md'));
    expect(home.list('../../tmp')).toEqual([]);
  });

  test('a missing secret exits 3', async () => {
    const home = make({ 'env/secrets.local.example.sh': 'A_KEY=', 'plans/a.md': plan('warden_pass a') });
    expect([(await home.warden('run')).status, home.results()]).toEqual([3, []]);
  });

  test('no secret reaches the console, a log, an attachment, the state or a report', async () => {
    const cases = readCases('manual/cases/secret-leaks.md');
    const home = make(
      { ...SECRETS, 'warden.config.sh': 'ENV_FILES=(.env)', '../.env': 'STRIPE_KEY=leak-from-dotenv' },
      { CI_TOKEN: 'leak-from-env' },
    );
    const { output } = await runCases(home, cases, { flags: '-v --junit .warden/logs/junit.xml' });
    await home.warden('report --html .warden/logs/page.html');
    expect(output + home.contents('runs', 'logs')).not.toContain('leak-');
    expect(home.list('logs').filter((name) => name.includes('.attached-'))).toHaveLength(cases.length);
  });

  test("a secret in state lasts for the run, one plan's secret is masked in the next, and weak values are not", async () => {
    const home = make({}, { A_TOKEN: 'abc', B_TOKEN: '12345', C_PASSWORD: 'postgres', TOKEN_URL: 'where-it-is' });
    await runCases(home, readCases('manual/cases/secrets-in-state.md'));
    expect(home.state()).toEqual({});
  });

  test("a service's log is masked, and its errors are shown without the frames of libraries", async () => {
    const home = make(
      {
        'warden.config.sh': "WARDEN_SERVER_START='node server.cjs'",
        '../node_modules/router/index.js': 'module.exports = function inLibrary(handle) { handle() }',
        '../server.cjs': `require('http').createServer(({ url }, reply) => require('router')(function inApp() {
  if (url === '/bad') console.error(new Error('no ' + process.env.A_TOKEN));
  reply.end();
})).listen(process.env.PORT, '127.0.0.1');`,
        'plans/a.md': plan('source "$WARDEN_LIB/api.sh"; warden_api_status_eq a 201 GET /bad', 'needs-server'),
      },
      { A_TOKEN: 'leak-12345' },
    );
    const { stdout } = await home.warden('run');
    expect(stdout).toMatch(/Error: no \*\*\*\n.*at inApp/);
    expect([stdout.includes('inLibrary'), home.contents('logs').includes('leak-')]).toEqual([false, false]);
  });

  test('a secret is masked as JSON, HTML and a URL write it', async () => {
    const home = make({}, { A_PASSWORD: 'a"b<c>&d/e f' });
    await runCases(home, readCases('manual/cases/encoded-secrets.md'));
  });

  test('WARDEN_LOAD_ENV gives services the dotenv values, and a plan gets them by loading', async () => {
    const home = make({
      'warden.config.sh': `ENV_FILES=(.env .env.local); WARDEN_LOAD_ENV=1; WARDEN_SERVICES=(worker); WARDEN_WORKER_FOR=volatile
WARDEN_WORKER_START='echo "$SHOP" >seen; exec sleep 1000'; WARDEN_WORKER_READY='test -s seen'`,
      '../.env': 'SHOP=tea',
      '../.env.local': 'SHOP=${SHOP}-jam',
    });
    const code = `warden_eq a "tea-jam " "$(<seen) \${SHOP-}"
source "$WARDEN_LIB/env.sh"
warden_load_env
warden_eq b tea-jam "$SHOP"`;
    await expectCases(home, { values: [code, 'pass a', 'pass b'] }, { labels: ['volatile'] });
  });

  test("the config is sourced in the project's root, and its options, traps and cd reach no plan", async () => {
    const home = make({
      'warden.config.sh': "FROM=$PWD; set -fu -o pipefail; shopt -s nullglob; trap 'echo caught' USR1; cd /",
      'plans/a.md': plan(`warden_eq a "$PROJECT_ROOT $PROJECT_ROOT" "$FROM $PWD"
warden_eq b '' "$(trap -p USR1)"; [[ -o noglob || -o nounset || -o pipefail ]] || shopt -q nullglob || warden_pass c`),
    });
    const { output } = await home.warden('run', { cwd: home.path('plans') });
    expect(home.results(), output).toEqual(['pass a', 'pass b', 'pass c']);
  });

  test('the config and the secrets are evaluated for the run, and not for each plan', async () => {
    const home = make({
      'warden.config.sh': 'A=$RANDOM$RANDOM',
      'env/ci-env.template.sh': 'export B=$RANDOM$RANDOM',
      ...numbered(2, plan('source "$WARDEN_ENV_FILE"; warden_pass "$A $B"')),
    });
    await home.warden('run');
    expect(home.results()).toEqual([expect.stringMatching(/^pass \d+ \d+$/), home.results()[0]]);
  });

  test('dotenv files give only the addresses that nothing else sets, and the last one wins', async () => {
    const at = (name, word) => `${name}=${name === 'REDIS_URL' ? 'redis' : 'http'}://127.0.0.1:9/${word}\n`;
    const file = (word) => ['SERVER_URL', 'APP_URL', 'REDIS_URL'].map((name) => at(name, word)).join('');
    const home = make(
      {
        'warden.config.sh': `ENV_FILES=(.env .env.local); ${at('APP_URL', 'config')}`,
        '../.env': `${file('first')}SHOP=tea`,
        '../.env.local': file('last'),
      },
      { SERVER_URL: 'http://127.0.0.1:9/caller' },
    );
    const code = 'warden_pass "${SERVER_URL##*/} ${APP_URL##*/} ${REDIS_URL##*/} ${SHOP-unset}"';
    await expectCases(home, { addresses: [code, 'pass caller config last unset'] });
  });

  test('four or five letters stay readable, and six are masked', async () => {
    const home = make({}, { A_TOKEN: 'qzjx', B_TOKEN: 'qwxjz', C_TOKEN: 'zqxjkv', D_TOKEN: '918273' });
    await expectCases(home, { a: ['warden_pass "$A_TOKEN $B_TOKEN $C_TOKEN $D_TOKEN"', 'pass qzjx qwxjz *** ***'] });
  });
});

withBox('a set-up gets the other dotenv values only with WARDEN_LOAD_ENV', async () => {
  const home = sealed(`ENV_FILES=(.env); WARDEN_SETUP='echo "\${SHOP-unset}" >seen'`, {
    '../.env': 'SHOP=tea',
    'plans/a.md': plan('warden_pass "$(<seen)"'),
  });
  for (const WARDEN_LOAD_ENV of ['0', '1']) await home.warden('run', { env: { WARDEN_LOAD_ENV } });
  expect(home.results()).toEqual(['pass unset', 'pass tea']);
});
