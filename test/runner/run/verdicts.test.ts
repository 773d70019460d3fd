// A verdict rests on what bash did, wherever its stderr went.
import { describe, expect, test } from 'vitest';
import { FENCE, plan } from '../../support/files.ts';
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
const run = (code, env) => runPlan(`warden_pass first\n${code}`, FILES, env);

describe.each([
  [
    'an early end with assertions after it',
    '_exit',
    [
      'exit 0\nwarden_fail late',
      'exit 0; warden_pass late',
      'exec true\nwarden_fail late',
      'builtin exit 0\nwarden_fail late',
      'source ./exits.sh\nwarden_fail late',
      'leaves\nwarden_fail late',
      'source "$WARDEN_LIB/mine.sh"; leave',
      'f() { exit 0; }\ng() { f; warden_fail late; }\ng',
      'later() { warden_fail late; }\nif true; then exit; fi\nlater',
      'eval "exit 0"\nwarden_fail late',
      'set -n\nwarden_fail late',
      'exit 0\nbash checks.sh',
      'exit 0\necho "WARDEN_RESULT fail late"',
      'exit 0\n"$unknown"',
      'warden_skip a; warden_pass b; exit 0\nwarden_fail late',
      'warden_xfail a why false; exit 0\nwarden_fail late',
      'trap "warden_skip cleanup" EXIT; exit 0\nwarden_fail late',
    ],
  ],
  [
    'commands that bash drops',
    '_syntax',
    [
      `exec >out.log 2>&1\n${BAD}\ntrue`,
      'exec 2>/dev/null\nin_config\ntrue',
      'exec 2>/dev/null\nsource "$WARDEN_LIB/mine.sh"\ncheck\ntrue',
      'source ./bad.sh 2>/dev/null\ntrue',
      'f=bad; . "./$f.sh" 2>/dev/null\ntrue',
      `exec 2>/dev/null\n(${BAD})\ntrue`,
      `exec 2>/dev/null\nx=$(${BAD})\ntrue`,
      'exec 2>/dev/null\necho | in_config | cat\ntrue',
      `exec 2>/dev/null\neval '${BAD}'\ntrue`,
      'exec 2>/dev/null; set -u\necho x | while read -r _; do warden_fail b "$detial"; done\ntrue',
      'exec 2>/dev/null\nfor n in 08; do : $((n + 1)); warden_fail b; done\ntrue',
      `{ ${BAD}; } &\nwait; true`,
      `exec 2>/dev/null\n${BAD}\n${FENCE}\n${FENCE}bash\nexit 0`,
    ],
  ],
  [
    'a loop or a file that never ran',
    '_syntax',
    [
      'while read -r x; do warden_fail "$x"; done <missing.txt\ntrue',
      'trap : ERR; f() { while read -r x; do bad=1; done 2>/dev/null <missing.txt; true; }\nif f; then :; fi',
      '{ warden_fail b; } >no/such/folder\ntrue',
      'f() { warden_fail b; }; f <missing.txt\ntrue',
      'while read -r x; do true | true; warden_fail "${PIPESTATUS[0]}"; done <missing.txt\ntrue',
      'mapfile -t rows <missing.txt\nfor x in "${rows[@]}"; do warden_fail "$x"; done\ntrue',
      'exec 3<missing.txt\nwhile read -r x <&3; do warden_fail "$x"; done\ntrue',
      'bash bad.sh',
      'source ./missing.sh # the real checks\ntrue',
      'name=missing; true && . "./$name" 2>/dev/null\ntrue',
      'source "$WARDEN_LIB/env.sh"; warden_load_env unclosed.env\ntrue',
      'source "$WARDEN_LIB/env.sh"; warden_load_env expands.env\ntrue',
    ],
  ],
  [
    'a reported failure',
    'b',
    [
      "printf 'working...'; echo 'WARDEN_RESULT fail b'",
      `printf 'checking "login" '; echo 'WARDEN_RESULT fail b'`,
      "echo '# WARDEN_RESULT fail b'",
      "printf '\\033[31mWARDEN_RESULT fail b\\033[0m\\n'",
      "printf 'WARDEN_RESULT \\033[1;31mfail\\033[0m b\\r\\n'",
      "printf '50%%\\rWARDEN_RESULT fail b'",
      "head -c 70000 /dev/zero | tr '\\0' x; echo 'WARDEN_RESULT fail b'",
      "exec > >(sleep 1; cat)\necho 'WARDEN_RESULT fail b'",
      "exec > >(sleep 0.3; cat)\nsleep 1000 &\necho 'WARDEN_RESULT fail b'",
      'env -i PATH="$PATH" bash -c \'warden_fail b\'',
      'env -i PATH="$PATH" bash -c \'warden_fail b\' >/dev/null 2>&1',
      "A_TOKEN=WARDEN_RESULT; echo 'WARDEN_RESULT fail b'",
    ],
  ],
  [
    'a check that is still running',
    'b',
    [
      '(sleep 0.5; warden_fail b) &',
      'f() { sleep 0.5; warden_fail b; }; f >/dev/null 2>&1 &',
      '{ sleep 0.5; warden_fail b; } | cat &',
      "nohup bash -c 'sleep 0.5; warden_fail b' >/dev/null 2>&1 &",
      'bash checks.sh 0.5 >/dev/null 2>&1 &',
      'f() { sleep 0.5; warden_fail b; }; later() { "$@" & }; later f',
      'mkfifo up; node listen.cjs >up &\nread -r <up\n(sleep 0.5; warden_fail b) | tee out.log &',
    ],
  ],
  ['a check that does not end', '_unfinished', ['(sleep 1000; warden_pass b) &', 'exec > >(sleep 1000; cat)']],
])('%s', (_, name, codes) => {
  test.each(codes)('fails: %j', async (code) => {
    const { status, results, contents } = await run(code);
    expect([status, results().filter((result) => result.startsWith('fail'))]).toEqual([1, [`fail ${name}`]]);
    expect(contents('runs', 'logs')).not.toContain('leak-');
  });
});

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
  const { status, asserts } = await run(`${BAD}\ntrue`, { POSTGRES_PASSWORD: 'warden' });
  expect([status, asserts().at(-1).detail]).toEqual([1, expect.stringMatching(/a\.md:7: .*bad substitution/)]);
});

