import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { plan } from '../../support/files.ts';
import { freePort } from '../../support/processes.ts';
import { pidsOf } from '../services/support.ts';
import {
  elsewhere,
  forEachUser,
  isolated,
  listener,
  numbered,
  processesIn,
  sealed,
  usesPostgres,
  withBox,
  withPostgres,
} from './support.ts';

const SERVED = "WARDEN_SERVER_START='node server.cjs'";

withBox("eight servers share the port of the user's own, which gets no request", async () => {
  const { port, requests } = await listener();
  const shared = elsewhere();
  const code = `[[ ! -e /tmp/fixed-${port} && $(cat exports/seed) == seed && ! -e exports/1.csv ]] || exit 1
touch /tmp/fixed-${port} exports/1.csv; echo 'warden_pass sourced' >/tmp/lib.env; source /tmp/lib.env
touch "${shared}/$WARDEN_PLAN_NAME"; until [[ $(echo ${shared}/* | wc -w) == 8 ]]; do sleep 0.05; done
[[ $(curl -s localhost:${port}) == undefined* ]] && warden_pass own`;
  const home = sealed(`SERVER_URL=http://localhost:${port}; ${SERVED}; WARDEN_WRITABLE=(${shared})`, {
    ...numbered(8, plan(code, 'needs-server')),
    '../exports/seed': 'seed',
  });
  const { status } = await home.warden('run --jobs 8');
  expect([status, home.results().length, requests, processesIn(home)]).toEqual([0, 16, [], []]);
  expect([home.list('../exports'), existsSync(`/tmp/fixed-${port}`)]).toEqual([['seed'], false]);
});

withBox('only what the labels or the config give is reachable', async () => {
  const given = await listener();
  const judge = await listener();
  const other = await listener();
  const calls = ({ port }, ...labels) =>
    plan(`curl -s 127.0.0.1:${port} && warden_pass reached || warden_fail refused`, ...labels);
  const home = sealed(
    `WARDEN_REACH=(localhost:${given.port}); WARDEN_NLI_BASE_URL=http://127.0.0.1:${judge.port}/v1; WARDEN_SHARED=(6)`,
    {
      'plans/1.md': calls(given),
      'plans/2.md': calls(judge, 'needs-model'),
      'plans/3.md': calls(judge),
      'plans/4.md': calls(other),
      'plans/5.md': calls(other, 'volatile'),
      'plans/6.md': calls(other),
    },
  );
  const { stdout } = await home.warden('run');
  expect(home.results()).toEqual([
    'pass reached',
    'pass reached',
    'fail refused',
    'fail refused',
    'fail refused',
    'pass reached',
  ]);
  expect([stdout.match(/WARDEN_REACH/g).length, stdout]).toEqual([3, expect.stringContaining('No sandbox for 6')]);
});

withBox('a loopback address in WARDEN_REACH answers over IPv6 too', async () => {
  const { port } = await listener();
  const home = sealed(`WARDEN_REACH=(localhost:${port})`, {
    'plans/a.md': plan(`warden_check a curl -s 'http://[::1]:${port}'; warden_check b curl -s 127.0.0.1:${port}`),
  });
  const { output } = await home.warden('run');
  expect(home.results(), output).toEqual(['pass a', 'pass b']);
});

withBox('a server that a sandbox can neither start nor reach is refused, with the ways to mend that', async () => {
  const { port, requests } = await listener();
  const run = (config, command = 'run') =>
    sealed(config, { 'plans/a.md': plan('curl -s "$SERVER_URL" && warden_pass a', 'needs-server') }).warden(command);
  const own = `SERVER_URL=http://localhost:${port}`;
  for (const command of ['run', 'up a'])
    expect(await run(own, command)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/WARDEN_SERVER_START.*\n.*WARDEN_REACH=\(localhost:\d+\).*\n.*WARDEN_SHARED=\(a\)/),
    });
  expect([(await run(`${SERVED}; APP_URL=http://localhost:${port}`)).status, requests.length]).toEqual([0, 0]);
  expect([(await run(`${own}; WARDEN_REACH=(127.0.0.1:${port})`)).status, requests.length]).toEqual([0, 1]);
});

