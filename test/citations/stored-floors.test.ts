// stored/ holds what each release and the bash plan wrote to runs/ for sections(12). The bash plan's judge failed two
// calls.
import { cpSync } from 'node:fs';
import { expect } from 'vitest';
import { corpusFile, sections } from '../support/corpus.ts';
import { measuringDatabase } from '../support/measuring.ts';
import { testWith } from '../support/tools.ts';

const test = testWith('postgres');

async function homeOf(writer) {
  const home = await measuringDatabase({
    files: corpusFile(sections().with(3, { ...sections()[3], statement: 'wrong' })),
  });
  cpSync(new URL(`stored/${writer}`, import.meta.url), home.path('runs'), { recursive: true });
  return home;
}

for (const [writer, deciding] of [
  ['0.2.0', [true, null, true]],
  ['0.3.0', [true, null, true]],
  ['0.4.0', [true, null, true]],
  ['0.5.0', [true, null, true]],
  ['bash-plan', [true, true, null]],
]) {
  test(`a floor that ${writer} bound is gated on section by section`, async () => {
    const home = await homeOf(writer);
    const own = (await home.warden('citations gate --margin 0 --json')).json();
    expect(own.checks.map(({ passed }) => passed)).toEqual(deciding);
    expect([own.sections.broke, own.sections.added, own.calls.kept > 25]).toEqual([[], [], true]);
    const { status, json } = await home.warden('citations gate --corpus corpus.jsonl --json');
    expect([status, json().sections.broke]).toEqual([1, [{ wiki: 'wiki00001', anchor: 'part-b' }]]);
  });
}

test("0.2.0's labels and its gate's judgments open whole", async () => {
  const home = await homeOf('0.2.0');
  const labels = home.records(`runs/${home.list('runs').find((name) => name.includes('labels'))}`);
  const { stderr, json } = await home.warden('citations agreement --json');
  expect([json(), stderr.includes('damaged')]).toEqual([
    expect.objectContaining({ status: 'skip', labelled: labels.length, kappa: 1, recall_needed: 12 }),
    false,
  ]);
  const [, gate] = /judgments-(.*)\.jsonl/.exec(home.judgmentFiles('cr24')[0]);
  const compared = (await home.warden(`citations compare ${json().run} ${gate} --json`)).json();
  expect(compared.figures.strict_precision).toEqual({ before: 0.6, after: 0.6, change: 0, interval: [0, 0] });
});
