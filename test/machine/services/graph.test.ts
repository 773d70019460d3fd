import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { freePort } from '../../support/processes.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const withCurl = testWith('curl');
const serves = (code, listen = 'process.env.PORT') => `require('http').createServer(${code}).listen(${listen});`;
const homeWith = (config, code, server = serves('(_, reply) => reply.end("one")')) =>
  project({
    'warden.config.sh': `WARDEN_SERVER_START='node server.cjs'\n${config}`,
    'plans/a.md': plan(code, 'needs-server'),
    '../server.cjs': server,
  });

for (const flag of ['--no-isolate', '--isolate']) {
  const either = flag === '--isolate' ? testWith('curl', 'bwrap') : withCurl;

  either(`services of any name start in order, and a plan may stop one (${flag})`, async () => {
    const home = homeWith(
      `WARDEN_SERVICES=(worker pay unused); WARDEN_PAY_URL=http://127.0.0.1:${await freePort()}; WARDEN_PAY_START='node server.cjs'
WARDEN_WORKER_START='curl -s "$WARDEN_PAY_URL" >started; exec sleep 1000'; WARDEN_WORKER_AFTER=pay
WARDEN_UNUSED_START='touch unused'; WARDEN_UNUSED_FOR=needs-model`,
      `until [[ -s started ]]; do sleep 0.01; done
warden_service stop pay; curl -s "$WARDEN_PAY_URL" || warden_pass stopped
warden_service start pay; warden_service restart server; curl -s "$WARDEN_PAY_URL" "$SERVER_URL" && warden_pass started
warden_service stop server; warden_service stop nothing || warden_pass refused`,
    ).write({ 'plans/b.md': plan('curl -s "$SERVER_URL" && warden_pass back', 'needs-server') });
    await home.warden(`run ${flag}`);
    expect([home.results(), home.exists('../unused')]).toEqual([
      ['pass stopped', 'pass started', 'pass refused', 'pass back'],
      false,
    ]);
  });

  either(`stopping a service does not hide that it had died (${flag})`, async () => {
    const server = serves('({ url }, reply) => url === "/crash" ? process.exit(3) : reply.end()');
    const home = homeWith(
      '',
      'curl -s "$SERVER_URL/crash"; warden_service restart server; warden_check up curl -s "$SERVER_URL"',
      server,
    );
    await home.warden(`run ${flag}`);
    expect(home.results()).toEqual(['fail _service', 'pass up']);
  });

  either(`a line that FAIL_ON matches fails the plan during which it was logged (${flag})`, async () => {
    const server = `console.log('Error 1 at boot'); ${serves('({ url }, reply) => reply.end(() => url === "/bad" && process.stdout.write("\\x1b[31mError 2"))')}`;
    const home = homeWith(
      "WARDEN_SERVER_FAIL_ON='^Error [[:digit:]]'",
      'curl -s "$SERVER_URL"; warden_pass a',
      server,
    ).write({
      'plans/b.md': plan('curl -s "$SERVER_URL/bad" "$SERVER_URL/bad"; warden_pass b', 'needs-server'),
      'plans/c.md': plan('warden_pass c', 'needs-server'),
    });
    await home.warden(`run ${flag}`);
    expect(home.asserts().filter(({ status }) => status === 'fail')).toMatchObject([
      { plan: 'b', detail: expect.stringContaining('Error 2') },
    ]);
  });

  either(`a service that dies in mid-plan fails it, with its status and log (${flag})`, async () => {
    const server = serves(
      '({ url }, reply) => url === "/users" ? (console.log("out of memory"), process.exit(3)) : reply.end()',
    );
    const home = homeWith('', '! curl -s "$SERVER_URL/users" | grep -q password && warden_pass a', server);
    expect(await home.warden(`run ${flag}`)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/status 3[\s\S]*out of memory/),
    });
  });
}

test('a worker that ends fails the plan, whatever its status', async () => {
  const home = homeWith(
    "WARDEN_SERVICES=(worker); WARDEN_WORKER_START='echo $$ >pid; read -r <stop'",
    'echo >stop; while kill -0 "$(<pid)"; do sleep 0.01; done; warden_pass a',
  );
  await home.shell('mkfifo stop; warden run');
  expect(home.results()).toEqual(['pass a', 'fail _service']);
});

