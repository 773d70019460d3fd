import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';

const PLANS = {
  'plans/a.md': plan('warden_pass a; warden_save_state k new; warden state unset old; warden_observe n 1'),
  'plans/b.md': plan('echo from the log; if [[ $BREAK ]]; then warden_fail b; else warden_pass b; fi'),
  'plans/c.md': plan('warden_pass c; [[ -z $KILL ]] || { kill -INT $(ps -o ppid= -p $PPID); sleep 1000; }'),
  'runs/state': 'k=first\nold=1\n',
};

/** Makes a home, and beside it a copy for each shard, in which that shard has run. */
async function sharded(env = {}, shards = ['1/3', '2/3', '3/3']) {
  const home = project(PLANS);
  for (const [index, shard] of shards.entries()) {
    const cwd = join(home.scratch, `s${index + 1}`);
    cpSync(home.root, cwd, { recursive: true });
    await home.warden(`run --shard ${shard}`, { cwd, env });
  }
  const merge = (...numbers) => home.warden(['merge', ...numbers.map((n) => `../s${n}/.warden/runs`)]);
  return { ...home, merge };
}

test('shards become one run, with their state, and merging again adds nothing', async () => {
  const home = await sharded();
  expect((await home.merge(1, 2, 3)).status).toBe(0);
  const once = home.contents('runs');
  expect([(await home.merge(3, 2, 1, 1)).status, home.contents('runs')]).toEqual([0, once]);
  expect([home.results(), new Set(home.asserts().map(({ run }) => run)).size]).toEqual([
    ['pass a', 'pass b', 'pass c'],
    1,
  ]);
  expect([home.state(), home.observed()]).toEqual([{ k: 'new' }, { n: '1' }]);
  expect((await home.warden('report --json')).json()).toMatchObject({ ok: true, passed: 3 });
});

test('a download of shards merges, also one that is unpacked flat', async () => {
  for (const shards of [['1/1'], ['1/2', '2/2']]) {
    const home = await sharded({}, shards);
    for (const at of shards.keys())
      cpSync(
        join(home.scratch, `s${at + 1}/.warden`),
        join(home.root, 'shards', shards.length > 1 ? `shard-${at}` : ''),
        { recursive: true },
      );
    expect([(await home.warden('merge shards')).status, home.results().length]).toEqual([0, 3]);
  }
});

test('a failure fails the merge, and shows in JUnit, the page and --failed', async () => {
  const home = await sharded({ BREAK: '1' });
  expect((await home.warden('merge ../s1 ../s2 ../s3 --junit junit.xml')).status).toBe(1);
  expect(home.read('../junit.xml')).toMatch(/<testsuites .*tests="3" failures="1"/);
  await home.warden('report --html page.html --junit again.xml');
  expect([home.read('../page.html'), home.read('../again.xml')]).toEqual([
    expect.stringContaining('from the log'),
    home.read('../junit.xml'),
  ]);
  await home.warden('run --failed');
  expect(home.record().plans).toMatchObject([{ name: 'b' }]);
});

test('a missing shard fails the merge, and a later merge completes the same run', async () => {
  const home = await sharded();
  expect(await home.merge(1, 3, 9)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/shard 2\/3 is missing.*s9.*\nNot reached: b/),
  });
  expect((await home.warden('report --json')).json().ok).toBe(false);
  expect([(await home.merge(1, 2, 3)).status, home.results().sort(), home.summaries().length]).toEqual([
    0,
    ['pass a', 'pass b', 'pass c'],
    1,
  ]);
});

test('an unfinished shard fails the merge', async () => {
  expect(await (await sharded({ KILL: '1' })).merge(1, 2, 3)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('shard 3/3 is unfinished'),
  });
});

test('a shard with no plans is not missing', async () => {
  expect((await (await sharded({}, ['1/4', '2/4', '3/4', '4/4'])).merge(1, 2, 3, 4)).status).toBe(0);
});

test.each([
  [['1/2', '2/3'], 'the number of shards'],
  [['1/2', '2/2 a b'], 'the selection'],
])('the shards %j are mismatched, and nothing is merged', async (shards, cause) => {
  const home = await sharded({}, shards);
  expect([await home.merge(1, 2), home.results()]).toMatchObject([
    { status: 1, stderr: expect.stringContaining(cause) },
    [],
  ]);
});

test('a clash of state is refused by name', async () => {
  const home = await sharded();
  await home.warden('state set k other --home ../s2');
  expect(await home.merge(1, 2, 3)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/k is 'new' in .*s1.* and 'other' in .*s2/),
  });
  expect([home.results(), home.read('runs/state')]).toEqual([[], PLANS['runs/state']]);
});

test('--durations balances shards by the times in a file that report writes', async () => {
  const home = project(Object.fromEntries([...'abcd'].map((name) => [`plans/${name}.md`, plan('warden_pass a')])));
  await home.warden('run');
  await home.warden('report --durations times.json');
  expect(Object.keys(JSON.parse(home.read('../times.json')))).toEqual([...'abcd']);
  home.write({ '../times.json': '\ufeff{"a": 1, "b": 9,\r\n"c": 1, "d": 2}' });
  const shard = async (which) =>
    (await home.warden(`run --dry-run --reporter json --durations times.json --shard ${which}`))
      .json()
      .plans.map(({ name }) => name);
  expect([await shard('1/2'), await shard('2/2')]).toEqual([['b'], ['a', 'c', 'd']]);
  expect(await home.warden('run --durations nope.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('warden report --durations'),
  });
});
