// npm run bench [-- targets | scaling | PATTERN]

import { availableParallelism, cpus } from 'node:os';
import { CHECKS_SCALING } from './checks.ts';
import { DEBUGGING_SCALING } from './debugging.ts';
import { interleave, time } from './harness.ts';
import { INTAKE_SCALING } from './intake.ts';
import { JUDGE_TARGETS } from './judging.ts';
import { RESULTS_SCALING } from './results.ts';
import { demo, SCALING } from './scaling.ts';
import { Missing, stopServices } from './services.ts';
import { TARGETS } from './targets.ts';

const wanted = new RegExp(process.argv[2] ?? '^targets', 'i');
const row = (cells) => console.log(`| ${cells.join(' | ')} |`);

async function table(group, headings, cases) {
  const chosen = cases.filter(([name]) => wanted.test(`${group} ${name}`));
  if (chosen.length > 0) console.log(`\n| ${headings.join(' | ')} |\n|${'---|'.repeat(headings.length)}`);
  for (const [name, measure] of chosen) {
    try {
      row([name, ...(await measure())]);
    } catch (error) {
      if (!(error instanceof Missing)) throw error;
      row([name, `not run: needs ${error.message}`]);
    }
  }
}

async function target(measure) {
  const cells = await measure();
  return [...cells.slice(0, -1), cells.at(-1) ? 'yes' : 'NO'];
}

async function growth(unit, size, make) {
  const small = await make(size);
  const large = await make(size * 10);
  const [before] = await interleave(3, small);
  const { ms, mb } = await large.withPeak();
  return [
    `${size.toLocaleString('en')} ${unit}`,
    time(before),
    time(ms),
    `${(ms / before).toFixed(1)}x`,
    `${mb.toFixed(0)} MB`,
  ];
}

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
try {
  const targets = Object.entries({ ...TARGETS, ...JUDGE_TARGETS }).map(([name, measure]) => [
    name,
    () => target(measure),
  ]);
  await table('targets', ['Work', 'warden', 'Against', 'Result', 'Target', 'Reached'], targets);
  const scaling = [...SCALING, ...RESULTS_SCALING, ...CHECKS_SCALING, ...DEBUGGING_SCALING, ...INTAKE_SCALING].map(
    ([name, ...rest]) => [name, () => growth(...rest)],
  );
  scaling.push(['`demo`', async () => ['', time((await interleave(3, demo()))[0]), '', '', '']]);
  await table('scaling', ['Work', 'Size', 'Time', 'At ten times the size', 'Growth', 'Peak memory there'], scaling);
} finally {
  await stopServices();
}
