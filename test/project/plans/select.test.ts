import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { inTerminal } from '../../support/terminal.ts';
import { testWith } from '../../support/tools.ts';

const PASSES = 'warden_pass ok';
const SUITE = {
  'plans/10-read.md': plan(PASSES, 'needs-postgres'),
  'plans/2-judge.md': plan(PASSES, 'needs-model', ['needs-postgres']),
  'plans/3-wipe.md': plan(PASSES, 'destructive', ['needs-postgres']),
  'plans/api/login.md': plan(PASSES),
  'plans/api/login-twice.md': plan(PASSES),
  'plans/api/loginx.md': plan(PASSES),
  'plans/ui/page.md': plan(PASSES),
};

test.each([
  ['', '2-judge 3-wipe 10-read login-twice login loginx page'],
  ['page login page', 'page login-twice login'],
  ['log*x', 'loginx'],
  ['.warden/plans/api/login.md', 'login'],
  ['phase:ui 2', 'page 2-judge'],
  ['tier:needs-postgres', '2-judge 3-wipe 10-read'],
  ['tier:needs-postgres --exclude tier:destructive --exclude 10', '2-judge'],
])('the selectors %j give %s', async (selectors, names) => {
  const { json } = await project(SUITE).warden(`list --json ${selectors}`.trim());
  expect(
    json()
      .map(({ name }) => name)
      .join(' '),
  ).toBe(names);
});

test('list --json gives the name, path, tier and requires', async () => {
  const { json } = await project(SUITE).warden('list 2 --json');
  expect(json()).toEqual([
    { name: '2-judge', path: '.warden/plans/2-judge.md', tier: 'needs-model', requires: ['needs-postgres'] },
  ]);
});

test.each([
  ['page lgoin', /no plan matches 'lgoin'. Did you mean login/],
  ['tier:needs-modle', /Did you mean tier:needs-model/],
  ['page --stirct', /unknown option '--stirct'/],
  ['page --jobs 0', /--jobs must be a whole number/],
  ['page 3-wipe', /3-wipe is destructive. Add --destructive/],
  ['tier:destructive', /no plan is left/],
  ['page --exclude page', /no plan is left/],
  ['--failed', /needs an earlier run/],
])('run %s is refused before anything runs', async (args, message) => {
  const home = project(SUITE);
  expect(await home.warden(`run ${args}`)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  expect(home.exists('runs')).toBe(false);
});

test('invalid front matter stops its own plan, and any tier: selector', async () => {
  const home = project({ ...SUITE, 'plans/bad.md': 'no front matter' });
  const statuses = [];
  for (const selector of ['page', 'bad', 'tier:hermetic']) statuses.push((await home.warden(`run ${selector}`)).status);
  expect(statuses).toEqual([0, 2, 2]);
});

test('a destructive plan that is swept in is withheld, as a skip', async () => {
  const home = project(SUITE);
  const { status, stdout } = await home.warden('run tier:needs-postgres');
  expect([status, home.results()]).toEqual([0, ['pass ok', 'skip _withheld', 'pass ok']]);
  expect(stdout).toMatch(/SKIP 3-wipe \(withheld.*--destructive[\s\S]*2 passed, 0 failed, 1 skipped/);
});

test.each(['--destructive', '--yes', '--force'])('%s runs it', async (flag) => {
  const home = project(SUITE);
  await home.warden(`run 3-wipe ${flag}`);
  expect(home.results()).toEqual(['pass ok']);
});

testWith('tmux')('on a terminal, a named destructive plan asks first', async () => {
  const home = project(SUITE);
  for (const [answer, code] of [
    ['n', 2],
    ['y', 0],
  ]) {
    const terminal = inTerminal(home, 'run 3-wipe', answer);
    await terminal.shows(/3-wipe is destructive. Run anyway\?/);
    terminal.press(answer, 'Enter');
    await terminal.shows(`exit ${code}`);
  }
  expect(home.results()).toEqual(['pass ok']);
});

test('WARDEN_PHASES orders a run with no selector, and what it leaves out is named', async () => {
  const home = project({ ...SUITE, 'plans/db/x.md': plan(PASSES), 'warden.config.sh': 'WARDEN_PHASES=(ui db)' });
  const { stdout } = await home.warden('run --destructive');
  expect(home.plansRun()).toEqual(['2-judge', '3-wipe', '10-read', 'page', 'x']);
  expect(stdout).toContain('WARDEN_PHASES leaves out 3 plans: login-twice, login, loginx');
});

test('--dry-run shows the order, the withheld and the services, and needs and writes nothing', async () => {
  const home = project({ ...SUITE, 'env/secrets.local.example.sh': 'export A_KEY=' });
  const { status, stdout } = await home.warden('run --dry-run tier:needs-postgres');
  expect(status).toBe(0);
  expect(stdout).toMatch(/1\. +2-judge[\s\S]*2\. +3-wipe.*withheld[\s\S]*Must be up:\n +Postgres.*\n +a model/);
  expect(home.list('')).toEqual(['env', 'plans']);
});

test('--failed reruns what failed or was never reached, and no more', async () => {
  const home = project({
    'plans/a.md': plan(PASSES),
    'plans/b.md': plan('if [[ -f fixed ]]; then warden_pass ok; else warden_fail ok; fi'),
    'plans/b-too.md': plan(PASSES),
    'plans/c.md': plan(PASSES),
    'plans/d.md': plan(PASSES, 'destructive'),
    'plans/unselected.md': plan(PASSES),
  });
  await home.warden('run --strict --destructive a b c d');
  const ran = async (args) =>
    (await home.warden(`run --reporter json ${args}`)).json().plans.map(({ name, status }) => `${status} ${name}`);
  expect((await home.warden('run --failed a')).stdout).toContain('Nothing to run');
  home.write({ '../fixed': '' });
  expect(await ran('--failed')).toEqual(['pass b', 'pass c', 'skip d']);
  expect(await ran('--failed --destructive')).toEqual(['pass d']);
  expect(await ran('--failed')).toEqual([]);
});
