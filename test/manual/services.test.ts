import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { expect, test as plainTest } from 'vitest';
import {
  elsewhere,
  isolated,
  numbered,
  openKept,
  processesIn,
  sealed,
  usesPostgres,
  withBox,
  withoutSealing,
  withPostgres,
} from '../machine/sandbox/support.ts';
import { plan } from '../support/files.ts';
import { freePort } from '../support/processes.ts';
import { testWith } from '../support/tools.ts';
import { eitherWay, expectCases } from './support.ts';

const WARMS_UP = `const statuses = [502, 503, 504];
require('http').createServer((_, reply) => reply.writeHead(statuses.shift() ?? 500).end()).listen(process.env.PORT, '127.0.0.1');`;

eitherWay(({ test, make }) => {
  test('the app gets an address, and is ready at any status but 502, 503 and 504', async () => {
    const home = make({
      'warden.config.sh': "WARDEN_SERVER_START='node app.cjs'; WARDEN_APP_START='echo $PORT >port; exec node app.cjs'",
      '../app.cjs': WARMS_UP,
    });
    const code =
      'source "$WARDEN_LIB/api.sh"; warden_api_status_eq a 500 GET "$APP_URL"; warden_eq b "${APP_URL##*:}" "$(<port)"';
    await expectCases(home, { app: [code, 'pass a', 'pass b'] }, { labels: ['needs-server'] });
  });

  test('a stop command runs at the end, and a line from the shutdown does not count', async () => {
    const home = make({
      'warden.config.sh': `WARDEN_SERVICES=(worker pay); WARDEN_WORKER_FOR=volatile; WARDEN_PAY_FOR=volatile
WARDEN_WORKER_START='trap "echo Traceback; exit" TERM; touch up; sleep 1000 & wait'; WARDEN_WORKER_READY='test -e up'; WARDEN_WORKER_FAIL_ON=^Traceback
WARDEN_PAY_START='touch paying'; WARDEN_PAY_READY='test -e paying'; WARDEN_PAY_STOP='rm paying && echo >>.warden/logs/stopped'`,
    });
    await expectCases(home, { a: ['warden_check a test -e paying'] }, { labels: ['volatile'] });
    expect([home.read('logs/stopped'), home.contents('logs')]).toEqual(['\n', expect.stringContaining('Traceback')]);
  });

  test("a start command runs in the project's root, and one that fails is not tried again", async () => {
    const home = make({
      'warden.config.sh': `WARDEN_SERVER_START='pwd >>"$WARDEN_DIR/logs/boots"; exit 1'`,
      ...numbered(2, plan('warden_pass a', 'needs-server')),
    });
    await home.warden('run', { cwd: home.path('plans') });
    expect([home.results(), home.read('logs/boots')]).toEqual([['fail _service', 'fail _service'], `${home.root}\n`]);
  });

  test('a stop command runs after SIGTERM, and not after kill -9', async () => {
    for (const [signal, isStopped] of [
      ['SIGTERM', true],
      ['SIGKILL', false],
    ]) {
      const home = make({
        'warden.config.sh': `WARDEN_SERVICES=(pay); WARDEN_PAY_FOR=volatile
WARDEN_PAY_START='touch paying'; WARDEN_PAY_READY='test -e paying'; WARDEN_PAY_STOP='touch .warden/logs/stopped'`,
        'plans/a.md': plan('echo waiting; sleep 1000', 'volatile'),
      });
      const run = home.start('run --verbose');
      await run.until(/waiting/);
      run.child.kill(signal);
      await run.done;
      // The janitor outlives warden, and its arguments name the project's temporary folder.
      const hasJanitor = () => execFileSync('ps', ['-eww', '-o', 'args='], { encoding: 'utf8' }).includes(home.scratch);
      await expect.poll(() => [processesIn(home), hasJanitor()], { timeout: 60_000 }).toEqual([[], false]);
      expect(home.exists('logs/stopped'), signal).toBe(isStopped);
    }
  });
});

plainTest('without bubblewrap, each plan has an app of its own, and writes to the checkout', async () => {
  const code = 'source "$WARDEN_LIB/api.sh"; warden_api_status_eq a 200 GET "$APP_URL"; echo "$APP_URL" >>seen';
  const own = `http://127.0.0.1:${await freePort()}`;
  const home = sealed(
    "WARDEN_SERVER_START='node server.cjs'; WARDEN_APP_START='node server.cjs'",
    numbered(2, plan(code, 'needs-server')),
    { APP_URL: own },
  );
  const { output } = await withoutSealing(home).warden('run --jobs 2');
  expect(home.results(), output).toEqual(['pass a', 'pass a']);
  expect(new Set([own, ...home.read('../seen').trim().split('\n')]).size).toBe(3);
});

withBox("a worktree's git folder is copy-on-write, although it lies elsewhere", async () => {
  const git = 'git -c user.name=a -c user.email=a@example.org';
  const home = sealed('');
  const main = elsewhere();
  await home.shell(
    `cd ${main}; git init -q; ${git} commit -q --allow-empty -m first; git worktree add -q tree; mv tree/.git ${home.root}`,
  );
  await expectCases(home, {
    commits: [`${git} commit --allow-empty -m more; warden_eq a 2 "$(git rev-list --count HEAD)"`],
  });
  expect((await home.shell('git rev-list --count HEAD')).stdout).toBe('1\n');
});

