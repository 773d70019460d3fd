import { spawn } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { isAlive } from '../../support/processes.ts';
import { CLI, project, runPlan } from '../../support/project.ts';
import { testWith, which } from '../../support/tools.ts';

const WAITS = plan(`trap 'warden_pass trapped' EXIT
sleep 1000 & echo $! >child
warden_pass before
echo ready
wait`);

test('stdin is empty', async () => {
  const home = project({ 'plans/a.md': plan('warden_pass "read $(cat)."') });
  await home.warden('run', { input: 'typed' });
  expect(home.results()).toEqual(['pass read .']);
});

test('a timeout ends the group, keeps what was recorded, and goes on', async () => {
  const home = project({ 'plans/a.md': WAITS, 'plans/b.md': plan('warden_pass b') });
  const { status } = await home.warden('run', { env: { WARDEN_TIMEOUT: '2' } });
  expect([status, home.results()]).toEqual([1, ['pass before', 'pass trapped', 'fail _timeout', 'pass b']]);
  expect(isAlive(home.read('../child').trim())).toBe(false);
});

test('a plan that ignores TERM is killed', async () => {
  const home = project({ 'plans/a.md': plan("trap '' TERM\necho $$ >self\nwhile :; do sleep 1; done") });
  expect((await home.warden('run --timeout 1')).status).toBe(1);
  expect(isAlive(home.read('../self').trim())).toBe(false);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s lets traps run, leaves no process, and writes the summary', async (signal, code) => {
  const home = project({ 'plans/a.md': WAITS, 'plans/b.md': plan('warden_pass b') });
  const run = home.start('run -v');
  await run.until(/ready/);
  run.child.kill(signal);
  expect((await run.done).status).toBe(code);
  expect(home.results()).toEqual(['pass before', 'pass trapped', 'fail _interrupted']);
  expect(home.summaries()[0]).toMatch(/Stopped: interrupted[\s\S]*SKIP b \(not reached\)/);
  expect(isAlive(home.read('../child').trim())).toBe(false);
  expect(home.list('../../tmp')).toEqual([]);
});

test('after kill -9 the records stand, nothing is left, and the next run works', async () => {
  const home = project({ 'plans/a.md': WAITS, 'plans/b.md': plan('warden_pass b') });
  const run = home.start('run -v a');
  await run.until(/ready/);
  run.child.kill('SIGKILL');
  await run.done;
  await expect.poll(() => isAlive(home.read('../child').trim()), { timeout: 30_000 }).toBe(false);
  expect(home.list('../../tmp')).toEqual([]);
  await expect.poll(home.results, { timeout: 30_000 }).toEqual(['pass before']);
  expect((await home.warden('report')).stdout).toMatch(/failed[\s\S]*was killed/);
  expect((await home.warden('run b')).status).toBe(0);
  expect(home.results()).toEqual(['pass before', 'pass b']);
});

test('a background server serves later plans, fails its own plan late, and is stopped and named', async () => {
  const home = project({
    'plans/a.md': plan(`mkfifo ask answer
{ read -r <ask; echo "still printing"; warden_fail late; echo served >answer; exec sleep 1000; } &
echo $! >server
warden_pass started`),
    'plans/b.md': plan('echo >ask; warden_pass "$(cat answer)"'),
  });
  const { status, stdout } = await home.warden('run');
  expect(status).toBe(1);
  expect(
    home
      .asserts()
      .map(({ plan, name }) => `${plan} ${name}`)
      .sort(),
  ).toEqual(['a late', 'a started', 'b served']);
  expect(stdout).toMatch(/Stopped what a left running in the background/);
  expect(home.summaries()[0]).toContain('- FAIL a');
  expect(isAlive(home.read('../server').trim())).toBe(false);
});

test('a closed stdout leaves no stack trace and no orphan', async () => {
  const home = project({ 'plans/a.md': plan('echo $$ >self\nwhile :; do echo more; done') });
  const { stderr, stdout } = await home.shell('warden run -v | head -n 2 >/dev/null; echo "${PIPESTATUS[0]}"');
  expect([stdout, stderr]).toEqual(['141\n', '']);
  expect(isAlive(home.read('../self').trim())).toBe(false);
});

test('a 300 KB plan runs, and one over 10 MB is refused', async () => {
  const { status, write, warden } = await runPlan(`${': padding padding padding\n'.repeat(12_000)}warden_pass a`);
  expect(status).toBe(0);
  write({ 'plans/a.md': plan('#'.repeat(10_000_001)) });
  expect(await warden('run')).toMatchObject({ status: 2, stderr: expect.stringContaining('limit of 10 MB') });
});

test.each([
  ['prints 300 MB with no line end', 'head -c 300000000 /dev/zero | tr "\\0" x; warden_pass a', 1],
  ['records 100,000 assertions', 'for ((i = 0; i < 100000; i++)); do warden_pass "a$i" detail; done', 100_000],
])('a plan that %s leaves the runner under 200 MB', async (_, code, count) => {
  const peak = "process.on('exit', () => console.error(process.resourceUsage().maxRSS))";
  const { warden, asserts } = project({ 'plans/a.md': plan(code), '../peak.cjs': peak });
  const { status, stderr } = await warden('run', { through: [process.execPath, '--require', './peak.cjs', CLI] });
  expect([status, asserts().length]).toEqual([0, count]);
  expect(Number(stderr)).toBeGreaterThan(0);
  expect(Number(stderr)).toBeLessThan(200_000);
});

