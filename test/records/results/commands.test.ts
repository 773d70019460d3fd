import { expect, test } from 'vitest';
import { runPlan } from '../../support/project.ts';

const GOOD = '<testsuite tests="1"><testcase name="a"/></testsuite>';
const run = async (code, files = {}) =>
  (await runPlan(`source "$WARDEN_LIB/results.sh"\n${code}`, { '../good': GOOD, ...files })).results();

test.each([
  ['warden_junit out.xml -- cp good out.xml', ['pass a']],
  ["warden_junit 'out-*.xml' -- cp good out-1.xml", ['pass a']],
  ["warden_junit out.xml -- sh -c 'cp good out.xml; exit 2'", ['pass a', 'fail _report']],
  ['cp good out.xml; warden_junit out.xml -- true', ['fail _report']],
  ['warden_junit out.xml -- missing_tool', ['fail _report']],
  ["warden_tap -- printf '1..1\\nok 1 a\\n'", ['pass a']],
  [`warden_tap -- sh -c 'printf "1..1\\nok 1 a\\n"; exit 1'`, ['pass a', 'fail _report']],
  [`warden_tap -- sh -c 'printf "1..1\\nnot ok 1 a\\n"; exit 1'`, ['fail a']],
  ["warden_tap < <(printf '1..1\\nok 1 a\\n'; exit 1)", ['pass a', 'fail _error']],
  ["warden_tap < <(printf '1..1\\nok 1 a\\n'; exec >&-; sleep 0.3; exit 1)", ['pass a', 'fail _error']],
  ["warden_tap < <(printf '1..1\\nnot ok 1 a\\n'; exit 1)", ['fail a']],
])('%s', async (code, expected) => expect(await run(code)).toEqual(expected));

test.each([
  ['1..1\nnot ok 1 handles # skip marker in title', ['fail handles']],
  ['1..1\n# Subtest: p\n    ok 1 - c\n    1..1\nnot ok 1 - p # SKIP', ['pass p > c', 'fail p']],
  ['1..2\nok 1 a # SKIP\nnot ok 2 b # TODO', ['skip a', 'skip b']],
  ['1..3\nok 1 a\nok 2 b\nok 2 b', ['pass a', 'pass b', 'pass b (2)', 'fail _report']],
  ['1..2\nok 2 b\nok 1 a', ['pass b', 'pass a']],
  ['1..2\nok a\nok b', ['pass a', 'pass b']],
  ['1..1\nok 1 a\n  ---\n  ms: 1\n  ... ', ['pass a']],
  ['1..1\nok 1 adds in 12ms', ['pass adds']],
])('TAP: %j', async (text, expected) =>
  expect(await run('warden_tap report', { '../report': `${text}\n` })).toEqual(expected),
);

test.each([
  ['<testsuite tests="0"/>', 'good', ['pass a']],
  ['<testsuite tests="0"/>', '', ['fail _report']],
  [
    '<testsuites><testsuite tests="0" errors="1"/><testsuite><testcase name="a"><skipped type="todo"/><failure/></testcase></testsuite></testsuites>',
    '',
    ['skip a', 'fail _report'],
  ],
  ['<testsuite><testcase name="a" status="run" result="skipped"/></testsuite>', '', ['skip a']],
  ['<testsuite tests="1" failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>', '', ['pass a']],
])('JUnit: %s %s', async (text, other, expected) => {
  expect(await run(`warden_junit report ${other}`, { '../report': text })).toEqual(expected);
});