test.each([
  'warden_skip a "no key"; exit 0\nwarden_fail late',
  'exit 0',
  'exit 0\necho unreachable; rm -f x\nunused() { warden_fail late; }',
  'if true; then warden_pass a; exit 0; else warden_fail a; fi',
  'true && exit 0 || warden_fail a',
  'for i in 1 2; do warden_pass "$i"; exit 0; done',
  '(exit 0); x=$(exit 0); warden_pass a',
  'exec true',
  'source ./missing.sh 2>/dev/null || true\nif . ./missing.sh; then :; fi\nsource .env\ntrue',
  'while read -r x; do :; done <missing.txt || warden_skip a "no file"',
  '(warden_pass a; false) || true; f() { (warden_pass b; return 1); }; f; (warden_pass c; exit 1); true',
  'echo "a program may print \'WARDEN_RESULT fail x\'"; echo "see WARDEN_RESULT lines"',
  'sleep 1000 &',
  'later() { "$@" & }; later sleep 1000; w=$(echo sleep); $w 1000 | cat &',
  'if (source ./missing.sh) 2>/dev/null; then warden_fail a; fi',
  'mapfile -t rows <missing.txt || true; echo a >in; exec 3<in; read -r x <&3; [[ $x == a ]]',
  'echo "# prints WARDEN_RESULT fail ID when broken"',
  'while :; do sleep 1; done &',
  'mkfifo up; (node listen.cjs >up || warden_fail "the server died") &\nread -r <up',
  'while :; do [ -f stop ] && warden_fail a; sleep 1; done &\nkill $!',
  'exec > >(tee out.log) 2>&1\nsleep 1000 &',
])('a sound plan passes: %j', async (code) => {
  const { status, results } = await run(code);
  expect([status, results().filter((result) => result.startsWith('fail'))]).toEqual([0, []]);
});