withBox("a sandbox's runtime folder, old folders and writable paths", async () => {
  const XDG_RUNTIME_DIR = elsewhere('/var/tmp');
  writeFileSync(`${XDG_RUNTIME_DIR}/mine`, '');
  const home = sealed(
    'WARDEN_WRITABLE=(coverage)',
    { '../old/file': '', '../coverage/stale': '' },
    { XDG_RUNTIME_DIR },
  );
  await expectCases(home, {
    'its own runtime folder': ['touch "$XDG_RUNTIME_DIR/made"; warden_eq a made "$(ls "$XDG_RUNTIME_DIR")"'],
    'a rename': [`warden_eq a EXDEV "$(node -e 'fs.rename("old", "new", (error) => console.log(error?.code))')"`],
    mv: ['mv old new; warden_check a test -e new/file -a ! -e old'],
    'removed only for itself': ['warden_check a rm -r coverage'],
  });
  expect([home.list('../old'), home.list('../coverage')]).toEqual([['file'], ['stale']]);
});

withBox('a retry or a repeat gets a fresh sandbox, even under reuse, but not in a chain', async () => {
  const counts = plan(
    'echo >>"tries-$WARDEN_PLAN_NAME"; warden_fail "$WARDEN_PLAN_NAME$(wc -l <"tries-$WARDEN_PLAN_NAME")"',
  );
  const files = { 'plans/a.md': counts, 'plans/b.md': plan('warden_pass b'), 'plans/c.md': counts };
  for (const [flag, config] of [
    ['--retries 1', 'WARDEN_REUSE=1'],
    ['--repeat 2', ''],
  ]) {
    const home = sealed(`WARDEN_CHAINS=('b c'); ${config}`, files);
    await home.warden(`run ${flag}`);
    expect(
      home.results().filter((one) => one.startsWith('fail')),
      flag,
    ).toEqual(['fail a1', 'fail a1', 'fail c1', 'fail c2']);
  }
});

withBox('a kept sandbox starts its services again, and shows the present state of unchanged files', async () => {
  const home = sealed("WARDEN_SERVER_START='node server.cjs'", {
    'plans/a.md': plan('echo plan >changed; warden_fail a', 'needs-server'),
    '../changed': 'old\n',
    '../unchanged': 'old\n',
  });
  const { stdout } = await home.warden('run --keep');
  home.write({ '../changed': 'new\n', '../unchanged': 'new\n' });
  const input = 'cat changed unchanged; curl -s "$SERVER_URL" >/dev/null && echo up';
  expect((await openKept(home, stdout, input)).stdout).toBe('plan\nnew\nup\n');
});

testWith(
  'bwrap',
  'postgres',
  'psql',
  'redis-server',
  'redis-cli',
)(
  'the set-ups run in order and as needed, and a sandbox with a server holds every store that has an address',
  async () => {
    const port = await freePort();
    const redis = await freePort();
    const home = sealed(
      `WARDEN_SERVER_START='node server.cjs'; WARDEN_SETUP='echo first >>.warden/logs/order'
WARDEN_POSTGRES_START='echo never >>.warden/logs/order'
WARDEN_POSTGRES_SETUP='echo second >>.warden/logs/order; psql -c "create table t ()"'`,
      { 'plans/free.md': plan('warden_pass a') },
      {
        DATABASE_URL: `postgres://ada:open-sesame@127.0.0.1:${port}/shop`,
        REDIS_URL: `redis://127.0.0.1:${redis}`,
      },
    );
    await home.warden('run free');
    const code = `source "$WARDEN_LIB/wait.sh"; source "$WARDEN_LIB/db.sh"
warden_check redis warden_wait_redis 127.0.0.1 ${redis}; warden_check postgres warden_wait_pg 127.0.0.1 ${port}
warden_psql_exec 'create role other login'; warden_check 'no password' PGPASSWORD= psql -w -U other -c select
warden_service stop postgres; warden_check stopped ! psql -c select`;
    await expectCases(
      home,
      { stores: [code, 'pass redis', 'pass postgres', 'pass no password', 'pass stopped'] },
      { labels: ['needs-server'], flags: '0' },
    );
    expect([home.read('logs/order'), home.exists('../../.cache/warden')]).toEqual(['first\nfirst\nsecond\n', true]);
  },
);

withPostgres("WARDEN_POSTGRES_START starts the user's server for the dump, and stops it", async () => {
  const config = `WARDEN_POSTGRES_START='echo >>.warden/logs/started; touch up'; WARDEN_POSTGRES_READY='test -e up'; WARDEN_POSTGRES_STOP='rm up'`;
  const home = await isolated({ 'plans/a.md': usesPostgres("warden_sql_eq a own 'table rows'") }, { config });
  const { output } = await home.warden('run');
  expect([home.results(), home.read('logs/started'), home.exists('../up')], output).toEqual([['pass a'], '\n', false]);
});
