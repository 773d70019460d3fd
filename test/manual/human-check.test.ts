import { truncateSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { corpusFile, sections } from '../support/corpus.ts';
import { jsonLines, plan } from '../support/files.ts';
import { overlapVerdict } from '../support/judge-server.ts';
import { project } from '../support/project.ts';
import { inTerminal } from '../support/terminal.ts';
import { testWith } from '../support/tools.ts';
import { eitherWay } from './support.ts';

const LEXICAL = { WARDEN_NLI_MODEL: 'lexical' };

/** Makes sections of which half are supported. Each gets two judgments. */
const halves = (count, wiki = 'w') =>
  Array.from({ length: count }, (_, n) => ({
    wiki: wiki + n,
    anchor: 'a',
    statement: `claim${n}`,
    sources: [n % 2 ? `claim${n}` : 'other'],
  }));

/** Measures, and gives the run and all its judgments. `yes` is the judge's verdict. */
async function measure(home, lines) {
  const { run } = (
    await home.write(corpusFile(lines)).warden('citations measure --all --corpus corpus.jsonl --json')
  ).json();
  await home.warden(`citations sample ${run} --fraction 1 --out ${run}.csv`);
  const rows = parse(home.read(`../${run}.csv`), { bom: true, columns: true });
  return {
    run,
    rows: rows.map((row) => ({ ...row, yes: overlapVerdict(row.premise, row.hypothesis) === 'SUPPORTED' })),
  };
}

const sheet = (rows) => `id|label\n${rows.map(({ id, yes }) => `${id}|${yes ? 'yes' : 'no'}\n`).join('')}`;
const opposed = (row) => ({ ...row, yes: !row.yes });
const newHome = () => project({ 'plans/.keep': '' }, LEXICAL);
const agree = async (home, run, rows) =>
  (await home.write({ '../l.csv': sheet(rows) }).warden(`citations agreement ${run} --labels l.csv --json`)).json();
/** Alternates the rows by verdict, so that any few neighbours have both verdicts. */
function inTurn(rows) {
  const [yes, no] = [true, false].map((verdict) => rows.filter((row) => row.yes === verdict));
  return yes.flatMap((row, at) => [row, no[at]]);
}

/** Parts the rows into those of whole sections and the others. */
const byKind = (rows) => [true, false].map((is) => inTurn(rows.filter((row) => row.premise.startsWith('[1] ') === is)));
const erring = (rows, count) => rows.map((row, at) => (at < count ? opposed(row) : row));

test('the check is pending until there are 8 labels, and passes from a kappa of 0.4', async () => {
  const home = newHome();
  const small = await measure(home, halves(6, 'small'));
  const few = byKind(small.rows).flat();
  expect(await agree(home, small.run, few.slice(0, 7))).toMatchObject({ status: 'skip', labelled: 7, kappa: 1 });
  expect(await agree(home, small.run, few.slice(0, 8))).toMatchObject({ status: 'pass', labelled: 8 });
  expect(home.asserts().at(-1).detail).toContain("with only 6 recall judgments, recall's kappa is rough");
  const { run, rows } = await measure(home, halves(10));
  const [recall, others] = byKind(rows);
  const withErrors = (count) => [...recall, ...erring(others, count)];
  expect(await agree(home, run, withErrors(6))).toMatchObject({ status: 'pass', kappa: 0.4 });
  expect(await agree(home, run, withErrors(7))).toMatchObject({ status: 'fail', kappa: 0.3 });
});

test('it is pending until a fifth is labelled, unless 30 labels leave no doubt', async () => {
  const home = newHome();
  const { run, rows: all } = await measure(home, halves(100));
  const rows = byKind(all).flat();
  const statusOf = async (labelled) => (await agree(home, run, labelled)).status;
  expect(await statusOf(rows.slice(0, 29).map(opposed))).toBe('skip');
  expect(await statusOf(rows.slice(0, 30).map(opposed))).toBe('fail');
  expect(await statusOf(rows.slice(0, 39))).toBe('skip');
  expect(await statusOf(rows.slice(0, 40))).toBe('pass');
});

test('recall needs 30 labels and a kappa of its own, and the sample has that many', async () => {
  const home = newHome();
  const { run, rows } = await measure(home, halves(60));
  const [recall, others] = byKind(rows);
  await home.warden(`citations sample ${run} --out fifth.csv`);
  expect(home.read('../fifth.csv').match(/\[1\] /g)).toHaveLength(30);
  expect(await agree(home, run, [...others, ...recall.slice(0, 29)])).toMatchObject({ status: 'skip', kappa: 1 });
  expect(home.asserts().at(-1).detail).toContain('recall needs 30 labels of its own, and has 29');
  const failed = await agree(home, run, erring(recall.slice(0, 30), 12));
  expect([failed.status, failed.kappa > 0.7, failed.by_kind.recall.kappa]).toEqual(['fail', true, 0.2]);
  expect(home.asserts().at(-1).detail).toMatch(/^recall's kappa is 0.2000/);
});

test('a run of fewer than 8 judgments needs a label for each', async () => {
  const home = newHome();
  const { run, rows } = await measure(home, halves(2));
  expect((await agree(home, run, rows.slice(1))).status).toBe('skip');
  expect((await agree(home, run, rows)).status).toBe('pass');
});

test('a later label replaces an earlier one, whichever run it was given in and wherever its texts stood', async () => {
  const home = newHome();
  const first = await measure(home, halves(4));
  const renamed = await measure(home, halves(4, 'renamed'));
  const kappaOf = async ({ run }) => (await home.warden(`citations agreement ${run} --json`)).json().kappa;
  // A label's time is in seconds, so each batch is given a year of its own.
  const labelIn = async (year, { run }, rows) => {
    await agree(home, run, rows);
    const file = `runs/cr25-alce-labels-${run}.jsonl`;
    home.write({ [file]: home.read(file).replace(/"at":"2\d{3}/g, `"at":"${year}`) });
  };
  await labelIn(1990, first, first.rows);
  await labelIn(1991, renamed, renamed.rows.map(opposed));
  expect([await kappaOf(first), await kappaOf(renamed)]).toEqual([-1, -1]);
  await labelIn(1992, first, first.rows);
  expect([await kappaOf(first), await kappaOf(renamed)]).toEqual([1, 1]);
});

test('a file of labels over 500 MB is refused', async () => {
  const home = newHome();
  const { run, rows } = await measure(home, halves(2));
  truncateSync(home.write({ '../l.csv': sheet(rows) }).path('../l.csv'), 500e6 + 1);
  expect(await home.warden(`citations agreement ${run} --labels l.csv`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('over the limit of 500 MB'),
  });
});

testWith('tmux')('review takes a run', async () => {
  const home = newHome();
  const { run } = await measure(home, halves(2));
  await home.write({ '../later.jsonl': jsonLines(sections()) }).warden('citations measure --corpus later.jsonl');
  const terminal = inTerminal(home, `citations review ${run}`);
  await terminal.shows(/Pair 1 of[\s\S]*claim\d[\s\S]*\[y\] supported/);
  terminal.press('y', 'q');
  await terminal.shows(/exit 0/);
  expect(home.records(`runs/cr25-alce-labels-${run}.jsonl`)).toMatchObject([{ label: 'SUPPORTED' }]);
});

eitherWay(({ test, make }) => {
  test('labels that a plan hands in are kept, and a failed check fails the plan', async () => {
    const home = make({ 'plans/a.md': plan('warden citations agreement --labels l.csv') }, LEXICAL);
    const { rows } = await measure(home, halves(4));
    const { status, output } = await home.write({ '../l.csv': sheet(rows.map(opposed)) }).warden('run');
    expect([status, home.results().at(-1)], output).toEqual([1, expect.stringMatching(/^fail CR-25 — a person/)]);
    expect((await home.warden('citations agreement --json')).json()).toMatchObject({ labelled: 8, kappa: -1 });
  });
});
