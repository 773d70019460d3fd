import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { checkout } from '../../support/git.ts';
import { project } from '../../support/project.ts';

/** The plan stands in for a user who works on the checkout while it runs. */
const files = {
  '.gitignore': 'logs/\nruns/\n',
  '../app.txt': 'one',
  '../other.txt': 'one',
  'plans/a.md': plan('eval "${MEANWHILE-}"; warden_eq a pass "${RESULT:-pass}"'),
};
const BRANCH = 'git checkout -qb other; echo two >app.txt; git commit -qam two; git checkout -q main';

test.each([
  ['an edit', '', 'echo two >app.txt', true],
  ['a second edit of a file', 'echo two >app.txt', 'echo six >app.txt', true],
  ['a removal', '', 'rm app.txt', true],
  ['a switch of branch', BRANCH, 'git checkout -q other', true],
  ['a switch of branch and back', BRANCH, 'git checkout -q other; git checkout -q main', true],
  ['a stash that is applied and put away', 'echo two >app.txt; git stash -q', 'git stash pop -q; git stash -q', true],
  ['a commit of earlier edits', 'echo two >app.txt; rm other.txt; touch new', 'git add .; git commit -qm two', false],
  ['a save that changes nothing', '', 'printf one >app.txt', false],
  ['a file that git does not track', '', 'touch new', false],
])('%s during a run', async (_, before, MEANWHILE, isChange) => {
  const home = await checkout(files);
  await home.shell(before);
  const { status, stdout } = await home.warden('run', { env: { MEANWHILE } });
  const { dirty, changed_during_run } = home.record();
  expect([status, stdout.includes('changed during the run'), changed_during_run]).toEqual([
    0,
    isChange,
    isChange || undefined,
  ]);
  if (isChange) expect(dirty).toBe(true);
});

test('a run whose files changed says nothing about commits or flakiness', async () => {
  const home = await checkout(files);
  await home.warden('run');
  await home.warden('run', { env: { MEANWHILE: 'echo two >app.txt', RESULT: 'fail' } });
  const { regressions, flaky } = (await home.warden('report --json')).json();
  expect([regressions[0].first_red.commit, flaky]).toEqual([null, []]);
});

test.each(['', "trap 'echo caught' INT TERM"])('an interrupted try is no failure of its check (%s)', async (trap) => {
  const code = `${trap}\nis_done() { warden_check "the job ends" false; echo >../tried; sleep 1000; }
{ until [[ -e ../tried ]]; do sleep 0.02; done; echo waiting; } &
warden_eventually 1000 is_done`;
  const home = project({ 'plans/a.md': plan(code) });
  const run = home.start('run -v');
  await run.until(/waiting/);
  run.child.kill('SIGINT');
  await run.done;
  expect(home.results()).toEqual(['fail _interrupted']);
});

test('WARDEN_JOBS is the default of --jobs', async () => {
  const home = project({ 'warden.config.sh': 'WARDEN_JOBS=${WARDEN_JOBS:-3}', 'plans/a.md': plan('warden_pass a') });
  const jobsOf = async (args) => (await home.warden(args)) && home.record().jobs;
  expect([await jobsOf('run'), await jobsOf('run --jobs 2')]).toEqual([3, 2]);
  expect((await home.warden('run', { env: { WARDEN_JOBS: 'many' } })).stderr).toContain('WARDEN_JOBS must be');
});
