import { expect, test } from 'vitest';
import { corpusFile, corpusSql, sections, wikiSql } from '../support/corpus.ts';
import { completion, failure } from '../support/judge-server.ts';
import { measuringDatabase, measuringFile } from '../support/measuring.ts';
import { shippedPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const GATE = 'citations gate --corpus corpus.jsonl';
const BASH_FLOOR =
  'cr25_alce_recall_floor=0.6667\ncr25_alce_precision_floor=0.8000\ncr25_alce_floor_provenance=run=20260831T100000 model=test/judge n_decl=12 n_cit=20';
const FLOOR = `${BASH_FLOOR} prompt=cr25-nli-v1 n_unresolved=0 answered=test/judge\ncr25_alce_strict_precision_floor=0.6000\n`;
const withFloor = (options = {}, floor = FLOOR) =>
  measuringFile({ ...options, files: { 'runs/state': floor, ...options.files } });
const outcomes = (home) =>
  home
    .asserts()
    .map(({ status }) => status)
    .join(' ');

testWith('postgres')(
  "the floor's own corpus passes, unresolved sections and all, and the floor is untouched",
  async () => {
    const home = await measuringDatabase({
      sql: corpusSql(sections(18)) + wikiSql('x', '', [{ sectionAnchor: 'a', signalIds: ['s'] }]),
    });
    await home.warden('citations measure --all');
    const floor = home.read('runs/state');
    const { status, json } = await home.warden('citations gate --json', { env: { WARDEN_CR25_REBIND: '1' } });
    expect([status, json()]).toEqual([
      0,
      expect.objectContaining({ passed: true, recall: 0.6667, counted_as_unsupported: 0 }),
    ]);
    expect([home.judgments('cr24'), home.read('runs/state')]).toEqual([home.judgments('cr25'), floor]);
  },
);

test('strict precision below its floor fails, though recall holds', async () => {
  const home = await withFloor({
    lines: sections().with(1, { ...sections()[1], sources: [...sections()[1].sources, 'padding'] }),
  });
  expect([(await home.warden(GATE)).status, outcomes(home)]).toEqual([1, 'pass pass pass fail']);
});

test("unresolved sections beyond the floor's share count as unsupported", async () => {
  const home = await withFloor({ lines: [...sections(), { ...sections()[0], anchor: 'blank', statement: ' ' }] });
  const { status, json } = await home.warden(`${GATE} --json`);
  expect([status, json().recall, json().strict_precision]).toEqual([1, 0.6154, 0.5455]);
});

test("without the floor's judgments it says what it cannot check, and --margin bounds the figure itself", async () => {
  const [small, large] = await Promise.all([withFloor(), withFloor({ lines: sections(600).slice(1) })]);
  expect((await small.warden(`${GATE} --json`)).json()).toMatchObject({
    passed: true,
    sections: null,
    unchecked: [expect.stringMatching(/judgments .* are gone.* cannot check which sections changed/)],
  });
  expect((await small.warden(`${GATE} --margin 0.05`)).status).toBe(1);
  expect((await large.warden(`${GATE} --margin 0.05`)).status).toBe(0);
  expect((await large.warden(GATE)).status).toBe(1);
});

test("without the floor's judgments, repeats still count once and a judge that says yes to all is still caught", async () => {
  const lines = sections().with(0, { ...sections()[0], statement: 'wrong' });
  const home = await withFloor({ lines: [...lines, ...Array(9).fill(lines[3])] });
  expect((await home.warden(`${GATE} --json`)).json()).toMatchObject({ passed: false, recall: 0.5833 });
  home.judge.play = () => completion('SUPPORTED');
  expect(await home.warden(GATE)).toMatchObject({ status: 1, stdout: expect.stringContaining('has drifted') });
});

test.each([
  ['no floor', '', {}, /no floor/],
  ['a damaged floor', FLOOR.replace('0.8000', 'n/a'), {}, /damaged/],
  ['another model', FLOOR, { env: { WARDEN_NLI_MODEL: 'other' } }, /WARDEN_NLI_MODEL=test\/judge/],
  ['another prompt', FLOOR.replace('-v1', '-v0'), {}, /prompt version cr25-nli-v0/],
  ['under half the sections', FLOOR, { lines: sections(5) }, /--allow-smaller/],
])('with %s it exits 2 before any call', async (_, floor, options, message) => {
  const home = await withFloor(options, floor);
  expect(await home.warden(GATE)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  expect(home.judge.probes).toEqual([]);
});

test('repeats do not make up for the sections that a candidate lacks', async () => {
  const [supported] = sections(1);
  const { status, stdout } = await (await withFloor({ lines: Array(12).fill(supported) })).warden(GATE);
  expect([status, stdout]).toEqual([1, expect.stringContaining('distinct section')]);
});

test('--allow-smaller lets a small candidate be measured', async () => {
  expect((await (await withFloor({ lines: sections(3) })).warden(`${GATE} --allow-smaller`)).status).toBe(0);
});

test.each([
  ['one missing judgment', ({ premise }) => premise === 'idle1' && failure(400, 'no')],
  ['a judge that is unavailable', () => failure(401, 'no')],
  ['another model answering', () => completion('SUPPORTED', { model: 'newer/judge' })],
])('%s never passes', async (_, play) => {
  const home = await withFloor({ play });
  expect([(await home.warden(GATE)).status, outcomes(home)]).toEqual([1, 'fail']);
});

test('a floor from the bash plan has no strict precision, and the other two are checked', async () => {
  const home = await withFloor({}, `cr25_alce_strict_precision_floor=0.9999\n${BASH_FLOOR}\n`);
  expect(await home.warden(GATE)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/bash plan \(cr25-nli-v1\), which has no strict precision/),
  });
  expect(outcomes(home)).toBe('pass pass pass skip');
});

test('plan 28 is pending until there are a floor and renders, and then gates', async () => {
  const home = await measuringFile({ files: shippedPlan('28-cr-24-render-fidelity') });
  const env = { WARDEN_CR24_RENDERS: 'corpus.jsonl' };
  await home.warden('run', { env });
  await home.write({ 'runs/state': FLOOR }).warden('run');
  await home.warden('run', { env });
  expect(outcomes(home)).toBe('skip skip pass pass pass pass');
  expect((await home.write(corpusFile(sections().slice(1))).warden('run', { env })).status).toBe(1);
  expect((await home.warden('run', { env: { ...env, WARDEN_CR24_MARGIN: '0.5' } })).status).toBe(0);
  expect((await home.warden('run', { env: { ...env, WARDEN_CR24_MARGIN: 'wide' } })).status).toBe(1);
  expect(home.verdict().detail).toContain('must be a number from 0 to 1');
  expect((await home.warden('run', { env: { WARDEN_CR24_RENDERS: 'typo.jsonl' } })).status).toBe(1);
  expect(home.verdict().detail).toContain('cannot read the corpus');
});
