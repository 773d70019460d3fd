import { execFileSync, spawn } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { plan } from '../../support/files.ts';
import { freePort, untilOutput } from '../../support/processes.ts';
import { testWith } from '../../support/tools.ts';
import { forEachUser, numbered, sealed } from '../sandbox/support.ts';

const withRedis = testWith('bwrap', 'redis-server', 'redis-cli', 'openssl');
const ASK = 'redis-cli -u "$REDIS_URL"';

forEachUser((make) => {
  for (const config of ['', `WARDEN_REDIS_START='redis-server --bind 127.0.0.1 --port "$PORT" --save ""'`])
    withRedis(
      `each sandbox has a Redis of its own, at the address of the user's (${config || 'no command'})`,
      async () => {
        const port = String(await freePort());
        const own = spawn('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', '']);
        onTestFinished(() => void own.kill());
        await untilOutput(own.stdout, /Ready to accept/);
        const ask = (...words) => execFileSync('redis-cli', ['-p', port, ...words], { encoding: 'utf8' }).trim();
        ask('set', 'mine', '1');
        const code = `warden_eq alone 1 "$(${ASK} incr visits)"; ${ASK} del mine`;
        const home = make(config, numbered(2, plan(code, 'needs-redis')), { REDIS_URL: `redis://127.0.0.1:${port}` });
        await home.warden('run');
        expect([home.results(), ask('keys', '*')]).toEqual([['pass alone', 'pass alone'], 'mine']);
      },
    );
});

for (const url of ['', 'redis://ada:open%22sesame@cache.test:6380/20', 'rediss://default:words@localhost:6380'])
  withRedis(
    `it starts with the keys of the set-up, and keeps its own over a restart (${url || 'no address'})`,
    async () => {
      const code = `${ASK} incr n; warden_service restart redis; warden_eq a 6 "$(${ASK} get n)"`;
      const home = sealed(`WARDEN_SETUP='${ASK} set n 5'`, numbered(2, plan(code, 'needs-redis')), { REDIS_URL: url });
      const { output } = await home.warden('run');
      expect(home.results(), output).toEqual(['pass a', 'pass a']);
    },
  );

withRedis('a plan without the label is told it', async () => {
  const home = sealed('REDIS_URL=redis://localhost:6380', {
    'plans/a.md': plan(`${ASK} flushall || true; warden_pass a`),
  });
  expect([(await home.warden('run')).stdout, home.results()]).toEqual([
    expect.stringContaining('needs-redis'),
    ['fail _tier', 'pass a'],
  ]);
});
