import { describe, expect, test } from 'vitest';
import { readCases, runCases } from '../../support/cases.ts';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

describe('a broken plan fails the run, with its cause and line', () => {
  for (const one of readCases('runner/run/cases/broken-plans.md'))
    test(one.name, () => runCases(project(), [one], { anyOrder: true }));
});

describe('none of a malformed plan runs', () => {
  for (const one of readCases('runner/run/cases/malformed-plans.md'))
    test(one.name, async () => {
      const home = project();
      await runCases(home, [one]);
      expect(home.exists('../ran')).toBe(false);
    });
});

describe('a sound plan passes with', () => {
  for (const one of readCases('runner/run/cases/sound-plans.md')) test(one.name, () => runCases(project(), [one]));
});

test('a plan of prose is a visible skip', async () => {
  const home = project({ 'plans/a.md': '---\ntier: hermetic\nrequires: []\n---\nOnly words.\n' });
  const { status, stdout } = await home.warden('run');
  expect(status).toBe(0);
  expect(stdout).toContain('SKIP a (no bash block)');
  expect(home.summaries()[0]).toContain('- SKIP a (no bash block)');
});

test('--strict names the plans that it never reached', async () => {
  const home = project({ 'plans/a.md': plan('warden_fail a'), 'plans/b.md': plan('warden_pass b') });
  const { status, stdout } = await home.warden('run --strict');
  expect([status, home.results()]).toEqual([1, ['fail a']]);
  expect(stdout).toContain('Not reached: b');
  expect(home.summaries()[0]).toContain('- SKIP b (not reached)');
});

test('a run inside a plan reports nothing into the outer one', async () => {
  const { status, results, records } = await runPlan('cd inner && warden run -v; warden_pass "inner gave $?"', {
    '../inner/.warden/plans/b.md': plan('warden_fail b; echo "WARDEN_RESULT fail c"'),
  });
  expect([status, results()]).toEqual([0, ['pass inner gave 1']]);
  expect(records('../inner/.warden/runs/asserts.jsonl')).toHaveLength(2);
});

test.each([
  ['if then', 'lib/mine.sh: syntax error'],
  ['check() { warden_fail $((08 + 1)); }\ncheck', 'lib/mine.sh: 08: value too great'],
  ['set -u; echo | { warden_fail "$nope"; }', 'lib/mine.sh: nope: unbound'],
])("the error in %j in the project's library fails the plan that sources it", async (library, cause) => {
  const { status, stdout } = await runPlan('source "$WARDEN_LIB/mine.sh"\nwarden_pass a', { 'lib/mine.sh': library });
  expect([status, stdout]).toEqual([1, expect.stringContaining(cause)]);
});

test('the traps of a sourced file work as they do in plain bash', async () => {
  const traps = `trap 'exit 1' ERR
inner() { :; }
outer() { trap 'done=yes' RETURN; inner; echo "\${done-no}"; }`;
  const { results } = await runPlan('set -e; A_TOKEN=abcdef123; source traps.sh\nwarden_pass "$(false; outer)"', {
    '../traps.sh': traps,
  });
  expect(results()).toEqual(['pass no']);
});

test('a library with a readonly variable can be sourced twice', async () => {
  const twice = 'source "$WARDEN_LIB/mine.sh"\nsource "$WARDEN_LIB/mine.sh"\nwarden_pass a';
  expect((await runPlan(twice, { 'lib/mine.sh': '# Limits\nreadonly LIMIT=1' })).results()).toEqual(['pass a']);
});
