import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { longestFirst, nextToStart } from '../../../src/machine/jobs/order.ts';
import { splitIntoShards } from '../../../src/runner/schedule/shards.ts';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';

const rarely = fc.integer({ min: 0, max: 7 }).map((n) => n === 0);
const anyPlans = fc
  .array(
    fc.record({
      phase: fc.constantFrom('', '', '', 'b'),
      locks: fc.subarray(['postgres', 'redis', 'state', 'chain'], { maxLength: 2 }),
      runsAlone: rarely,
      weight: fc.integer({ min: 1, max: 9 }),
    }),
    { maxLength: 20 },
  )
  .map((plans) => plans.map((needs, index) => ({ ...needs, index })));
const share = (a, b) => a.locks.some((lock) => b.locks.includes(lock));

test('a plan starts only after every earlier plan that it could disturb has ended', async () => {
  const alone = (needs) => needs.runsAlone;
  await fc.assert(
    fc.property(
      anyPlans,
      fc.integer({ min: 1, max: 5 }),
      fc.iterator(fc.nat(), { minLength: Infinity }),
      (plans, jobs, choices) => {
        const waiting = longestFirst(plans, (needs) => needs.weight);
        const running = [];
        while (waiting.length > 0) {
          const next = nextToStart(waiting, running, jobs);
          if (!next) {
            expect(running.splice(choices.next().value % running.length, 1)).toHaveLength(1);
            continue;
          }
          for (const earlier of [...waiting, ...running].filter((other) => other.index < next.index)) {
            expect(alone(earlier) || alone(next) || share(earlier, next) || earlier.phase !== next.phase).toBe(false);
          }
          waiting.splice(waiting.indexOf(next), 1);
          expect(running.push(next)).toBeLessThanOrEqual(jobs);
        }
      },
    ),
  );
});

test('shards cover every plan once, and keep tied plans together and in order', async () => {
  await fc.assert(
    fc.property(anyPlans, fc.integer({ min: 1, max: 5 }), (plans, count) => {
      const shards = splitIntoShards(plans, count, (needs) => needs.weight);
      expect(shards.flat().sort((a, b) => a.index - b.index)).toEqual(plans);
      for (const shard of shards) {
        expect(shard).toEqual(plans.filter((needs) => shard.includes(needs)));
        expect(plans.filter((other) => !shard.includes(other) && shard.some((own) => share(own, other)))).toEqual([]);
      }
    }),
  );
});

test('the longest chain starts first', () => {
  const job = (name, ...locks) => ({ name, locks, phase: '', runsAlone: false });
  const jobs = [job('free'), job('a1', 'a'), job('b1', 'b'), job('b2', 'b'), job('b3', 'b'), job('a2', 'a')];
  expect(longestFirst(jobs, () => 1).map(({ name }) => name)).toEqual(['b1', 'a1', 'b2', 'free', 'b3', 'a2']);
});

test('--jobs overlaps plans, and keeps the output of each in one piece', async () => {
  // Each plan waits for the other, so they end only if they overlap.
  const home = project({
    'plans/a.md': plan('echo a1; echo >meet; echo a2; warden_pass a'),
    'plans/b.md': plan('echo b1; read -r <meet; echo b2; warden_pass b'),
  });
  const { status, stdout } = await home.shell('mkfifo meet; warden run --jobs 2 -v');
  expect(status).toBe(0);
  expect(stdout.match(/[ab][12]$/gm).join(' ')).toMatch(/^(a1 a2 b1 b2|b1 b2 a1 a2)$/);
});

test('--jobs holds a plan that reads state behind the one that saves it', async () => {
  const home = project({
    'plans/a.md': plan('warden state set k saved; warden_pass a'),
    'plans/b.md': plan('warden_pass "$(warden_get_state k missing)"'),
  });
  await home.warden('run --jobs 8');
  expect(home.results()).toEqual(['pass a', 'pass saved']);
});

test('shards spread free plans evenly, under ids that cannot collide', async () => {
  const home = project(Object.fromEntries([1, 2, 3, 4].map((n) => [`plans/p${n}.md`, plan('warden_pass a')])));
  await Promise.all(['1/2', '2/2'].map((shard) => home.warden(`run --shard ${shard}`)));
  const suffixes = home.asserts().map(({ plan, run }) => `${plan}${run.slice(15)}`);
  expect(suffixes.sort()).toEqual(['p1-s1of2', 'p2-s2of2', 'p3-s1of2', 'p4-s2of2']);
  expect(await home.warden('run --shard 5/5')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('has no plans'),
  });
  expect((await home.warden('run --shard 3/2')).status).toBe(2);
});
