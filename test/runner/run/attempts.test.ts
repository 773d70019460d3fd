import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

const FAILS_FIRST = {
  'plans/a.md': plan(
    'warden_pass steady\nif [[ -e tried ]]; then warden_pass shaky; else touch tried; warden_fail shaky why; exit 3; fi',
  ),
};

test('a pass on a retry is green and flaky, and every attempt stays in the trail', async () => {
  const home = project(FAILS_FIRST);
  const { status, stdout } = await home.warden('run --retries 2 --junit junit.xml');
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/FLAKY a .*failed 1 of 2 attempts[\s\S]*Flaky: a\nTotal: 2 passed, 0 failed/),
  ]);
  expect(
    home.asserts().map(({ status, attempt, superseded }) => `${status} ${attempt}${superseded ? '-' : ''}`),
  ).toEqual(['pass 1-', 'fail 1-', 'fail 1-', 'pass 2', 'pass 2']);
  expect((await home.warden('report --json')).json()).toMatchObject({
    ok: true,
    failed: 0,
    new_failures: [],
    flaky: [{ name: 'shaky', recent: ['fail', 'pass'] }, { name: '_exit' }],
  });
  expect([home.read('../junit.xml'), home.list('logs').filter((name) => name.endsWith('.log')).length]).toEqual([
    expect.stringContaining('tests="2" failures="0"'),
    2,
  ]);
  expect((await home.warden('run --failed')).stdout).toContain('Nothing to run');
});

test('--fail-on-flaky makes it red', async () => {
  const home = project(FAILS_FIRST);
  expect((await home.warden('run --retries 1 --fail-on-flaky --junit junit.xml')).status).toBe(1);
  expect([(await home.warden('report --json')).json().ok, home.read('../junit.xml')]).toEqual([
    false,
    expect.stringContaining('failures="1"'),
  ]);
});

test('a plan that always fails uses up its retries, and is not flaky', async () => {
  const home = project({ 'plans/a.md': plan('warden_fail a') });
  expect((await home.warden('run --retries 2')).status).toBe(1);
  expect(home.record().plans).toMatchObject([{ outcome: 'fail', failed: 1, flaky: false, attempts: { length: 3 } }]);
});

test('--repeat runs every plan that often, and one failure is red and flaky', async () => {
  const home = project({ ...FAILS_FIRST, 'plans/b.md': plan('warden_pass b') });
  expect((await home.warden('run --repeat 3')).status).toBe(1);
  expect(home.record().plans).toMatchObject([
    { flaky: true, attempts: { length: 3 } },
    { flaky: false, passed: 3 },
  ]);
  expect((await home.warden('run --repeat 2 --retries 1')).status).toBe(2);
});

test('a known failure is a named skip until it passes', async () => {
  const { status, asserts } = await runPlan(
    'f() { exit 1; }; warden_xfail old "bug 12" f; warden_xfail mended "bug 13" true; warden_xfail short',
  );
  expect([status, asserts()]).toMatchObject([
    1,
    [
      { status: 'skip', name: 'old', detail: 'known failure: bug 12' },
      { status: 'fail', name: 'mended', detail: expect.stringContaining('remove its warden_xfail') },
      { status: 'fail', name: '_usage' },
    ],
  ]);
});

test.each([
  ['floor', '0.1', ['0.8', '0.95', '0.7', '0.69']],
  ['ceiling', '10%', ['200', '100', '220', '221']],
])('a %s binds once, allows its margin of %s, and moves only by --rebind', async (kind, margin, values) => {
  const home = project({ 'plans/a.md': plan(`warden_${kind} score "$VALUE" ${margin}`) });
  const measure = async (VALUE, flags = '') => (await home.warden(`run ${flags}`.trim(), { env: { VALUE } })).status;
  for (const bad of ['', 'NaN', '1,5', '12 ms']) expect([await measure(bad), home.state()]).toEqual([1, {}]);
  const statuses = [];
  for (const value of values) statuses.push(await measure(value));
  expect([statuses, home.state(), home.observed()]).toEqual([
    [0, 0, 0, 1],
    { [`score_${kind}`]: values[0] },
    { score: values[3] },
  ]);
  expect([await measure('', '--rebind score'), await measure(values[3], '--rebind score')]).toEqual([1, 0]);
  expect(home.state()).toEqual({ [`score_${kind}`]: values[3] });
  expect((await home.warden('run --rebind scroe', { env: { VALUE: values[3] } })).stdout).toContain(
    '--rebind changed nothing for scroe',
  );
});

test('pending stubs fold into one line, and the summary names each', async () => {
  const stubs = Array.from({ length: 25 }, (_, n) => [
    `plans/stub-${n}.md`,
    plan(`warden_skip cr-${n} "pending: not built"`),
  ]);
  const { stdout, summaries } = await runPlan('warden_fail a', Object.fromEntries(stubs));
  expect(stdout.match(/^SKIP.*/gm)).toEqual([expect.stringContaining('25 plans are pending')]);
  expect(summaries()[0].match(/stub-\d+ .*\n {2}- cr-\d+: pending/g)).toHaveLength(25);
});

test('two assertions of one name are two cases in JUnit', async () => {
  const home = project({ 'plans/a.md': plan('warden_fail same; warden_pass same; warden_pass "same (2)"') });
  await home.warden('run --junit junit.xml');
  expect(home.read('../junit.xml').match(/(?<=classname="a" name=")[^"]*/g)).toEqual(['same', 'same (3)', 'same (2)']);
});

test('the step summary stays under 1 MiB, and keeps its failures', async () => {
  const home = project({
    'plans/a.md': plan(
      'for i in {1..300}; do warden_fail "$i" "$(printf "<%.0s" {1..999})"; warden_skip "$i" "$(printf "&%.0s" {1..999})"; done',
    ),
  });
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: home.path('step.md') };
  for (const _ of [1, 2]) await home.warden('run', { env });
  expect(Buffer.byteLength(home.read('step.md'))).toBeLessThan(1024 * 1024);
  expect(home.read('step.md')).toMatch(/\| fail \|[\s\S]*The rest is left out/);
});

test('an attempt that a retry replaces binds no floor', async () => {
  const home = project({
    'plans/a.md': plan(
      'if [[ -e tried ]]; then warden_floor n 90; else touch tried; warden_floor n 3; warden_fail a; fi',
    ),
  });
  expect([(await home.warden('run --retries 1')).status, home.state()]).toEqual([0, { n_floor: '90' }]);
});

test('a check that fails after its plan has ended gets the plan retried', async () => {
  const home = project({
    'plans/a.md': plan('warden_pass a; (while kill -0 $$; do :; done; [[ -e tried ]] || warden_fail b; touch tried) &'),
  });
  expect([(await home.warden('run --retries 1')).status, home.record().plans[0].flaky]).toEqual([0, true]);
});

test('a retried plan that reads the trail is flaky there too', async () => {
  const home = project({
    'plans/a.md': plan(
      ': runs/asserts.jsonl; if [[ -e tried ]]; then warden_pass a; else touch tried; warden_fail a; fi',
    ),
  });
  await home.warden('run --retries 1');
  expect(home.asserts().map(({ superseded }) => superseded)).toEqual(['true', undefined]);
});

test('a known failure whose command is missing fails', async () => {
  expect((await runPlan('warden_xfail a why ./no-such.sh')).results()).toEqual(['fail a']);
});
