// A plan does under warden just what it does under bash.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const SHOW = 'echo "status $? last $_ pipes ${PIPESTATUS[*]}"';
const FILES = {
  'venv/activate': 'export VIRTUAL=1\n',
  'lib/a.sh': 'source ./lib/b.sh\neval "${here-}"\n',
  'lib/b.sh': 'echo "${BASH_SOURCE[1]} ${BASH_SOURCE[0]##*/} ${#BASH_SOURCE[@]}"\n',
  'returns.sh': 'false | true\necho "${PIPESTATUS[*]}"\nreturn 5\n',
  'rows.txt': 'a\nb\n',
};

/** Each construct is some code, and whether it holds an error that nothing handles. */
const CONSTRUCTS = [
  ['cmd=false; eval "$cmd" | tee log', false],
  ['(source venv/activate && false) | tee log', false],
  [`code=$'cat >out <<EOF\\nhello\\nEOF'; eval "$code"; cat out`, false],
  ['login() { token=$(exit 22); }; export -f login; bash -c login', false],
  ['source ./lib/a.sh', false],
  [`here='dirname "\${BASH_SOURCE[0]}"'; source ./lib/a.sh`, false],
  ['check() { read -r; warden_pass a; return 3; }; echo x | check', false],
  [`cmd='mkdir -p'; eval "$cmd" d/e`, false],
  [`false | (exit 2); eval 'echo $? \${PIPESTATUS[*]}'`, false],
  ['source ./returns.sh one', false],
  ['API_TOKEN=$(exit 4)', false],
  ['declare -A config; config[token]=$(echo a)', false],
  ['echo a | read -r token', false],
  ['grep -q c <rows.txt', false],
  ['grep -q c <"$(echo rows.txt)"', false],
  ['while read -r x; do warden_pass "$x"; false | (exit 3); done <rows.txt', false],
  ['grep c rows.txt | while read -r x; do warden_fail "$x"; done', false],
  ['for x in $(cat rows.txt); do warden_pass "$x"; done', false],
  ['x=$(<rows.txt); echo "$x"', false],
  ['(warden_pass a; exit 3)', false],
  ['/bin/sh -c "exit 3" | cat', false],
  ['(exit 3) & wait -n', false],
  ['missing_tool a || echo none', false],
  ['f() { cat <missing; }; f || echo none', false],
  ['rows=$(cat rows.txt); for x in $rows; do warden_pass "$x"; done', false],
  ['missing_tool a; true', true],
  ['./missing a; true', true],
  ['cat <missing; true', true],
  ['source ./missing; true', true],
  ['cat missing | while read -r x; do warden_fail "$x"; done; true', true],
];

/** Each way gives the plan's code and any file. A child shell has no probes, so it gets only sound constructs. */
const WAYS = {
  plain: (code) => [code],
  function: (code) => [`way() {\n${code}\n}\nway one`],
  subshell: (code) => [`(\n${code}\n)`],
  substitution: (code) => [`echo "$(\n${code}\n)"`],
  pipe: (code) => [`{\n${code}\n} | cat`],
  eval: (code) => [`way=${quote(code)}\neval "$way"`],
  sourced: (code) => ['source ./way.sh', code],
  child: (code) => [`bash -c ${quote(code)}`],
  background: (code) => [`{\n${code}\n} &\nwait`],
};
const SETTINGS = [
  '',
  "trap 'echo err $?' ERR",
  "set -E; trap 'echo err $?' ERR",
  'set -uo pipefail',
  'set -e',
  "trap 'echo exit $?' EXIT",
];

/** One run has a plan for each construct, each in a folder of its own. */
test.each(Object.keys(WAYS))('every construct agrees with bash, and follows the rule, in the way %s', async (way) => {
  const constructs = CONSTRUCTS.filter(([, isBroken]) => !(isBroken && way === 'child'));
  const settings = await fc.sample(fc.constantFrom(...SETTINGS), {
    numRuns: constructs.length,
    seed: Number(process.env.SEED ?? way.length),
  });
  const home = project();
  const codes = constructs.map(([construct], at) => {
    const [call, file = ''] = WAYS[way](`${construct}\n${SHOW}`);
    const code = `cd ${at}; exec >"\${OUT-under-warden}" 2>/dev/null; ${settings[at]}\n${call}\n${SHOW}\nwarden_pass end`;
    const files = Object.entries({ ...FILES, 'way.sh': file, 'plain.sh': code });
    home.write({
      ...Object.fromEntries(files.map(([name, text]) => [`../${at}/${name}`, text])),
      [`plans/${at}.md`]: plan(code),
    });
    return `${code}\n${file}`;
  });
  await home.warden('run');
  await home.shell(
    'warden_pass() { :; }; export -f warden_pass; for f in */plain.sh; do OUT=plain bash $f || touch $f.failed; done',
  );
  for (const [at, [, isBroken]] of constructs.entries()) {
    expect.soft(home.read(`../${at}/under-warden`), codes[at]).toBe(home.read(`../${at}/plain`));
    // Under set -e, plain bash may end early too. That carries an error out of a pipe, to where PIPESTATUS is read.
    const fails =
      (isBroken && !(settings[at] === 'set -e' && way === 'pipe')) || home.exists(`../${at}/plain.sh.failed`);
    expect.soft(home.record().plans[at].outcome, codes[at]).toBe(fails ? 'fail' : 'pass');
  }
});

test('a job that the plan kills ends, though it is given a secret', async () => {
  const { status } = await runPlan(
    `mkfifo up; echo abcdef123 >raw
bash -c 'API_TOKEN=$(cat raw) bash job.sh' &
read -r job <up; kill $!; wait $! || true
if kill -0 "$job"; then warden_fail ended; else warden_pass ended; fi`,
    { '../job.sh': 'echo $$ >up; exec sleep 1000' },
  );
  expect(status).toBe(0);
});

test('a sourced file that changes is read again', async () => {
  const { results } = await runPlan('for n in 1 2; do echo "warden_pass v$n" >f.sh; source ./f.sh; done');
  expect(results()).toEqual(['pass v1', 'pass v2']);
});
