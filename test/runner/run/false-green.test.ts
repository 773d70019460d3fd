import { describe, expect, test } from 'vitest';
import { FENCE, plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

describe('a broken plan fails the run, with its cause and line', () => {
  test.each([
    ['a non-zero exit', 'warden_pass a\nexit 7', 7, /status 7/],
    ['an exit that its trap hides', "trap 'exit 0' EXIT\nwarden_pass a\nexit 7", 8, /status 7/],
    ['a trap that exits non-zero', "trap 'exit 3' EXIT\nwarden_pass a", 7, /EXIT trap exited with status 3/],
    ['a kill', 'warden_pass a\nkill -9 $$', 7, /SIGKILL/],
    ['a last test that is false', 'warden_pass a\n[ -f x ] && rm x', 7, /last command.*\[ -f x \] && rm x.*\|\| true/],
    ['set -e', 'set -e\nwarden_pass a\nfalse\nwarden_pass b', 8, /set -e/],
    ['an unset variable', 'set -u\nwarden_pass a\necho "$nope"', 8, /nope: unbound variable/],
    ['a failure in a substitution', 'warden_pass a\nx=$(warden_fail b why)', 7, /why/],
    ['a failure in a pipe', 'warden_pass a\necho | warden_fail b why | cat', 7, /why/],
    ['a failure with its output redirected', 'warden_pass a\nwarden_fail b why >/dev/null 2>&1', 7, /why/],
    ['a failure before a write to /dev/stderr', 'warden_fail b why\necho hi >/dev/stderr\nwarden_pass a', 6, /why/],
    ['a failure after every descriptor is closed', 'exec 1>&- 2>&- 3>&-\nwarden_fail b why\nwarden_pass a', 7, /why/],
    ['a halt in a substitution', 'x=$(warden_halt why)\nwarden_pass after', 6, /why/],
    [
      'a misspelt helper',
      'warden_pass a\nwarden_fial b 2>/dev/null\nwarden_pass c',
      7,
      /warden_fial.*Did you mean warden_fail/,
    ],
    ['a helper whose file is not sourced', 'warden_psql_exec x || true\nwarden_pass c', 6, /db\.sh/],
    ['no assertion', 'echo hello', 6, /recorded no assertion/],
    ['an unknown status', 'warden_assert okay a', 6, /pass, fail or skip/],
    ['an assertion with no name', 'warden_pass a\nwarden_pass', 7, /needs the assertion's name/],
    [
      'a bad substitution that drops an assertion',
      'warden_pass a\nif true; then echo ${x y}; warden_fail b; fi\nwarden_pass c',
      7,
      /bad substitution/,
    ],
    ['a bare exit that its trap hides', "trap 'exit 0' EXIT\nwarden_pass a\nfalse; exit", 8, /status 1/],
    [
      'set -e in a function, behind a trap',
      "trap 'exit 0' EXIT; set -e; warden_pass a\nmain() {\n  false\n  warden_pass after\n}\nmain",
      8,
      /set -e/,
    ],
    [
      'an unset variable, behind a trap',
      "trap 'rm -f x; exit $?' EXIT; set -u; warden_pass a\necho $nope",
      7,
      /trap hid.*nope/,
    ],
    [
      'an unset variable in a subshell',
      'set -u\necho x | while read -r _; do warden_fail b "$detial"; done\nwarden_pass c',
      7,
      /detial/,
    ],
    [
      'a readonly variable that drops an assertion',
      'readonly r=1\nif true; then r=2; warden_fail b; fi\nwarden_pass c',
      7,
      /readonly/,
    ],
    [
      'a required variable in a subshell',
      'echo x | while read -r _; do : "${WANTED:?set it}"; warden_fail b; done\nwarden_pass c',
      6,
      /WANTED: set it/,
    ],
    ['a library that is missing', 'warden_pass a\nsource "$WARDEN_LIB/mine.sh"\nmy_check; true', 7, /No such file/],
    [
      'a misspelt helper in a child shell',
      "warden_pass a\nbash -c 'warden_fial b'; true",
      7,
      /Did you mean warden_fail/,
    ],
    ['a failure from xargs', 'warden_pass a\necho why | xargs warden_fail bad', 7, /why/],
    ['a failure from sh', `warden_pass a\nsh -c '. "$WARDEN_LIB/assert.sh"; warden_fail bad why'`, 7, /why/],
    [
      'a failure through an exported helper',
      "warden_pass a\nexport -f warden_fail; bash -uc 'warden_fail bad why'",
      7,
      /why/,
    ],
    ['a failure appended to the log', 'warden_pass a\necho "WARDEN_RESULT fail bad why" >>"$WARDEN_LOG"', 7, /why/],
    ['a printed failure', 'warden_pass a\necho "WARDEN_RESULT fail b why"', 7, /why/],
  ])('%s', async (_, code, line, cause) => {
    const { status, stdout, asserts, results } = await runPlan(code);
    expect(status).toBe(1);
    expect(stdout).toContain(`.warden/plans/a.md:${line}`);
    expect(asserts().find((record) => record.status === 'fail').detail).toMatch(cause);
    expect(results()).not.toContain('pass after');
  });

  test('a failure in a child script', async () => {
    const { status, results } = await runPlan(
      `bash -c 'source "$WARDEN_LIB/assert.sh"; warden_fail child' >/dev/null\nwarden_pass a`,
    );
    expect([status, results()]).toEqual([1, ['fail child', 'pass a']]);
  });
});

describe('none of a malformed plan runs', () => {
  const start = `---\ntier: hermetic\nrequires: []\n---\n${FENCE}bash\ntouch ran; warden_pass a\n${FENCE}\n`;
  test.each([
    ['a syntax error', `${FENCE}bash\nif then fi\n${FENCE}`, 9, /syntax error/],
    ['a dangling &&', `${FENCE}bash\ntrue &&\n${FENCE}`, 9, /syntax error/],
    ['an unclosed fence', `${FENCE}bash\nwarden_pass b\n`, 8, /never closed/],
    [
      'a swallowed block',
      `${FENCE}\nstray\n\n${FENCE}bash\nwarden_fail b\n${FENCE}`,
      8,
      /swallows the bash block at line 11/,
    ],
    ['a cut heredoc', `${FENCE}bash\ncat <<END\n${FENCE}\ntext\nEND\nwarden_fail b\n`, 9, /heredoc is cut short/],
    ['an assertion in a list', `- item\n\n  ${FENCE}bash\n  warden_fail b\n  ${FENCE}`, 11, /never runs/],
    ['an assertion that falls out of its list', `- item\n  ${FENCE}bash\nwarden_fail b\n  ${FENCE}`, 10, /never runs/],
    ['a fence at the end of a line of prose', `Then ${FENCE}bash\nwarden_fail b\n${FENCE}`, 9, /never runs/],
    ['an assertion in an sh fence', `${FENCE}sh\nwarden_fail b\n${FENCE}`, 9, /tagged sh/],
  ])('%s', async (_, rest, line, cause) => {
    const home = project({ 'plans/a.md': start + rest });
    const { status, stdout } = await home.warden('run');
    expect(status).toBe(1);
    expect(stdout).toContain(`a.md:${line}`);
    expect(stdout).toMatch(cause);
    expect(home.exists('../ran')).toBe(false);
  });
});

test('a plan of prose is a visible skip', async () => {
  const home = project({ 'plans/a.md': '---\ntier: hermetic\nrequires: []\n---\nOnly words.\n' });
  const { status, stdout } = await home.warden('run');
  expect(status).toBe(0);
  expect(stdout).toContain('SKIP a (no bash block)');
  expect(home.summaries()[0]).toContain('- SKIP a (no bash block)');
});

test('a plan that ends with exit 1 after a failure has one failure', async () => {
  expect((await runPlan('warden_fail a\nwarden_summary || exit 1')).results()).toEqual(['fail a']);
});

test('a plan keeps its own EXIT trap, options and exit 0', async () => {
  const { status, results } = await runPlan(
    `[[ $- == *[eu]* ]] || warden_pass plain\ntrap 'warden_pass trapped' EXIT\nexit 0\necho late`,
  );
  expect([status, results()]).toEqual([0, ['pass plain', 'pass trapped']]);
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
  ['an exit 0 in its trap after a whole run', "trap 'exit 0' EXIT\nwarden_pass a", ['pass a']],
  ['an exit 0 in a function, with a trap', "trap 'exit $?' EXIT\nf() { exit 0; }\nwarden_pass a; eval f", ['pass a']],
  ['a trap that skips', "trap 'warden_skip a; exit 0' ERR\nfalse", ['skip a']],
  [
    'a handled failure under set -e',
    'set -euo pipefail\nf() { false || true; x=$(false; echo x); }\nf; warden_pass a',
    ['pass a'],
  ],
  [
    'a job that its trap kills at once',
    `set -eu\ntrap 'kill "$pid" || true' EXIT\nsleep 9 & pid=$!\nwarden_pass a`,
    ['pass a'],
  ],
  ['its functions sent to another shell', 'f() { exit 4; }; bash -c "$(declare -f); f"; warden_pass $?', ['pass 4']],
  ['printing its own log', 'warden_pass a; warden_get_state x; cat "$WARDEN_LOG"', ['pass a']],
  ['a result that it tees to its log', 'echo "WARDEN_RESULT pass a" | tee -a "$WARDEN_LOG"', ['pass a']],
])('a sound plan passes with %s', async (_, code, expected) => {
  const { status, results } = await runPlan(code);
  expect([status, results()]).toEqual([0, expected]);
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
