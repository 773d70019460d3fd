import { existsSync, symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { StateFile } from '../../../src/records/trail/state.ts';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

test("records, summary and log have the bash warden's formats", async () => {
  const { asserts, records, summaries, read } = await runPlan(`echo hello
warden_pass "two words" some detail
warden_assert skip b
echo "WARDEN_RESULT pass printed its detail"
warden_observe size 3 "a note"
warden_pass "$WARDEN_PLAN_NAME $WARDEN_PASS $WARDEN_FAIL $WARDEN_SKIP" "$WARDEN_RUN_ID"`);
  const { run } = asserts()[0];
  const stamp = {
    run: expect.stringMatching(/^\d{8}T\d{6}$/),
    plan: 'a',
    at: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
  };
  expect(asserts()).toMatchObject([
    { ...stamp, name: 'two words', status: 'pass', detail: 'some detail' },
    { ...stamp, name: 'b', status: 'skip', detail: '' },
    { ...stamp, name: 'printed', status: 'pass', detail: 'its detail' },
    { ...stamp, name: 'a 1 0 1', status: 'pass', detail: run },
  ]);
  expect(records('runs/observations.jsonl')).toEqual([{ ...stamp, name: 'size', value: '3', note: 'a note' }]);
  expect(summaries()).toEqual([
    `# warden run ${run}\n\nTotal: 3 passed, 0 failed, 1 skipped\n\n## Plans\n\n- PASS a (3 passed, 1 skipped)\n`,
  ]);
  expect(read(`logs/a-${run}.log`)).toMatch(/^hello\n.*two words.*\nWARDEN_RESULT pass two words some detail\n/);
});

test('runs started together get different ids, and keep every record', async () => {
  const home = project({ 'plans/a.md': plan('for i in {1..200}; do warden_pass "$i"; done') });
  await Promise.all([1, 2, 3, 4].map(() => home.warden('run')));
  expect(new Set(home.asserts().map(({ run, name }) => `${run} ${name}`)).size).toBe(800);
  expect(home.summaries()).toHaveLength(4);
});

test('plans of one name in two phases keep separate logs and histories', async () => {
  const home = project({ 'plans/x/same.md': plan('warden_pass a'), 'plans/y/same.md': plan('warden_fail a') });
  const { stdout } = await home.warden('run');
  expect([home.plansRun(), home.list('logs').filter((name) => name.endsWith('.log')).length]).toEqual([
    ['x/same', 'y/same'],
    2,
  ]);
  expect(stdout).toContain('Rerun: warden run .warden/plans/y/same.md');
});

test('results and state from parallel subshells arrive whole', async () => {
  const { asserts, state } = await runPlan(`long=$(printf 'é%.0s' {1..9000})
for w in {1..8}; do (for i in {1..25}; do warden_pass "$w $i" "$long"$'\\n'"$w"; warden_save_state "k$w.$i" "$w"; done) & done
wait`);
  expect(asserts().filter(({ name, detail }) => detail === `${'é'.repeat(9000)}\n${name[0]}`)).toHaveLength(200);
  expect(Object.entries(state()).filter(([key, value]) => key[1] === value)).toHaveLength(200);
});

test('state returns exactly what was saved, to a later run too', async () => {
  const values = `values=($'two\\nlines\\n' 'back\\slash' -n '' ' a=b ' $'\\xff\\r')`;
  const home = project({
    'plans/a.md': plan(
      `${values}\nfor i in "\${!values[@]}"; do warden_save_state "k.[$i]" "\${values[i]}"; done; warden_pass saved`,
    ),
    'plans/b.md': plan(`${values}
for i in "\${!values[@]}"; do
  if [[ $(warden_get_state "k.[$i]" default; echo .) == "\${values[i]}." ]]; then warden_pass same; else warden_fail "$i"; fi
done
warden_pass "$(warden_get_state 'kx[0]' default)"`),
  });
  await home.warden('run a');
  await home.warden('run b');
  expect(home.results()).toEqual(['pass saved', ...Array(6).fill('pass same'), 'pass default']);
  expect(home.read('runs/state')).toContain('#encoded k.[0] two%0Alines%0A\nk.[1]=back\\slash\nk.[2]=-n\n');
});

test('any bytes survive the state file, beside any other keys', async () => {
  const bytes = fc.string({ unit: fc.constantFrom(...'ab=%0A# \n\r\\\xef\xbb\xbf\xff', '#encoded '), maxLength: 8 });
  const home = project();
  let round = 0;
  await fc.assert(
    fc.property(fc.array(fc.tuple(bytes, fc.option(bytes))), (steps) => {
      const runs = home.path(`runs${round++}`);
      const file = new StateFile(runs);
      const expected = new Map();
      for (const [key, value] of steps) {
        if (value === null) expect(file.remove(key)).toBe(expected.delete(key));
        else file.save([[key, expected.set(key, value).get(key)]]);
      }
      expect(new StateFile(runs).entries()).toEqual(expected);
    }),
  );
});

test('an old state file reads as it did', async () => {
  const { results } = await runPlan(
    'warden_save_state new 1; warden_pass "$(warden_get_state k) $(warden_get_state last)"',
    {
      'runs/state': 'k=first\nk=a=b\\n%41\nlast=no line end',
    },
  );
  expect(results()).toEqual(['pass a=b\\n%41 no line end']);
});

test('warden state lists, gets, sets and unsets', async () => {
  const { warden } = project({ 'runs/state': 'old=1\n' }, { API_KEY: 'sk-very-secret' });
  await warden(['state', 'set', 'k', '--', '-n\nx']);
  expect((await warden('state get k')).stdout).toBe('-n\nx\n');
  await warden('state unset k');
  expect((await warden('state get k')).status).toBe(1);
  expect((await warden('state set k sk-very-secret')).status).toBe(2);
  expect([(await warden('state')).stdout, (await warden('state list --json')).json()]).toEqual([
    'old=1\n',
    { old: '1' },
  ]);
});

test('an unwritable runs/ is an error', async () => {
  const { status, stderr } = await runPlan('warden_pass a', { runs: 'a file, not a folder' });
  expect([status, stderr]).toEqual([1, expect.stringContaining('cannot write .warden/runs')]);
});

test.runIf(existsSync('/dev/full'))('a full disk is an error', async () => {
  const home = project({ 'plans/a.md': plan('warden_pass a'), 'runs/.gitkeep': '' });
  symlinkSync('/dev/full', home.path('runs/asserts.jsonl'));
  expect(await home.warden('run')).toMatchObject({ status: 1, stderr: expect.stringContaining('no space left') });
});

test.each(['git checkout -q -- .', 'git stash -q; git stash pop -q', ': >.warden/runs/asserts.jsonl'])(
  'a plan that runs `%s` costs the run no record',
  async (command) => {
    const home = project({
      'runs/asserts.jsonl': '',
      'plans/a.md': plan('warden_pass a; warden_pass a'),
      'plans/b.md': plan(`${command}\nwarden_fail b`),
      '../../.gitconfig': '[user]\nname = test\nemail = test@example.com',
    });
    await home.shell('git init -q && git add . && git commit -qm start && warden run');
    expect(home.results().sort()).toEqual(['fail b', 'pass a', 'pass a']);
  },
);

test('questions from parallel subshells all get their answers', async () => {
  const { results } = await runPlan(`for round in {1..150}; do
  for w in {1..8}; do (warden_save_state "k$w" "$w"; warden_save_state "j$w" "$w") & done
  wait
done; warden_pass a`);
  expect(results()).toEqual(['pass a']);
});
