import { expect } from 'vitest';
import { processesIn } from '../machine/sandbox/support.ts';
import { readCases, runCases } from '../support/cases.ts';
import { plan } from '../support/files.ts';
import { eitherWay } from './support.ts';

const WAITS = plan(`trap 'warden_pass trapped' EXIT
setsid -f sleep 1000; sleep 1000 & warden_save_state k 1; warden_pass before; warden_get_state k; echo ready; wait`);

const expectNoProcess = (home) => expect.poll(() => processesIn(home), { timeout: 30_000 }).toEqual([]);

eitherWay(({ test, make, isSealed }) => {
  test('what a plan sees', async () => {
    const files = {
      'warden.config.sh': `PLAIN=one; LIST=(a "b c"); helper() { echo fn; }; set -f; trap ': from-config' USR1; cd /`,
      'lib/mine.sh': 'mine() { warden_pass a; }',
    };
    await runCases(make(files, { LANG: 'de_DE.UTF-8' }), readCases('manual/cases/what-a-plan-sees.md'), {
      anyOrder: true,
    });
  });

  test('what fails a plan', async () => {
    await runCases(make({ '../plain': 'text\n' }), readCases('manual/cases/what-fails-a-plan.md'), { anyOrder: true });
  });

  const INTERRUPTED = ['pass before', 'pass trapped', 'fail _interrupted'];
  const signals = [['SIGHUP', 129, INTERRUPTED]];
  if (isSealed)
    signals.push(['SIGINT', 130, INTERRUPTED], ['SIGTERM', 143, INTERRUPTED], ['SIGKILL', null, ['pass before']]);

  for (const [signal, status, results] of signals)
    test(`after ${signal} the records are saved, and not even a daemon is left`, async () => {
      const home = make({ 'plans/a.md': WAITS });
      const run = home.start('run -v');
      await run.until(/ready/);
      run.child.kill(signal);
      expect((await run.done).status).toBe(status);
      await expect
        .poll(() => [home.results(), home.state(), processesIn(home)], { timeout: 30_000 })
        .toEqual([results, { k: '1' }, []]);
    }, ['setsid']);

  if (!isSealed) return;

  test('a plan that ignores the signal is killed', async () => {
    const home = make({ 'plans/a.md': plan("trap '' INT TERM; echo ready; while :; do sleep 1000; done") });
    const run = home.start('run -v');
    await run.until(/ready/);
    run.child.kill('SIGTERM');
    expect([(await run.done).status, home.results()]).toEqual([143, ['fail _interrupted']]);
    await expectNoProcess(home);
  });

  test('a closed stdout ends the run', async () => {
    const home = make({ 'plans/a.md': plan('while :; do echo more; done') });
    const { stdout } = await home.shell('warden run -v | head -n 2 >/dev/null; echo "${PIPESTATUS[0]}"');
    expect(stdout).toBe('141\n');
    await expectNoProcess(home);
  });

  test("a plan's server lasts as long as its sandbox, and a job that may still assert fails its plan", async () => {
    const home = make({ 'warden.config.sh': "WARDEN_CHAINS=('0 1')" });
    await runCases(home, readCases('manual/cases/background-jobs.md'));
    await expectNoProcess(home);
  }, ['pgrep']);
});