test.each([
  ['aliases', 'shopt -s expand_aliases\nalias hi="echo hello"\nhi\nf() { hi there; }\nf'],
  ['an option that a function sets', 'f() { shopt -s extglob; }\nf\ncase ab in @(ab|c)) echo yes ;; esac'],
  ['an alias from a sourced file', 'source ./aliases.sh\nhi'],
  ['line numbers', 'echo $LINENO\nif true; then\n  echo $LINENO\nfi\nf() { echo "${BASH_LINENO[0]}"; }\nf'],
  ['statuses', 'eval :\nfalse\necho $?\n(exit 3)\necho $?\nA_TOKEN=$(exit 4)\necho $?\nsource ./returns.sh\necho $?'],
  [
    'PIPESTATUS',
    'eval :\nfalse | true | (exit 2)\necho "${PIPESTATUS[*]}"\nwhile read -r _; do false | true; done <aliases.sh\necho "${PIPESTATUS[*]}"',
  ],
  ['the last argument', 'eval :\nmkdir -p made\necho "$_"\nsleep 0 &\nwait $!; echo $?'],
  ['set -e', 'set -e; eval :\nfalse && true\n! true\necho on\nf() { A_TOKEN=$(false); echo no; }\n(f) || echo handled'],
  [
    'the ERR trap',
    "eval :; trap 'echo err $?' ERR\nfalse\nA_TOKEN=$(exit 3)\nfalse && true\nsource ./returns.sh\ntrue",
  ],
  ['heredocs', 'eval :\ncat <<A; cat <<-"B" # two\n$((1 + 1))\nA\n\t$x\n\tB\nread -r token <<C\nab\nC\necho "$token"'],
  ['a sourced file', 'set -- p q\nsource sub/where.sh\nsource "./sub/where.sh" r\necho "$declared $1"; where'],
  [
    'eval',
    'eval "a=1 # one"; eval ""; echo $?; f() { eval "return 3"; }; f; echo $?; for i in 1 2; do eval break; done; echo $a $i',
  ],
  [
    'loops that read secrets',
    'printf "a\\nb\\n" | while read -r token; do echo "$token"; done; for api_key in c d; do echo $api_key; done',
  ],
  [
    'functions in another shell',
    'f() { while read -r token; do echo $token; done <aliases.sh; source ./returns.sh || echo failed; }\nexport -f f; bash -uc f',
  ],
  ['an odd IFS', "eval :; IFS='_ ='\nA_TOKEN=$(echo a)\nsource './sub/where.sh'\necho done"],
  [
    'background jobs',
    'case a in a) sleep 0 & ;; esac; { sleep 0 & }; (sleep 0 &); x=$(sleep 0 &); wait; echo waited; sleep 0 &',
  ],
])('%s behave as in plain bash', async (_, code) => {
  const home = project({
    'plans/a.md': plan(`exec >"\${OUT-under-warden}"\n${code}\necho "WARDEN_RESULT pass a" >&2`),
    '../plain.sh': `\n\n\n\n\nexec >"$OUT"\n${code}\n`,
    '../aliases.sh': 'shopt -s expand_aliases\nalias hi="echo hello"\n',
    '../returns.sh': 'true\nreturn 5\necho never\n',
    '../sub/where.sh':
      'declare declared=yes\nwhere() { echo "${BASH_SOURCE[0]%/*}"; }\necho "$BASH_SOURCE $* $LINENO"\n',
  });
  const { status } = await home.warden('run');
  await home.shell('OUT=plain bash plain.sh');
  expect(home.read('../plain')).not.toBe('');
  expect([status, home.read('../under-warden')]).toEqual([0, home.read('../plain')]);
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
