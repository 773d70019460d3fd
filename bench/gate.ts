// Prints the tables of rates in docs/gate.md and docs/scores.md. An argument sets the number of trials for each row.
import { CANDIDATES, simulate } from '../test/citations/simulation.ts';
import { failureRate } from '../test/runner/helpers/score-simulation.ts';

const trials = Number(process.argv[2] ?? 500);
const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
const percent = (share) => `${(share * 100).toFixed(1)}%`;

function heading(title, cells) {
  console.log(`\n${title}\n`);
  row(cells);
  row(cells.map(() => '---'));
}

heading('The share of runs that warden_scores fails, with a scorer that flips 3%', [
  'Items',
  'Nothing broken',
  'A fiftieth broken',
  'A twentieth broken',
  'A tenth broken',
]);
for (const size of [50, 200, 1000]) {
  const rates = [0, 0.02, 0.05, 0.1].map((broken) => failureRate({ size, flipRate: 0.03, broken, trials: 4 * trials }));
  row([size, ...rates.map(percent)]);
}

heading('The share of candidates that the gate passes', ['Sections', 'The judge', ...Object.keys(CANDIDATES)]);
for (const size of [40, 100, 200, 400, 1000])
  for (const isSteady of [false, true]) {
    const results = Object.values(await simulate({ size, flipRate: 0.03, trials, isSteady }));
    const judge = isSteady ? 'Steady, and wrong on 3% of texts' : 'Flips 3% of its verdicts';
    row([size, judge, ...results.map(({ passRate }) => percent(passRate))]);
  }
