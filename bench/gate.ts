// Prints the table of pass rates in docs/gate.md. An argument sets the number of trials for each row.
import { CANDIDATES, simulate } from '../test/citations/simulation.ts';

const trials = Number(process.argv[2] ?? 500);
const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
const headings = ['Sections', 'Flips', ...Object.keys(CANDIDATES)];

row(headings);
row(headings.map(() => '---'));
for (const size of [40, 100, 400, 1000]) {
  for (const flipRate of [0.01, 0.03, 0.06]) {
    const results = Object.values(await simulate({ size, flipRate, trials }));
    row([size, `${flipRate * 100}%`, ...results.map(({ passRate }) => `${(passRate * 100).toFixed(1)}%`)]);
  }
}
