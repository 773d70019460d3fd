import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { corpusFile, corpusSql, sections } from '../support/corpus.ts';
import { database } from '../support/database.ts';
import { completion, overlapVerdict } from '../support/judge-server.ts';
import { boundOn, judgeFor, measuringDatabase, measuringFile } from '../support/measuring.ts';
import { project, shippedPlan } from '../support/project.ts';
import { tinyModel } from '../support/tiny-model.ts';
import { testWith, transformersFolder } from '../support/tools.ts';
import { eitherWay } from './support.ts';

const withPostgres = testWith('postgres');
const place = ({ wiki, anchor }) => ({ wiki, anchor });
const reworded = (line) => ({ ...line, statement: `So:${line.statement}.` });
const broken = (line) => ({ ...line, statement: `false claim about ${line.wiki} ${line.anchor}` });

/**
 * Plays a judge that flips this many of the floor's own pairs each way. A candidate's new texts start with a letter.
 */
function turning(turns) {
  const left = { SUPPORTED: 0, NOT_SUPPORTED: 0, ...turns };
  return ({ isProbe, premise, hypothesis }) => {
    if (isProbe || !hypothesis.startsWith('\n')) return undefined;
    const to = overlapVerdict(premise, hypothesis) === 'SUPPORTED' ? 'NOT_SUPPORTED' : 'SUPPORTED';
    return left[to]-- > 0 && completion(to);
  };
}

withPostgres('the result names what was renamed and repeated, and a gate that fails leaves the floor', async () => {
  const lines = sections();
  const home = await boundOn(lines);
  const floor = [home.read('runs/state'), home.judgments()];
  const moved = { ...lines[1], anchor: 'moved' };
  const copy = { ...lines[4], anchor: 'copy' };
  expect(await home.gate([broken(lines[0]), moved, ...lines.slice(2), copy])).toMatchObject({
    status: 1,
    sections: { renamed: [{ ...place(moved), from: place(lines[1]) }], repeated: [place(copy)] },
  });
  expect([home.read('runs/state'), home.judgments()]).toEqual(floor);

  const mended = { ...lines[2], sources: [lines[2].statement] };
  const traded = lines.with(1, broken(lines[1])).with(2, mended);
  expect(await home.gate(traded), 'a mended section makes up for a broken one').toMatchObject({
    status: 0,
    sections: { broke: [place(lines[1])], mended: [place(lines[2])] },
  });
  expect((await home.gate(lines.slice(0, 6))).status, 'half the sections').toBe(0);
  const oneWiki = lines.map((line, n) => ({ ...line, wiki: 'one', anchor: `a${n}` }));
  expect(await home.gate(oneWiki, '--margin 0.05')).toMatchObject({
    status: 2,
    made: 0,
    stderr: expect.stringContaining('needs at least two'),
  });
});

withPostgres('a judge has drifted once its flips lean one way at 0.1%, if any pair is new', async () => {
  const lines = sections(120);
  const home = await boundOn(lines);
  const drifts = async (candidate, turns) => {
    home.judge.play = turning(turns);
    const { control } = await home.gate(candidate);
    return [control.flips, control.drifted];
  };
  const changed = lines.with(0, reworded(lines[0]));
  // By chance, ten flips go one way once in 512 times, and eleven once in 1,024.
  expect(await drifts(changed, { SUPPORTED: 10 })).toEqual([10, false]);
  expect(await drifts(changed, { SUPPORTED: 11 })).toEqual([11, true]);
  expect(await drifts(lines, { SUPPORTED: 11 })).toEqual([11, false]);
});

