import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, ROOT } from '../../support/project.ts';
import { inTerminal } from '../../support/terminal.ts';
import { testWith } from '../../support/tools.ts';

const SUITE = {
  'plans/a.md': plan(
    `warden_pass fine\nwarden_skip later "not yet"\necho "some output"\nwarden_fail 'b, <i>|x' $'100%\\n::error::]]> & \\x01\\xff\\e[31m'\nwarden_observe n 1`,
  ),
  'plans/b.md': plan('warden_pass fine'),
};

test('the console gives each failure its line, detail, log and rerun command', async () => {
  const home = project(SUITE);
  const { stdout } = await home.warden('run');
  expect(stdout).toMatch(
    /FAIL a \(1 passed, 1 failed, 1 skipped\) \d\.\d\ds\n +✗ b, <i>\|x +\.warden\/plans\/a\.md:9\n +100%\n[\s\S]*\n +- skipped later: not yet/,
  );
  expect(stdout).toMatch(/│ some output[\s\S]*Log: +\.warden\/logs\/a-\w+\.log\n +Rerun: warden run a\nPASS b /);
  expect(stdout).not.toContain('\x1b');
});

test('colour is on when forced, and NO_COLOR wins', async () => {
  const home = project(SUITE, { FORCE_COLOR: '1' });
  expect((await home.warden('run b')).stdout).toContain('\x1b[32m');
  expect((await home.warden('run b', { env: { NO_COLOR: '1' } })).stdout).not.toContain('\x1b');
});

testWith('tmux')('a terminal shows the running plan with its time and counts', async () => {
  const home = project({ 'plans/a.md': plan('mkfifo go; warden_pass first; read -r <go') });
  const terminal = inTerminal(home, 'run');
  await terminal.shows(/RUN +a \(1 passed, 0 failed, 0 skipped\) [\d.]+s/);
  await home.shell('echo >go');
  await terminal.shows(/^PASS a [\s\S]*exit 0/);
});

test('--reporter json is alone on stdout, even with --verbose on GitHub', async () => {
  const { status, json } = await project(SUITE, { GITHUB_ACTIONS: 'true' }).warden('run --reporter json -v');
  expect([status, json()]).toEqual([1, expect.objectContaining({ ok: false, passed: 2, failed: 1, skipped: 1 })]);
  expect(json().plans[0]).toMatchObject({
    name: 'a',
    status: 'fail',
    assertions: [{ name: 'fine', line: 6 }, {}, { line: 9 }],
    observations: [{ name: 'n', value: '1' }],
  });
});

testWith('xmllint')('JUnit has a case for each assertion, and is well formed whatever a detail holds', async () => {
  const home = project(SUITE);
  await home.warden('run --strict --junit out/junit.xml');
  const counts = 'concat(count(//testcase), count(//failure), count(//skipped), " ", //testcase[failure]/@name)';
  const { stdout, stderr } = spawnSync('xmllint', ['--xpath', counts, home.path('../out/junit.xml')], {
    encoding: 'utf8',
  });
  expect([stdout.trim(), stderr]).toEqual(['412 b, <i>|x', '']);
});

test('on GitHub Actions, a failure is an annotation at its line, and the summary is escaped', async () => {
  const home = project(SUITE, { GITHUB_ACTIONS: 'true' });
  const { stdout } = await home.warden('run', { env: { GITHUB_STEP_SUMMARY: home.path('step.md') } });
  expect(stdout.match(/^\s*::.*/gm)).toEqual([
    expect.stringMatching(/^::error file=\.warden\/plans\/a\.md,line=9,title=a%3A b%2C <i>\|x::.*100%25%0A/),
  ]);
  expect(home.read('step.md')).toMatch(/Total: 2 passed[\s\S]*\| b, &lt;i&gt;\\\|x \|/);
});

testWith('actionlint')('the workflow in the manual passes actionlint', () => {
  const [, input] = /```yaml\n(name:[\s\S]*?)```/.exec(readFileSync(join(ROOT, 'docs', 'ci.md'), 'utf8'));
  expect(spawnSync('actionlint', ['-'], { input, encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
});
