// Every input comes from a fixed seed.
import { execFileSync } from 'node:child_process';
import { seededRandom } from '../src/base/stats/random.ts';
import { jsonLines, plan } from '../test/support/files.ts';
import { folder } from './harness.ts';

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const padded = (number) => String(number).padStart(5, '0');

export function words(random, count) {
  return times(count, () => `w${Math.floor(random() ** 2 * 20_000).toString(36)}x`).join(' ');
}

/** Comparisons that hold, as `[name, bash test]`. */
export function checks(count, seed) {
  const random = seededRandom(seed);
  return times(count, (index) => {
    const number = Math.floor(random() * 1000);
    return [`check ${index} ${words(random, 3)}`, `[ "$((${number} + 1))" -eq ${number + 1} ]`];
  });
}

export function planFiles(plans, assertions) {
  const files = times(plans, (index) => {
    const lines = checks(assertions, index).map(
      ([name, holds]) => `if ${holds}; then warden_pass "${name}"; else warden_fail "${name}" "wrong sum"; fi`,
    );
    const prose = `\n# Plan ${index}\n\n${words(seededRandom(index), 80)}\n`;
    return [
      `plans/${padded(index)}-plan.md`,
      plan(['set -uo pipefail', 'source "$WARDEN_LIB/assert.sh"', ...lines].join('\n')) + prose,
    ];
  });
  return Object.fromEntries(files);
}

export function batsFiles(files, tests) {
  const file = (index) =>
    checks(tests, index)
      .map(([name, holds]) => `@test "${name}" {\n  ${holds}\n}\n`)
      .join('');
  return Object.fromEntries(times(files, (index) => [`${padded(index)}.bats`, file(index)]));
}

/** The checks of `planFiles`, as cram tests. */
export function cramFiles(files, tests) {
  const file = (index) => {
    const lines = checks(tests, index).map(
      ([name, holds]) => `  $ if ${holds}; then echo "${name}"; else echo "wrong sum"; fi\n  ${name}\n`,
    );
    return `Plan ${index}\n\n  $ set -uo pipefail\n${lines.join('')}\n${words(seededRandom(index), 80)}\n`;
  };
  return Object.fromEntries(times(files, (index) => [`${padded(index)}.t`, file(index)]));
}

export function runId(index) {
  return new Date(Date.UTC(2026, 0, 1, index)).toISOString().replace(/[-:]|\..*/g, '');
}

/** Runs of `perRun` assertions, 25 to a plan. In the last run, the first assertion regresses. */
export function trailFiles(runs, perRun) {
  const random = seededRandom(runs);
  const run = (index) => {
    const stamp = { run: runId(index), at: '2026-01-01T00:00:00Z' };
    const status = (n) => ((n === 0 ? index === runs - 1 : random() < 0.002) ? 'fail' : 'pass');
    return {
      asserts: jsonLines(
        times(perRun, (n) => ({
          run: stamp.run,
          plan: `${padded(Math.floor(n / 25))}-plan`,
          name: `assertion ${n} holds`,
          status: status(n),
          detail: words(random, 3),
          at: stamp.at,
        })),
      ),
      observations: jsonLines(
        times(10, (n) => ({
          ...stamp,
          plan: '00000-plan',
          name: `reading_${n}`,
          value: random().toFixed(4),
          note: '',
        })),
      ),
    };
  };
  const all = times(runs, run);
  return {
    'runs/asserts.jsonl': all.map(({ asserts }) => asserts).join(''),
    'runs/observations.jsonl': all.map(({ observations }) => observations).join(''),
    ...Object.fromEntries(times(runs, (index) => [`runs/${runId(index)}.md`, `# warden run ${runId(index)}\n`])),
  };
}

/** Makes sections with one to six sources of about 40 words. A source holds all, half or none of the statement. */
export function declarations(count, perWiki = 8) {
  const random = seededRandom(count);
  return times(count, (index) => {
    const halves = [words(random, 15), words(random, 15)];
    const source = () => `${[halves.join(' '), ...halves, ''][Math.floor(random() * 4)]} ${words(random, 25)}`;
    return {
      wiki: `wiki${padded(Math.floor(index / perWiki))}`,
      anchor: `s${padded(index)}`,
      statement: `\n${halves.join(' ')}`,
      sources: times(1 + Math.floor(random() * 6), source),
    };
  });
}

/** A git checkout of this many files. */
export function checkout(size, more) {
  const files = times(size, (n) => [`src/${n % 1000}/${n}.js`, `export default ${n}\n`]);
  const cwd = folder({
    ...Object.fromEntries(files),
    'package.json': '{"scripts":{"start":"node src/0/0.js"}}',
    ...more,
  });
  execFileSync(
    'sh',
    ['-c', 'git init -q && git add . && git -c gc.auto=0 -c user.name=a -c user.email=a@a.test commit -qm a'],
    { cwd },
  );
  return cwd;
}