withBox(
  'a sandbox is reused after a failed assertion, but not after a time-out, a death or a destructive plan',
  async () => {
    const served = (code) => plan(code, 'needs-server');
    const home = sealed(`${SERVED}; WARDEN_REUSE=1`, {
      'plans/1.md': plan('warden_pass a', 'destructive', ['needs-server']),
      'plans/2.md': served('touch left; warden_pass a'),
      'plans/3.md': served('warden_fail a'),
      'plans/4.md': served('warden_check reused test -e left; sleep 1000'),
      'plans/5.md': served(
        'warden_check fresh test ! -e left; pkill -f server.cjs; while curl -s "$SERVER_URL"; do :; done',
      ),
      'plans/6.md': served('warden_pass a'),
    });
    expect((await home.warden('run --destructive --timeout 5')).stdout).toMatch(/reused sandbox.*first: 2\. /);
    expect([home.results().join(), pidsOf(home).length]).toEqual([
      'pass a,fail a,pass reused,fail _timeout,pass fresh,fail _service,pass a,pass a',
      3,
    ]);
  },
);

withBox('a service that cannot boot is tried once', async () => {
  const home = sealed(
    "WARDEN_SERVER_START='echo >>.warden/logs/boots; exit 1'",
    numbered(4, plan('warden_pass a', 'needs-server')),
  );
  await home.warden('run');
  expect([home.results(), home.read('logs/boots')]).toEqual([Array(4).fill('fail _service'), '\n']);
});

withBox('a plan may stop all its own programs, run warden, and leave a check running', async () => {
  const home = sealed('', {
    'plans/a.md': plan(
      'cd inner && warden run --isolate && warden_pass inner\nsleep 1000 & (sleep 0.2; warden_fail late) &',
    ),
    '../inner/.warden/plans/b.md': plan('warden_pass b'),
  });
  await home.warden('run');
  expect([home.results(), processesIn(home)]).toEqual([['pass inner', 'fail late'], []]);
});

withBox("a start command that needs Docker's socket is told why it fails", async () => {
  const start = 'echo "cannot connect to unix:///var/run/docker.sock"; [[ -z $(ls /run) ]] && exit 1';
  const home = sealed(`WARDEN_SERVER_START='${start}'`, { 'plans/a.md': plan('warden_pass a', 'needs-server') });
  expect((await home.warden('run')).stdout).toMatch(/status 1. A sealed sandbox hides the sockets under \/run/);
});

withPostgres('warden up opens a shell inside, with the helpers', async () => {
  const home = await isolated(
    { 'plans/a.md': usesPostgres('true', 'needs-server') },
    { config: "WARDEN_SERVER_START='node server.cjs'" },
  );
  const input =
    'warden_psql_exec "delete from rows"; warden_psql_count rows; warden_pass up; curl -s "$SERVER_URL" >/dev/null; exit $?';
  expect(await home.warden('up a', { input })).toMatchObject({
    status: 0,
    stdout: '0\n✓ up\n',
    stderr: expect.stringContaining('logs/service-server-up'),
  });
  expect([await home.ownRows(), processesIn(home)]).toEqual([[{ text: 'own' }], []]);
});

forEachUser((make) => {
  withBox('a host name and a port under 1024 need no root', async () => {
    const { port } = await listener();
    const closed = await freePort();
    const code = `[[ $(curl -s shop.test) == undefined* && $(curl -s localhost:${port}) == outside* ]] && warden_pass a
curl -s localhost:${closed} || warden_pass b`;
    const home = make(`SERVER_URL=http://shop.test; ${SERVED}; WARDEN_REACH=(localhost:${port})`, {
      'plans/a.md': plan(code, 'needs-server'),
    });
    const { output } = await home.warden('run');
    expect(home.results(), output).toEqual(['pass a', 'pass b']);
  });
});
