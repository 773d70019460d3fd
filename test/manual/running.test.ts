import { expect, test } from 'vitest';
import { listener, sealed, withBox } from '../machine/sandbox/support.ts';
import { readCases, runCases } from '../support/cases.ts';
import { jsonLines, plan } from '../support/files.ts';
import { checkout } from '../support/git.ts';
import { project } from '../support/project.ts';
import { eitherWay } from './support.ts';

const PASSES = plan('warden_pass a');
const keysOf = (object) => Object.keys(object);
const having = (names) => expect.arrayContaining(names.split(' '));

eitherWay(({ test, make, isSealed }) => {
  test('state and the trail reach later plans, also beside other jobs', async () => {
    const home = make({ 'runs/state': 'old=1\ngone=1\n' });
    await runCases(home, readCases('manual/cases/state.md'), { flags: '--jobs 3' });
    expect([home.read('runs/state'), home.record().unset]).toEqual([
      expect.stringMatching(/^old=1\n#+\n#encoded poem two%0Alines\nk=2\n$/),
      ['gone'],
    ]);
  });

  test('the logs have their names, and GitHub gets the markdown line', async () => {
    const home = make(
      { 'plans/x/a.md': plan('true\nwarden_fail a'), 'plans/y/a.md': PASSES },
      { GITHUB_ACTIONS: 'true' },
    );
    const { stdout } = await home.warden('run --retries 1');
    const { run } = home.record();
    expect(home.list('logs').filter((name) => name.endsWith('.log'))).toEqual([
      `x__a-${run}.attempt1.log`,
      `x__a-${run}.log`,
      `y__a-${run}.log`,
    ]);
    expect(stdout).toContain('::error file=.warden/plans/x/a.md,line=7,');
  });

  test('a volatile plan and a phase hold back the plans after them', async () => {
    const notes = (tier) =>
      plan('for n in 1 2; do echo "$WARDEN_PLAN_NAME" >>.warden/logs/order; node -e 0; done; warden_pass a', tier);
    const home = make({
      // A sandbox that can reach outside may disturb another.
      'warden.config.sh': `WARDEN_REACH=(127.0.0.1:${(await listener()).port})`,
      'plans/x/a.md': notes(),
      'plans/x/b.md': notes('volatile'),
      'plans/x/c.md': notes(),
      'plans/y/d.md': notes(),
      'logs/order': '',
    });
    await home.warden('run --jobs 4');
    expect(home.read('logs/order').replaceAll('\n', '')).toBe('aabbccdd');
  });

  if (isSealed)
    test('--no-trail writes nothing to runs/', async () => {
      const home = make({ 'plans/a.md': plan('warden_floor size 3; warden_save_state k 1; warden_pass a') });
      expect([(await home.warden('run --no-trail')).status, home.list('runs')]).toEqual([0, []]);
    });
});

withBox('git clean in a sandbox loses no record', async () => {
  const home = await checkout({
    'plans/a.md': PASSES,
    'plans/b.md': plan('warden_pass b; git clean -qfdx; warden_pass c'),
  });
  await home.warden('run --isolate');
  expect(home.results()).toEqual(['pass a', 'pass b', 'pass c']);
  expect(home.read(`logs/a-${home.record().run}.log`)).toContain('WARDEN_RESULT pass a');
});

withBox('WARDEN_DEBUG names each set-up and teardown with its time, and adds a stack to an error', async () => {
  const home = sealed('WARDEN_SETUP=true', { 'plans/a.md': PASSES }, { WARDEN_DEBUG: '1' });
  expect((await home.warden('run')).stderr).toMatch(/WARDEN_SETUP: \d+ ms[\s\S]*stop the sandbox of a: \d+ ms/);
  expect((await home.warden('run none')).stderr).toMatch(/no plan matches[\s\S]*\n +at /);
});

test('the record and the JSON documents have the fields that the manual lists', async () => {
  const home = project({
    'plans/a.md': plan('warden_skip a; warden_observe n 1'),
    'plans/b.md': plan('warden_eq b "$N" 1'),
  });
  expect((await home.warden('run --fail-on-skip --jobs 2', { env: { N: '1' } })).status).toBe(1);
  expect(home.record()).toMatchObject({
    ok: false,
    jobs: 2,
    fail_on_skip: true,
    fail_on_flaky: false,
    commit: null,
    stopped: null,
  });
  expect(keysOf(home.record())).toEqual(having('format run branch dirty code selection shard ms held_back notes'));
  expect(keysOf(home.record().plans[0])).toEqual(
    having('name file outcome reason passed failed skipped ms flaky attempts digest'),
  );

  const run = (await home.warden('run --reporter json', { env: { N: '2' } })).json();
  expect(keysOf(run)).toEqual(having('run ok passed failed skipped flaky stopped notices seconds plans'));
  expect(keysOf(run.plans[1])).toEqual(
    having('name path status passed failed skipped flaky attempts seconds log evidence assertions observations'),
  );
  expect(run.plans[1].assertions).toMatchObject([{ name: 'b', status: 'fail', expected: '2', actual: '1', line: 6 }]);

  const report = await home.warden('report --json');
  expect([report.status, keysOf(report.json().regressions[0])]).toEqual([
    0,
    having('plan name status detail file line section previous recent last_green first_red'),
  ]);
  const tiers = (await home.warden('check-tiers --json')).json();
  expect([keysOf(tiers), keysOf(tiers.plans[0])]).toEqual([
    having('ok violations warnings plans'),
    having('name path tier requires violations warnings suggested fixed'),
  ]);
});

test('the page has the last 30 runs, and history --plan keeps to one plan', async () => {
  const asserts = Array.from({ length: 35 }, (_, n) => `20260801T1000${n + 10}`).flatMap((run) =>
    ['api', 'ui'].map((plan) => ({ run, plan, name: 'a', status: 'pass', detail: '', at: '2026-08-01T10:00:00Z' })),
  );
  const home = project({ 'runs/asserts.jsonl': jsonLines(asserts) });
  await home.warden('report --html page.html');
  expect(new Set(home.read('../page.html').match(/20260801T\d+/g)).size).toBe(30);
  expect((await home.warden('history a --plan ui --json')).json()).toMatchObject([{ plan: 'ui' }]);
});

test('new --phase puts the plan in that folder, and a plan of prose skips as _no_bash', async () => {
  const home = project({ 'plans/01-a.md': '---\ntier: hermetic\nrequires: []\n---\nOnly words.\n' });
  expect((await home.warden('new cart --phase api')).stdout).toBe('.warden/plans/api/02-cart.md\n');
  await home.warden('run');
  expect(home.results()).toEqual(['skip _no_bash', 'skip cart']);
});

test('shards merge into a run that ends in -whole, and names them', async () => {
  const home = project({ 'plans/a.md': PASSES, 'plans/b.md': PASSES });
  await home.shell('for n in 1 2; do cp -r . ../$n; (cd ../$n; warden run --shard $n/2); done; warden merge ../1 ../2');
  expect(home.record()).toMatchObject({
    run: expect.stringMatching(/^\d{8}T\d{6}-whole/),
    merged: [expect.stringMatching(/-s1of2$/), expect.stringMatching(/-s2of2$/)],
  });
});

test('a failure makes an assertion flaky for ten runs', async () => {
  const flakyAfter = async (runs) => {
    const asserts = Array.from({ length: runs + 2 }, (_, n) => ({
      run: `20260801T1000${n + 10}`,
      plan: 'api',
      name: 'a',
      status: n === 1 ? 'fail' : 'pass',
      detail: '',
      at: '2026-08-01T10:00:00Z',
    }));
    return (await project({ 'runs/asserts.jsonl': jsonLines(asserts) }).warden('report --json')).json().flaky.length;
  };
  expect([await flakyAfter(8), await flakyAfter(10)]).toEqual([1, 0]);
});