test('an old bash is named', async () => {
  const home = project({
    'plans/a.md': plan('warden_pass a'),
    '../old/bash': '#!/bin/sh\necho "3.2.57(1)-release"\nexit 44\n',
  });
  const { status, stderr } = await home.shell('chmod +x old/bash; PATH=$PWD/old:$PATH warden run');
  expect([status, stderr]).toEqual([2, expect.stringMatching(/needs bash 4\.4 or later.*3\.2\.57/)]);
});

test('a plan that kills the shell that started it fails, and the next plan still runs', async () => {
  const home = project({
    'plans/a.md': plan('warden_pass a; kill -9 $PPID; sleep 1000'),
    'plans/b.md': plan('warden_pass b'),
  });
  expect([(await home.warden('run')).status, home.results()]).toEqual([1, ['pass a', 'fail _exit', 'pass b']]);
});

test('a plan sees what the one before it wrote to BASH_ENV', async () => {
  const home = project({
    'lib/assert.sh': '',
    'plans/a.md': plan('warden_get_state sync; echo SHARED=yes >"$PROJECT_ROOT/shared"; warden_pass a'),
    'plans/b.md': plan('warden_pass "$SHARED"'),
  });
  await home.warden('run', { env: { BASH_ENV: home.path('../shared') } });
  expect(home.results()).toEqual(['pass a', 'pass yes']);
});

testWith('timeout')('a process that `timeout` put in a group of its own is stopped too', async () => {
  const { stdout, read } = await runPlan(`mkfifo up
timeout 1000 sh -c 'echo >up; exec sleep 1000' >/dev/null 2>&1 &
read -r <up; echo $! >child; warden_pass a`);
  expect([stdout, isAlive(read('../child').trim())]).toEqual([expect.stringContaining('Stopped what a left'), false]);
});

testWith('setsid')(
  'a daemon in a session of its own is stopped and named, and an older process is left alone',
  async () => {
    const older = spawn('sleep', ['1000']);
    onTestFinished(() => older.kill());
    const { status, stdout, read } = await runPlan(`mkfifo up
env -i setsid -f sh -c 'echo $$ >up; exec sleep 1000' >/dev/null 2>&1
cat up >daemon; warden_pass a`);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/Stopped what a left running.*sleep 1000/)]);
    expect([isAlive(read('../daemon').trim()), isAlive(older.pid)]).toEqual([false, true]);
  },
);

testWith('setsid')('such a daemon ends after kill -9 too', async () => {
  const home = project({
    'plans/a.md': plan(
      `mkfifo up\nsetsid -f sh -c 'echo $$ >up; exec sleep 1000'\ncat up >daemon; echo ready; sleep 1000`,
    ),
  });
  const run = home.start('run -v');
  await run.until(/ready/);
  run.child.kill('SIGKILL');
  await expect.poll(() => isAlive(home.read('../daemon').trim()), { timeout: 30_000 }).toBe(false);
});

test("a warden command in a plan leaves nothing that is taken for the plan's", async () => {
  const { stdout } = await runPlan('warden run --home inner; warden_pass a', {
    '../inner/plans/b.md': plan('warden_pass b'),
  });
  expect(stdout).not.toContain('Stopped what');
});

test('a plan still runs when an earlier one has killed the shell that was started for it', async () => {
  const home = project({
    'plans/a.md': plan('until next=$(pgrep -f "${0%0.sh}1[.]sh$"); do :; done; kill -9 "$next"; warden_pass a'),
    'plans/b.md': plan('warden_pass b'),
  });
  await home.warden('run');
  expect(home.results()).toEqual(['pass a', 'pass b']);
});

test("a plan starts in the project's root, even if an earlier one has replaced that folder", async () => {
  const home = project({
    'plans/a.md': plan('mv "$PWD" "$PWD.old"; cp -r "$PWD.old" "$PWD"; touch "$PWD/new"; warden_pass a'),
    'plans/b.md': plan('[[ -e new ]] && touch "$HOME/seen"; warden_pass b'),
  });
  await home.warden('run');
  expect(home.exists('../../seen')).toBe(true);
});

/** Runs a plan with `launcher` in the place of bash for warden's launchers. */
async function runWithLauncher(launcher, code) {
  const home = project({
    'plans/a.md': plan(code),
    '../../bin/bash': `#!${which('bash')}
[[ $1 == */launcher.sh ]] || exec "$BASH" "$@"
${launcher}`,
  });
  chmodSync(`${home.scratch}/bin/bash`, 0o755);
  const { status } = await home.warden('run', { env: { PATH: `${home.scratch}/bin:${home.env.PATH}` } });
  return { home, status };
}

test('warden waits for the shells of its own, however slowly they end', async () => {
  const { home, status } = await runWithLauncher('"$BASH" "$@"; sleep 0.3; touch "$HOME/ended"', 'warden_pass a');
  expect([status, home.exists('../../ended')]).toEqual([0, true]);
});

test('a halt in a subshell ends its plan, however late the runner hears which process that is', async () => {
  const { home } = await runWithLauncher('"$BASH" "$@" | { sleep 0.5; cat; }', 'x=$(warden_halt why)\nwarden_pass a');
  expect(home.results()).toEqual(['fail _halt']);
});
