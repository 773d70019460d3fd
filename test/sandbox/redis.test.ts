import { execFileSync, spawn } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { plan } from '../support/files.ts';
import { freePort, untilOutput } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const withRedis = testWith('bwrap', 'redis-server', 'redis-cli');
const COUNTS_ALONE = plan(
  'warden_eq alone 1 "$(redis-cli -u "$REDIS_URL" incr visits)"; redis-cli -u "$REDIS_URL" del mine',
  'needs-redis',
);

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
      const home = project(
        { 'warden.config.sh': config, 'plans/a.md': COUNTS_ALONE, 'plans/b.md': COUNTS_ALONE },
        { REDIS_URL: `redis://127.0.0.1:${port}` },
      );
      await home.warden('run --isolate');
      expect([home.results(), ask('keys', '*')]).toEqual([['pass alone', 'pass alone'], 'mine']);
    },
  );