test.each([
  ['WARDEN_SERVICES=(a b); WARDEN_A_START=x WARDEN_B_START=x WARDEN_A_AFTER=b WARDEN_B_AFTER=a', 'a → b → a'],
  ['WARDEN_SERVICES=(a); WARDEN_A_START=x WARDEN_A_AFTER=redsi', 'Did you mean redis'],
  ['WARDEN_SERVICES=(a)', 'WARDEN_A_START is not set'],
  ['WARDEN_SERVICES=(a); WARDEN_A_START=x WARDEN_A_FOR=server', 'WARDEN_A_FOR must be one of'],
  ["WARDEN_SERVER_FAIL_ON='('", 'no regular expression'],
  ['WARDEN_REACH=(example.test)', 'HOST:PORT'],
])('%s is refused', async (config, message) => {
  expect(await homeWith(config, 'warden_pass a').warden('run')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

withCurl('a server on ::1 alone, which exits when its stdin ends, is ready and stays up', async () => {
  const server = `process.stdin.on('end', () => process.exit()).resume(); ${serves('(_, reply) => reply.end()', "process.env.PORT, '::1'")}`;
  const home = homeWith(
    `SERVER_URL=http://localhost:${await freePort()}`,
    'read -r || { curl -s "$SERVER_URL" && warden_pass a; }',
    server,
  );
  expect((await home.warden('run')).status).toBe(0);
});

test('a server that is up and slow to answer is not started again', async () => {
  const server = createServer((_, reply) => setTimeout(() => reply.end(), 5500)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const home = homeWith(`SERVER_URL=http://127.0.0.1:${server.address().port}`, 'warden_pass a');
  expect(await home.warden('run')).toMatchObject({ status: 0, stdout: expect.stringContaining('already up') });
});

test('a start command that ignores $PORT is told so', async () => {
  const port = await freePort();
  const home = homeWith('WARDEN_READY_TIMEOUT=3', 'warden_pass a', serves('() => {}', `${port}, '127.0.0.1'`));
  expect((await home.warden('run')).stdout).toContain(`listens on port ${port}, and not on $PORT`);
});

test('a setting made from an address that warden picks has the whole address', async () => {
  const home = homeWith('WARDEN_AUTH_SIGNIN_URL=$SERVER_URL/sign-in', 'warden_pass "$WARDEN_AUTH_SIGNIN_URL"');
  await home.warden('run');
  expect(home.results()).toEqual([expect.stringMatching(/^pass http:\/\/127\.0\.0\.1:\d+\/sign-in$/)]);
});

testWith('curl', 'git')(
  '--watch restarts an edited server, follows a link, and passes over what a run writes',
  async () => {
    const says = (word) => plan(`echo "${word} $(curl -s "$SERVER_URL")" >>ran; warden_pass a`, 'needs-server');
    const home = homeWith('', '').write({ '../ran': '', '../../elsewhere/a.md': says('a') });
    await home.shell('rm .warden/plans/a.md; git init -q; git add ran server.cjs');
    symlinkSync(`${home.scratch}/elsewhere/a.md`, home.path('plans/a.md'));
    const run = home.start('run --watch');
    await run.until(/Watching/);
    home.write({ '../server.cjs': serves('(_, reply) => reply.end("two")') });
    await run.until(/(Watching[\s\S]*){2}/);
    home.write({ '../../elsewhere/a.md': says('b') });
    await run.until(/(Watching[\s\S]*){3}/);
    run.child.kill('SIGINT');
    await run.done;
    expect(home.read('../ran')).toBe('a one\na two\nb two\n');
  },
);

test("a service that dies after its last plan is that plan's failure", async () => {
  const { stdout, status } = await project({
    'warden.config.sh': `WARDEN_SERVICES=(worker); WARDEN_WORKER_FOR=needs-model
WARDEN_WORKER_START='echo $$ >pid; until [ -e go ]; do sleep 0.01; done; echo lost the queue; exit 3'`,
    'plans/a.md': plan('warden_pass a', 'needs-model'),
    'plans/b.md': plan(
      'touch go; gone() { [[ -s pid && ! -e /proc/$(<pid) ]]; }; warden_eventually 20 gone; warden_pass b',
    ),
  }).warden('run');
  expect([status, stdout]).toEqual([1, expect.stringMatching(/after the plan ended.*status 3[\s\S]*lost the queue/)]);
});