withPostgres('under a noisy judge, a drop fails if it is significant by wiki or over 0.05', async () => {
  const lines = sections(60);
  const home = await boundOn(lines);
  const gate = async (candidate) => {
    home.judge.play = turning({ SUPPORTED: 4, NOT_SUPPORTED: 4 });
    const { status, checks } = await home.gate(candidate);
    const failed = home
      .asserts()
      .slice(-3)
      .filter((one) => one.status === 'fail');
    return [status, checks[0].value, failed.map(({ detail }) => detail).join()];
  };
  const losing = (count) => lines.map((line, n) => (n % 3 === 0 && n < 3 * count ? broken(line) : line));
  expect(await gate(losing(2))).toEqual([0, 0.6333, '']);
  expect(await gate(losing(4))).toEqual([1, 0.6, expect.stringMatching(/^0.6000 is below .* by over 0.05/)]);
  // No section breaks, and strict precision falls by less than 0.05, but it does so in seven wikis.
  const padded = lines.map((line, n) =>
    n % 3 === 1 && n < 21 ? reworded({ ...line, sources: [...line.sources, 'pad'] }) : line,
  );
  expect(await gate(padded)).toEqual([1, 0.6667, expect.stringMatching(/^0.5607 .* more than the judge's flips/)]);
});

for (const [judge, pairs, count, tools, env] of [
  ['word overlap', 400, 1100, [], { WARDEN_NLI_MODEL: 'lexical' }],
  ['a classifier', 30, 120, ['transformers'], { WARDEN_NLI_MODEL: 'onnx:model', NODE_PATH: transformersFolder() }],
])
  testWith('postgres', ...tools)(`with ${judge}, the control asks at most ${pairs} pairs again`, async () => {
    const lines = sections(count).map((line, n) => ({ ...line, sources: [n % 3 ? `proof ${line.statement}` : 'no'] }));
    const home = await measuringDatabase({ sql: corpusSql(lines), env, files: tinyModel('../model') });
    await home.warden('citations measure --all --rebind');
    expect((await home.warden('citations gate --json')).json()).toMatchObject({ passed: true, control: { pairs } });
  });

withPostgres("without the floor's judgments the gate asks every pair, and a perfect corpus is no drift", async () => {
  const lines = sections(6).map((line) => ({ ...line, sources: [line.statement] }));
  const home = await boundOn(lines);
  expect(await home.gate(lines)).toMatchObject({ status: 0, calls: { distinct: 12, kept: 12 } });
  rmSync(home.path(`runs/${home.judgmentFiles()[0]}`));
  expect(await home.gate(lines)).toMatchObject({ status: 0, calls: { distinct: 12, kept: 0 } });
});

test("precision decides against the bash plan's floor", async () => {
  const floor = `cr25_alce_recall_floor=0.6667\ncr25_alce_precision_floor=0.9000
cr25_alce_floor_provenance=run=20260831T100000 model=test/judge n_decl=12 n_cit=20\n`;
  const home = await measuringFile({ files: { 'runs/state': floor } });
  const { status, json } = await home.warden('citations gate --corpus corpus.jsonl --json');
  expect([status, json().checks.map(({ passed }) => passed)]).toEqual([1, [true, false, null]]);
});

withPostgres('compare warns of a run whose judge was at fault, and of another judge', async () => {
  const home = await boundOn(sections());
  home.judge.play = () => completion('SUPPORTED');
  const drifted = await home.gate(sections().map(reworded));
  const env = { WARDEN_NLI_MODEL: 'lexical' };
  const other = (await home.warden('citations measure --all --json', { env })).json();
  const cautions = async ({ run }) =>
    (await home.warden(`citations compare ${home.floor.run} ${run} --json`)).json().cautions;
  expect(await cautions(drifted)).toEqual([expect.stringContaining('the judge has drifted')]);
  expect(await cautions(other)).toEqual([expect.stringMatching(/^The judges differ: test\/judge, then lexical/)]);
});

/** Runs plan 28 twice on a broken section. In one attempt the judge says yes wherever it is fooled. */
async function retried(make, attempt, isFooled) {
  const [judge, db] = await Promise.all([judgeFor(), database(corpusSql())]);
  const home = make(
    { ...shippedPlan('28-cr-24-render-fidelity'), ...corpusFile(sections().with(0, broken(sections()[0]))) },
    { ...judge.env, DATABASE_URL: db.url, WARDEN_CR24_RENDERS: 'corpus.jsonl' },
  );
  await home.warden('citations measure --all');
  // The floor and each attempt start with a probe.
  judge.play = (call) => judge.probes.length === 1 + attempt && isFooled(call) && completion('SUPPORTED');
  const { status } = await home.warden('run --retries 1');
  return { status, attempts: judge.probes.length - 1, detail: home.asserts().at(-1).detail };
}
const STILL_BROKEN = { status: 1, attempts: 2, detail: expect.stringContaining('broke: wiki00000#part-a') };

eitherWay(({ test, make }) => {
  test('a retry keeps the verdicts of a finished gate', async () => {
    expect(await retried(make, 2, ({ hypothesis }) => hypothesis?.startsWith('false'))).toEqual(STILL_BROKEN);
  }, ['postgres']);
});

withPostgres('a retry keeps no verdict of a judge that was at fault', async () => {
  expect(await retried(project, 1, () => true)).toEqual(STILL_BROKEN);
});

withPostgres("a flip in a retry's control excuses no drop", async () => {
  const lines = sections(60);
  const home = await boundOn(lines);
  home.write({ ...shippedPlan('28-cr-24-render-fidelity'), ...corpusFile(lines.with(0, broken(lines[0]))) });
  const before = home.judge.probes.length;
  const flipOne = turning({ NOT_SUPPORTED: 1 });
  let flipped = false;
  home.judge.play = (call) => {
    const reply = home.judge.probes.length === before + 2 && flipOne(call);
    flipped ||= Boolean(reply);
    return reply;
  };
  const { status, stdout } = await home.warden('run 28 --retries 1', { env: { WARDEN_CR24_RENDERS: 'corpus.jsonl' } });
  expect([status, flipped, stdout]).toEqual([1, true, expect.stringContaining('the judge is steady')]);
});
