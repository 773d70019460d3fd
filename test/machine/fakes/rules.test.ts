import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { expectCases } from '../../manual/support.ts';
import { plan } from '../../support/files.ts';
import { freePort } from '../../support/processes.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';
import { FIRST } from './support.ts';

const PASSES = { 'plans/a.md': plan('warden_pass a') };

async function listening(serve) {
  const server = createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test.each([
  ['WARDEN_FAKES=(api.pay.example)', /each entry is one host after http/],
  ["WARDEN_FAKES=('https://*.pay.example')", /each entry is one host/],
  ['WARDEN_FAKES=(ftp://ada:long-word@files.example)', /has 'ftp:\/\/files.example'/],
  ['WARDEN_FAKES=(https://Pay.example/v1); WARDEN_REACH=(pay.example:443)', /both WARDEN_FAKES and WARDEN_REACH/],
  ['WARDEN_FAKES=(http://127.0.0.1:3000); SERVER_URL=http://localhost:3000', /both WARDEN_FAKES and SERVER_URL/],
  ['WARDEN_FAKES=(http://a.example:25 smtp://a.example)', /at one port/],
  ['WARDEN_FAKES=(https://pay.example)', /pay.example, so a would call the real service. Run with --isolate/],
  ['WARDEN_FAKES=(https://pay.example); WARDEN_ISOLATE=1; WARDEN_SHARED=(a)', /would call the real service/],
])('%s is refused', async (config, cause) => {
  const home = project({ ...PASSES, 'warden.config.sh': config });
  const { status, stderr } = await home.warden('run');
  expect([status, home.results()]).toEqual([2, []]);
  expect(stderr).toMatch(cause);
});

test('a port that another program has is refused outside a sandbox', async () => {
  const taken = await listening();
  const { status, stderr } = await project({ ...PASSES, 'warden.config.sh': `WARDEN_FAKES=(${taken})` }).warden('run');
  expect([status, stderr]).toEqual([2, expect.stringContaining('another program listens there')]);
});

test('without fakes, their helpers say so', async () => {
  const { stdout } = await expectCases(project(), { none: ['warden_inbox || :', 'fail _usage'] }, { first: FIRST });
  expect(stdout).toContain('lists no address in WARDEN_FAKES');
});

testWith('bwrap', 'curl')('nothing outside a sealed sandbox trusts its fakes', async () => {
  const home = project({
    'warden.config.sh': `WARDEN_ISOLATE=1; WARDEN_FAKES=(https://pay.example)
PREFLIGHT=('test -z "$SSL_CERT_FILE$NODE_EXTRA_CA_CERTS"')`,
    'plans/a.md': plan(`${FIRST}warden_fake GET https://pay.example 200
warden_check a env -i PATH="$PATH" curl -fsS https://pay.example
cp "$WARDEN_FAKES_CERTIFICATE" .warden/logs/fakes.crt`),
  });
  expect((await home.warden('run --strict')).status).toBe(0);
  expect(home.read('logs/fakes.crt')).toMatch(/^\s*-----BEGIN CERTIFICATE[^-]*-----[^-]+-----END CERTIFICATE-----\s*$/);
  const found = await home.shell('grep -rF "$(sed -n 3p .warden/logs/fakes.crt)" /etc/ssl/certs "$TMPDIR"');
  expect(found.stdout).toBe('');
});

testWith('bwrap')('the judge is real for a plan that needs it, and no verdict comes from a fake', async () => {
  const yes = '{"choices":[{"message":{"content":"SUPPORTED"}}]}';
  let asked = 0;
  const judge = await listening((_, reply) => reply.end(++asked && yes));
  const answer = `warden_fake POST ${judge}/v1/chat/completions 200 '${yes}'`;
  const ask = `warden_check a warden judge <<<'{"premise":"Tea is hot.","hypothesis":"Tea is hot."}'`;
  const home = project(
    {
      'warden.config.sh': `WARDEN_ISOLATE=1; WARDEN_FAKES=(${judge})`,
      'plans/faked.md': plan(`${FIRST}${answer}\n${ask}`),
      'plans/real.md': plan(`${FIRST}${answer} || :\n${ask}`, 'needs-model'),
    },
    { WARDEN_NLI_BASE_URL: `${judge}/v1` },
  );
  const { stdout } = await home.warden('run');
  expect([home.results(), asked], stdout).toEqual([['fail a', 'fail _usage', 'pass a'], 1]);
  expect(stdout).toMatch(/no verdict is taken from a fake.*is the real judge here/s);
});

test('--watch keeps the fakes outside from one run to the next', async () => {
  const hooks = `http://127.0.0.1:${await freePort()}`;
  const code = (name) =>
    plan(`${FIRST}warden_fake GET ${hooks} 200; warden_http GET ${hooks}; warden_called ${name} '{}'`);
  const home = project({ 'warden.config.sh': `WARDEN_FAKES=(${hooks})`, 'plans/a.md': code('one') });
  const watch = home.start('run --watch -v');
  await watch.until(/pass one.*Total: 1 passed, 0 failed.*Watching/s);
  home.write({ 'plans/a.md': code('two') });
  await watch.until(/pass two.*Total: 1 passed, 0 failed/s);
  watch.child.kill('SIGINT');
  expect((await watch.done).output).not.toContain('FAIL');
});

testWith(
  'bwrap',
  'ip',
  'python3',
)('a faked name has an address that a guard against private ones lets through', async () => {
  const isGlobal =
    'import ipaddress, socket; assert ipaddress.ip_address(socket.gethostbyname("hooks.example")).is_global';
  const home = project({ 'warden.config.sh': 'WARDEN_ISOLATE=1; WARDEN_FAKES=(http://hooks.example)' });
  await expectCases(home, { guard: [`warden_check a /usr/bin/python3 -c '${isGlobal}'`] });
});

testWith('bwrap', 'go')('a Go program trusts a fake', async () => {
  const home = project({
    'warden.config.sh': 'WARDEN_ISOLATE=1; WARDEN_FAKES=(https://pay.example)',
    '../main.go':
      'package main\nimport "net/http"\nfunc main() { if _, err := http.Get("https://pay.example"); err != nil { panic(err) } }',
  });
  // Go compiles its whole library for this program, and these settings nearly halve that work.
  const run = "CGO_ENABLED=0 go run -gcflags='all=-N -l -dwarf=false' main.go";
  await expectCases(
    home,
    { go: [`warden_fake GET https://pay.example 200; ${run}; warden_called a '{}'`] },
    { first: FIRST },
  );
});
