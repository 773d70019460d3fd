import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FENCE, plan } from '../../support/files.ts';
import { checkout } from '../../support/git.ts';
import { project, ROOT, runPlan } from '../../support/project.ts';

test('a run has a record of its code, its selection and its plans, and each assertion has its place', async () => {
  const home = await checkout({
    'plans/a.md': `${plan('check() { warden_fail "$1"; }')}\n## Orders\n\n${FENCE}bash\ncheck listed\n${FENCE}\n`,
    'plans/b.md': plan('warden_pass b'),
  });
  await home.warden('run a b --strict');
  expect(home.record()).toMatchObject({
    format: 2,
    ok: false,
    commit: home.first,
    branch: 'main',
    dirty: false,
    selection: { selectors: ['a', 'b'] },
    shard: null,
    stopped: expect.stringContaining('--strict'),
    plans: [
      { name: 'a', outcome: 'fail', ms: expect.any(Number), attempts: [{ failed: 1 }] },
      { name: 'b', outcome: 'not-reached', attempts: [] },
    ],
  });
  expect(home.asserts()).toMatchObject([{ file: '.warden/plans/a.md', line: '12', section: 'Orders' }]);
  await home.warden('run b');
  expect(home.record().dirty).toBe(false);
  await home.write({ '../new.txt': '' }).warden('run b');
  expect(home.record().dirty).toBe(true);
});

test.each([
  'git stash -q; record; git stash pop -q',
  'git stash -qu; record; git stash pop -q',
  'git stash -qa; record; git stash pop -q',
  'cp work.txt "$HOME"; record; git reset -q --hard; git clean -qfdx; cp "$HOME/work.txt" .',
  'before=$(git status --porcelain --ignored); record; [[ $(git status --porcelain --ignored) == "$before" ]]',
])("`%s` loses neither a record nor the user's work", async (commands) => {
  const home = await checkout({
    '../work.txt': 'committed',
    'plans/a.md': plan('warden_pass a; warden_save_state a "$WARDEN_RUN_ID"'),
    'plans/b.md': plan(
      `set -e\nrecord() { echo logged; warden_pass b; warden_observe n 1; warden state set b 1; }\n${commands}`,
    ),
  });
  await home.warden('run a');
  await home.commit();
  await home.write({ '../work.txt': 'edited' }).warden('run a');
  const { status } = await home.warden('run');
  expect([status, home.read('../work.txt'), (await home.shell('git stash list')).stdout]).toEqual([0, 'edited', '']);
  expect(home.results().slice(-2)).toEqual(['pass a', 'pass b']);
  expect([home.state(), home.observed()]).toEqual([{ a: home.record().run, b: '1' }, { n: '1' }]);
  expect(home.read(`logs/b-${home.record().run}.log`)).toContain('logged');
});

test('a plan that reads runs/ or logs/ as files finds them up to date, and nothing is written twice', async () => {
  const home = project({
    'plans/a.md': plan('warden_pass a; warden_save_state k 1'),
    'plans/b.md': plan(`warden_save_state j 2
warden_pass "$(cat "$WARDEN_DIR/runs/state" | xargs) $(grep -c RESULT "$WARDEN_DIR/logs/a-$WARDEN_RUN_ID.log")"`),
  });
  await home.warden('run');
  expect([home.results(), home.read('runs/state')]).toEqual([['pass a', 'pass k=1 j=2 1'], 'k=1\nj=2\n']);
});

test('the next command recovers a run that was killed together with its janitor', async () => {
  const home = await checkout({
    'plans/a.md': plan('warden_pass a'),
    'plans/b.md': plan(`warden_save_state k 1; warden_pass b; warden_get_state k
runner=$(ps -o ppid= -p $PPID)
kill -9 $(pgrep -P $runner -f janitor) $runner`),
  });
  await home.warden('run');
  expect(home.results()).toEqual([]);
  expect((await home.warden('report --json')).json()).toMatchObject({
    ok: false,
    passed: 2,
    stopped: expect.stringContaining('killed'),
  });
  expect([home.state(), home.record().plans.map(({ outcome }) => outcome)]).toEqual([
    { k: '1' },
    ['pass', 'not-reached'],
  ]);
  expect((await home.warden('run --failed --dry-run')).stdout).toMatch(/^1\. +b /);
});

test('a state file with a merge conflict is refused', async () => {
  const state = '<<<<<<< HEAD\nfloor=1\n=======\nfloor=2\n>>>>>>> other\n';
  const { status, stderr, warden, results } = await runPlan('warden_pass "$(warden_get_state floor)"', {
    'runs/state': state,
  });
  expect([status, stderr, results()]).toEqual([2, expect.stringContaining('conflict'), []]);
  for (const command of ['state get floor', 'doctor']) expect((await warden(command)).output).toContain('conflict');
});

test('--no-trail writes nothing to runs/, and binds nothing', async () => {
  const home = project({
    'plans/a.md': plan('warden_floor size 3; warden_save_state k 1; warden_pass "$(warden state get k)"'),
  });
  const { status, stdout } = await home.warden('run --no-trail');
  expect([status, home.exists('runs'), stdout]).toEqual([
    0,
    false,
    expect.stringContaining('1 passed, 0 failed, 1 skipped'),
  ]);
});

test.each(['0.2.0', '0.3.0', '0.4.0', '0.5.0'])('a home that %s wrote opens whole', async (release) => {
  const home = project();
  for (const [from, to] of [
    ['plans', 'plans'],
    [release, 'runs'],
  ])
    cpSync(join(ROOT, 'test/records/trail/stored', from), home.path(to), { recursive: true });
  const before = home.read('runs/asserts.jsonl');
  expect((await home.warden('report --json')).json()).toMatchObject({
    ok: false,
    stopped: expect.stringContaining('--strict'),
    regressions: [{ plan: '02-orders', name: 'lists orders', detail: 'none came' }],
    damaged: [],
  });
  expect((await home.warden('state --json')).json()).toEqual({ poem: 'two\nlines', latency_floor: '10' });
  expect((await home.warden('history latency --json')).json()).toMatchObject([{ points: { length: 2 } }]);
  expect((await home.warden('run --failed --destructive')).status).toBe(0);
  expect(home.record().plans.map(({ name }) => name)).toEqual(['02-orders', '03-later', '04-wipe']);
  expect(home.read('runs/asserts.jsonl').startsWith(before)).toBe(true);
  expect((await home.warden('report --json')).json().newly_green).toMatchObject([{ name: 'lists orders' }]);
});
