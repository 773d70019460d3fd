import { expect, test } from 'vitest';
import { JunitReader } from '../../../src/records/results/junit.ts';
import { TapReader } from '../../../src/records/results/tap.ts';
import { runPlan } from '../../support/project.ts';

const wrap = (code, files, env) => runPlan(`source "$WARDEN_LIB/results.sh"\n${code}`, files, env);

const JUNIT = `<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="s">
  <testcase classname="s" name="a"><flakyFailure message="once"/></testcase>
  <testcase classname="s" name="b"><error message="boom"><![CDATA[at <b>]]></error></testcase>
  <testcase classname="s" name="c" status="notrun"/>
</testsuite>`;
const TAP = `TAP version 14
# Subtest: s
    ok 1 - a
    not ok 2 - b
      ---
      message: boom
      ...
    ok 3 - c # SKIP
    1..3
not ok 1 - s
1..1`;

for (const [format, text, Reader] of [
  ['junit', JUNIT, JunitReader],
  ['tap', TAP, TapReader],
]) {
  test(`warden_${format} counts each test and returns 0, also with CRLF and a BOM`, async () => {
    const { results, asserts } = await wrap(
      `set -euo pipefail; IFS=,\nwarden_${format} -report\nwarden_pass "$? $(warden_summary)"`,
      { '../-report': `\ufeff${text.replaceAll('\n', '\r\n')}` },
    );
    expect(results()).toEqual(['pass s > a', 'fail s > b', 'skip s > c', 'pass 0 1 passed, 1 failed, 1 skipped']);
    expect(asserts()[1].detail).toMatch(/^boom/);
  });

  test(`a ${format} report that is cut at any place has a problem or no test`, () => {
    for (let end = 0; end <= text.length; end++) {
      const reader = new Reader();
      for (const line of text.slice(0, end).split('\n')) reader.read(line);
      const { cases, problem } = reader.finish();
      expect([end, cases.length > 0 && !problem]).toEqual([end, end === text.length]);
    }
  });
}

for (const [code, cause] of [
  ['warden_junit -- true', 'takes files'],
  ['warden_junit none/*.xml', 'none/*.xml does not exist'],
  ['warden_junit .', 'cannot be read'],
  ['warden_junit <(echo)', 'is empty'],
  ["warden_junit <(echo '<testsuites/>')", 'holds no test'],
  ["warden_junit <(echo '<html></html>')", 'not a JUnit report'],
  [`warden_junit <(echo '<testsuite errors="1"><testcase name="a"/></testsuite>')`, 'counts a failure'],
  [
    `warden_junit <(echo '<testsuites><testsuite tests="3"/><testsuite><testcase name="a"/></testsuite></testsuites>')`,
    'lists none',
  ],
  [`warden_junit <(printf '<testsuite name="\\xe9"/>')`, 'not UTF-8'],
  ['warden_tap', 'standard input is empty'],
  ['warden_tap ""', 'does not exist'],
  ['echo hello | warden_tap', 'holds no test'],
  ["printf '1..0 # SKIP\\n' | warden_tap", 'holds no test'],
  ["printf '1..2\\nok 1\\n' | warden_tap", 'cut short'],
  ["printf '1..1\\nok 1\\nok 2\\n' | warden_tap", 'plans 1 and has 2'],
  ["printf '1..1\\nok 1\\nBail out! no database\\n' | warden_tap", 'bailed out: no database'],
  ["printf '# Subtest: a\\n    ok 1\\n    Bail out! deep\\n' | warden_tap", 'bailed out: deep'],
  ["printf 'ok 1\\n1..1\\nnot ok 1\\n1..1\\n' | warden_tap", 'goes on after its plan'],
  ["printf 'ok 1\\n1..1\\nBail out!\\n' | warden_tap", 'Bail out!'],
  ['WARDEN_NODE=false warden_tap', 'could not read'],
]) {
  test(`${code} fails the plan`, async () => {
    const { status, asserts } = await wrap(code);
    expect([status, asserts().filter((record) => record.status === 'fail')]).toEqual([
      1,
      [expect.objectContaining({ name: '_report', detail: expect.stringContaining(cause) })],
    ]);
  });
}

test('names stay apart, stay text, and hold no secret', async () => {
  const names = ['a', 'a (2)', 'a', '$(touch ran)', 'key hunter2hunter2', 'line\u2028break'];
  const { results, exists } = await wrap(
    'warden_tap <report',
    { '../report': `1..${names.length}\n${names.map((name) => `ok - ${name}\n`).join('')}` },
    { API_KEY: 'hunter2hunter2' },
  );
  expect(results()).toEqual([
    ...['a', 'a (2)', 'a (3)', '$(touch ran)'].map((name) => `pass ${name}`),
    expect.stringMatching(/^pass key (?!.*hunter)/),
    'pass line break',
  ]);
  expect(exists('../ran')).toBe(false);
});

test('comments after a failure are its message', async () => {
  const { asserts } = await wrap("printf '1..2\\nnot ok 1 a\\n# got 1\\nok 2 b\\n' | warden_tap");
  expect(asserts()[0]).toMatchObject({ name: 'a', detail: 'got 1' });
});
