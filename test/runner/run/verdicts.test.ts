// A verdict rests on what bash did, wherever its stderr went.
import { describe, expect, test } from 'vitest';
import { readCases, runCases } from '../../support/cases.ts';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

const BAD = 'if [ "${x!y}" ]; then warden_fail b; fi';
const FILES = {
  '../exits.sh': 'exit 0',
  '../bad.sh': `${BAD}\ntrue`,
  '../checks.sh': '#!/bin/bash\nsleep "${1-0}"; warden_fail b',
  '../unclosed.env': 'A=1\nB="leak-open\n',
  '../expands.env': 'A=${x!y}\nB=2\n',
  '../listen.cjs': "require('net').createServer().listen(0, '127.0.0.1', () => console.log('up'))",
  'lib/mine.sh': `check() { ${BAD}; }\nleave() { exit 0; warden_fail late; }`,
  'warden.config.sh': `in_config() { ${BAD}; }\nleaves() { exit 0; }`,
};

describe.each(['early-ends', 'dropped-commands', 'never-ran', 'reported-failures', 'late-checks', 'false-alarms'])(
  '%s',
  (topic) => {
    for (const one of readCases(`runner/run/cases/${topic}.md`))
      test(one.name, async () => {
        const home = project(FILES);
        await runCases(home, [one], { anyOrder: true });
        expect(home.contents('runs', 'logs')).not.toContain('leak-');
      });
  },
);

test("a sourced file's verdict does not depend on which plan sourced it first", async () => {
  const uses = (code) => plan(`${code}\nsource ./cases.sh; run_cases missing.txt; warden_pass end`);
  const home = project({
    '../cases.sh': 'run_cases() { check <"$1"; }',
    'plans/a.md': plan('source ./cases.sh; warden_pass a'),
    'plans/b.md': uses('check() { warden_pass b; }'),
  });
  await home.warden('run');
  expect(home.results()).toContain('fail _syntax');
});

test('a secret that is part of the message does not hide the error', async () => {
  const { status, asserts } = await runPlan(`warden_pass first\n${BAD}\ntrue`, FILES, { POSTGRES_PASSWORD: 'warden' });
  expect([status, asserts().at(-1).detail]).toEqual([1, expect.stringMatching(/a\.md:7: .*bad substitution/)]);
});

for (const one of readCases('runner/run/cases/plain-bash.md'))
  test(`as in plain bash: ${one.name}`, async () => {
    const home = project({
      // The blank lines give the script the line numbers of the plan.
      '../plain.sh': `\n\n\n\n\nexec >plain\n${one.code}\n`,
      '../aliases.sh': 'shopt -s expand_aliases\nalias hi="echo hello"\n',
      '../returns.sh': 'true\nreturn 5\necho never\n',
      '../sub/where.sh':
        'declare declared=yes\nwhere() { echo "${BASH_SOURCE[0]%/*}"; }\necho "$BASH_SOURCE $* $LINENO"\n',
    });
    const code = `exec >under-warden\n${one.code}\necho "WARDEN_RESULT pass ended" >&2`;
    await runCases(home, [{ ...one, code }]);
    await home.shell('bash plain.sh');
    expect(home.read('../plain')).not.toBe('');
    expect(home.read('../under-warden')).toBe(home.read('../plain'));
  });

test("set -x shows the plan's commands and none of warden's", async () => {
  const { status, contents } = await runPlan(
    `set -x
source "$WARDEN_LIB/api.sh"
source ./plain.sh
A_TOKEN=$(echo leak-12345); B_TOKEN=$A_TOKEN true
warden_pass a; warden_skip b; warden_observe c 1; warden_save_state d 1; x=$(warden_get_state d); warden_signout
while read -r _; do (warden_pass e); done <plain.sh
echo 'WARDEN_RESULT pass f'
exit 0`,
    { '../plain.sh': 'echo sourced\n' },
  );
  const log = contents('logs');
  expect([status, log.match(/WARDEN_RESULT pass f$/gm).length]).toEqual([0, 1]);
  expect(log).toMatch(/^\+ source plain\.sh\n\+\+ echo sourced$[\s\S]*^\+ warden_pass a$[\s\S]*^\+ exit 0\n$/m);
  expect(log).not.toMatch(/_warden|builtin|printf|local |leak-/);
});

test('every markdown extension is a plan, and any other file with a tier is named', async () => {
  const home = project({
    'plans/99-a.md': plan('warden_pass a'),
    'plans/100-b.markdown': plan('warden_fail b'),
    'plans/101-c.md.txt': plan('warden_fail c'),
  });
  const { status, stdout } = await home.warden('run');
  expect([status, home.plansRun()]).toEqual([1, ['99-a', '100-b']]);
  expect(stdout).toMatch(/Not run.*101-c\.md\.txt/);
});
