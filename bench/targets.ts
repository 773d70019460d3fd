// Each target gives a row: warden's time, the other's, the result, and whether it reaches the target.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { plan } from '../test/support/files.ts';
import { command, folder, interleave, pathOf, time, warden } from './harness.ts';
import { batsFiles, cramFiles, declarations, planFiles, times, trailFiles } from './inputs.ts';
import { judgeThat, Missing, measuring } from './services.ts';
import { slowBootSuite, teamSuite } from './suite.ts';

const ROUNDS = 21;
/** The bash version of plan 26 is not part of this repository. */
const BASH_PLAN = process.env.BENCH_BASH_PLAN ?? '../shared/reference/26-cr-25-bash.md';

function need(...tools) {
  for (const tool of tools) if (!pathOf(tool)) throw new Missing(tool);
}

const atMost = (limit, [ours, other]) => [
  time(ours),
  time(other),
  `${(ours / other).toFixed(2)}x`,
  `at most ${limit}x`,
  ours / other <= limit,
];
const faster = (factor, [ours, other]) => [
  time(ours),
  time(other),
  `${(other / ours).toFixed(1)}x faster`,
  `${factor}x faster`,
  other / ours >= factor,
];

function runOf(plans, more = {}) {
  return warden('run', {
    cwd: folder({ ...planFiles(plans, 26), ...more }),
    gives: new RegExp(`Total: ${plans * 26} passed, 0 failed`),
  });
}

async function againstCram(plans, assertions, rounds, limit) {
  need('cram3');
  const ours = warden('run', {
    cwd: folder(planFiles(plans, assertions)),
    gives: new RegExp(`Total: ${plans * assertions} passed, 0 failed`),
  });
  const cram = command(['cram3', '--shell=/bin/bash', folder(cramFiles(plans, assertions))], {
    gives: new RegExp(`Ran ${plans} tests, 0 skipped, 0 failed`),
  });
  return atMost(limit, await interleave(rounds, ours, cram));
}

export const TARGETS = {
  '`run`, 61 plans of 26 assertions, against cram': () => againstCram(61, 26, ROUNDS, 1.25),

  '`run`, 61 plans of one assertion, against cram': () => againstCram(61, 1, ROUNDS, 1.25),

  '`run`, 600 plans of 3 assertions, against cram': () => againstCram(600, 3, 5, 1),

  async '`run`, a plan with a secret and a loop of 300,000 turns, against plain bash'() {
    const code =
      'API_TOKEN=$(echo "sk-$$-0123456789")\nfor ((i = 0; i < 300000; i++)); do ((sum += i)); done\necho "$API_TOKEN $sum"';
    const cwd = folder({ 'plans/a.md': plan(`${code}\nwarden_pass summed`), 'plain.sh': code });
    const ours = warden('run -v', { cwd, gives: (text) => text.includes('*** 44999850000') && !text.includes('sk-') });
    return atMost(2, await interleave(7, ours, command(['bash', 'plain.sh'], { cwd, gives: / 44999850000/ })));
  },

  async '`run --isolate --jobs 8`, 61 plans of which 32 sleep a second, against their sum'() {
    need('curl');
    const suite = await teamSuite();
    return faster(5, [
      ...(await interleave(3, warden('run --destructive --isolate --jobs 8', suite))),
      suite.seconds * 1000,
    ]);
  },

  async '`run --jobs 4` with reuse, 32 plans that sleep 0.6 s, against one shared stack'() {
    const suite = await slowBootSuite();
    return faster(2.5, await interleave(1, warden('run --isolate --jobs 4', suite), warden('run', suite)));
  },

  async '`run`, 61 plans of 26 assertions, against Node spawning 61 empty shells'() {
    const script =
      "for (let n = 0; n < 61; n++) if (require('child_process').spawnSync('bash', ['-c', ''], { stdio: 'ignore' }).status !== 0) process.exit(1)";
    return atMost(3, await interleave(ROUNDS, runOf(61), command(['node', '-e', script])));
  },

  async '`run`, 15 plans of 26 assertions, against bats'() {
    need('bats');
    const bats = command(['bats', '--tap', '.'], { cwd: folder(batsFiles(15, 26)), gives: /^ok 390 /m });
    return faster(30, await interleave(3, runOf(15), bats));
  },

  async '`check-tiers`, 61 plans, against `node -e 0`'() {
    const check = warden('check-tiers', { cwd: folder(planFiles(61, 26)), gives: /61 plans.*\n0 violations/ });
    return atMost(3.5, await interleave(ROUNDS, check, command(['node', '-e', '0'])));
  },

  async '`run` after 200,000 recorded assertions, against an empty trail'() {
    const cwd = folder(planFiles(15, 26));
    const fresh = warden('run', {
      cwd,
      gives: /390 passed/,
      before: () => rmSync(join(cwd, 'runs'), { recursive: true, force: true }),
    });
    return atMost(1.3, await interleave(ROUNDS, runOf(15, trailFiles(200, 1000)), fresh));
  },

  async 'Plan 26, 100 declarations, an instant judge, against the bash plan'() {
    need('psql', 'jq', 'curl');
    if (!existsSync(BASH_PLAN)) throw new Missing('the bash plan (BENCH_BASH_PLAN)');
    const { env } = await judgeThat();
    const homes = [await measuring(declarations(100), env), await measuring(declarations(100), env, BASH_PLAN)];
    const medians = await interleave(3, ...homes.map((home) => warden('run', home)));
    const [ours, theirs] = homes.map(({ cwd }) =>
      String(
        readFileSync(join(cwd, 'runs/state'), 'utf8')
          .match(/^cr25_alce_(recall|precision)_floor=.*/gm)
          .slice(-2),
      ),
    );
    if (ours !== theirs) throw new Error(`the floors differ: ${ours} and ${theirs}`);
    return faster(100, medians);
  },

  async '`report`, 1,000,000 records, against `jq -c .`'() {
    need('jq');
    const cwd = folder({ ...planFiles(1, 1), ...trailFiles(500, 2000) });
    const report = warden('report', { cwd, gives: /Regressions.*\n.*assertion 0 holds/ });
    const [ours, other, result, target, isMet] = faster(
      2,
      await interleave(3, report, command(['jq', '-c', '.', 'runs/asserts.jsonl'], { cwd })),
    );
    const { mb } = await report.withPeak();
    return [ours, other, `${result}, ${mb.toFixed(0)} MB`, `${target}, under 200 MB`, isMet && mb < 200];
  },

  async '`run --jobs 8`, 32 plans that sleep 0.5 s, against 2 s'() {
    const cwd = folder(Object.fromEntries(times(32, (n) => [`plans/${n}.md`, plan('sleep 0.5\nwarden_pass slept')])));
    return atMost(1.2, [...(await interleave(3, warden('run --jobs 8', { cwd, gives: /32 passed/ }))), 2000]);
  },
};
