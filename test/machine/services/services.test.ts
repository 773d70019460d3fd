import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { freePort, isAlive } from '../../support/processes.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';
import { livePids, pidsOf, SERVER } from './support.ts';

const CALLS = plan('curl -sS "$SERVER_URL" && warden_pass called', 'needs-server');
const FREE = plan('warden_pass free');
const homeWith = (config, files, env) =>
  project(
    {
      ...SERVER,
      'warden.config.sh': config,
      'plans/a.md': CALLS,
      'plans/b.md': CALLS,
      'plans/free.md': FREE,
      ...files,
    },
    env,
  );
const withCurl = testWith('curl');

withCurl('a service starts once, only for plans that name it, logs masked, and is stopped', async () => {
  const home = homeWith(
    `WARDEN_SERVER_START='node server.cjs'; SERVER_URL=http://127.0.0.1:${await freePort()}`,
    {},
    { A_TOKEN: 'leak-12345' },
  );
  await home.warden('run free');
  expect((await home.warden('run --dry-run')).stdout).toMatch(/Would start:\n +the server .*: node server\.cjs/);
  expect(await home.warden('doctor')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('would start with WARDEN_SERVER_START'),
  });
  expect(pidsOf(home)).toEqual([]);
  expect([(await home.warden('run')).status, pidsOf(home).length, livePids(home)]).toEqual([0, 1, []]);
  expect(home.read(`logs/service-server-${home.record().run}.log`)).toBe('listening with ***\n');
});

withCurl('one that is up already is used and left alone', async () => {
  const server = createServer((_, reply) => reply.writeHead(404).end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const home = homeWith(`WARDEN_SERVER_START='node server.cjs'; SERVER_URL=http://127.0.0.1:${server.address().port}`);
  expect(await home.warden('run')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('The server was already up'),
  });
  expect([pidsOf(home), server.listening]).toEqual([[], true]);
});

test.each([
  ["WARDEN_SERVER_START='echo no such module; exit 3'", /exited with status 3[\s\S]*no such module/],
  [
    "WARDEN_SERVER_START='echo $$ >.warden/logs/pids; echo still compiling; exec sleep 1000'; WARDEN_READY_TIMEOUT=1",
    /not ready after 1 s[\s\S]*still compiling/,
  ],
  [
    "WARDEN_SERVER_START='node server.cjs'; WARDEN_SERVER_READY='echo not yet; false'; WARDEN_READY_TIMEOUT=1",
    /WARDEN_SERVER_READY fails \(not yet\)/,
  ],
])('with %s, its plans fail without running and the others run', async (config, cause) => {
  const home = homeWith(config);
  const { status, stdout } = await home.warden('run');
  expect([status, home.results(), livePids(home)]).toEqual([1, ['fail _service', 'fail _service', 'pass free'], []]);
  expect(stdout).toMatch(cause);
});

withCurl('a server that dies fails the plan that was using it, and those after it', async () => {
  const home = homeWith("WARDEN_SERVER_START='exec node server.cjs'", {
    'plans/a.md': plan(
      'kill -9 "$(<.warden/logs/pids)"; while kill -0 "$(<.warden/logs/pids)"; do sleep 0.01; done; warden_get_state sync; warden_pass killed',
      'needs-server',
    ),
  });
  expect([(await home.warden('run')).status, home.results()]).toEqual([
    1,
    ['pass killed', 'fail _service', 'fail _service', 'pass free'],
  ]);
});

testWith(
  'curl',
  'redis-server',
  'redis-cli',
)('a command may start a daemon and return, and the server starts after its Redis', async () => {
  const home = homeWith(
    `WARDEN_REDIS_START='redis-server --port $PORT --bind 127.0.0.1 --save "" --daemonize yes --pidfile "$PWD/redis.pid"'
WARDEN_REDIS_STOP='cp redis.pid stopped'
WARDEN_SERVER_START='redis-cli -u "$REDIS_URL" ping && { node server.cjs & }'`,
    {
      'plans/a.md': plan('[[ $(curl -s "$SERVER_URL") == *" $REDIS_URL" ]] && warden_pass wired', 'needs-server', [
        'needs-redis',
      ]),
    },
  );
  expect([(await home.warden('run a')).status, livePids(home), isAlive(home.read('../stopped').trim())]).toEqual([
    0,
    [],
    false,
  ]);
});

test.each([
  ['SIGINT', 'a plan runs', 'node server.cjs'],
  ['SIGKILL', 'a plan runs', 'node server.cjs'],
  ['SIGTERM', 'it starts', 'echo $$ >.warden/logs/pids; touch waiting; exec sleep 1000'],
  ['SIGKILL', 'it starts', 'echo $$ >.warden/logs/pids; touch waiting; exec sleep 1000'],
])('a service ends after %s while %s', async (signal, _, command) => {
  const home = homeWith(`WARDEN_SERVER_START='${command}'`, {
    'plans/a.md': plan('touch waiting; sleep 1000', 'needs-server'),
  });
  const run = home.start('run');
  await expect.poll(() => home.exists('../waiting'), { timeout: 30_000 }).toBe(true);
  run.child.kill(signal);
  await run.done;
  await expect.poll(() => livePids(home), { timeout: 30_000 }).toEqual([]);
  expect((await home.warden('report --json')).json().ok).toBe(false);
});

withCurl('--watch reruns what was saved, keeps the service up, and leaves no trail', async () => {
  const says = (word) =>
    plan(
      `source "$WARDEN_LIB/word.sh"; curl -s "$SERVER_URL" >/dev/null && echo "${word} $WORD" >>ran; warden_pass a`,
      'needs-server',
    );
  const home = homeWith("WARDEN_SERVER_START='node server.cjs'", {
    'lib/word.sh': 'WORD=one',
    'plans/a.md': says('a'),
    'plans/b.md': says('b'),
  });
  const run = home.start('run --watch a b');
  let runs = 0;
  const ran = async () => {
    await run.until(new RegExp(`(Watching[\\s\\S]*){${++runs}}`));
    return home.read('../ran').trim().split('\n');
  };
  expect(await ran()).toEqual(['a one', 'b one']);
  home.write({ 'plans/.b.md.new': says('B') });
  renameSync(home.path('plans/.b.md.new'), home.path('plans/b.md'));
  expect((await ran()).slice(2)).toEqual(['B one']);
  home.write({ 'plans/a.md': '---\ntier: half-typed' });
  expect(await ran()).toHaveLength(3);
  home.write({ 'plans/a.md': says('A'), 'lib/word.sh': 'WORD=two' });
  expect((await ran()).slice(3)).toEqual(['A two', 'B two']);
  run.child.kill('SIGINT');
  expect(await run.done).toMatchObject({ status: 130, stderr: expect.stringContaining('front matter') });
  expect([pidsOf(home).length, livePids(home), home.exists('runs'), home.list('../../tmp')]).toEqual([
    1,
    [],
    false,
    [],
  ]);
});
