import { describe, expect } from 'vitest';
import { corpusFile, corpusSql, sections } from '../support/corpus.ts';
import { jsonLines } from '../support/files.ts';
import { completion, failure, flipping } from '../support/judge-server.ts';
import { boundOn, measuringFile } from '../support/measuring.ts';
import { shippedPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const test = testWith('postgres');
const LINES = sections(60);
const NO_DATABASE = { DATABASE_URL: 'postgres://u@127.0.0.1:9/gone' };

const isHard = ({ sources }) => sources[0].startsWith('unrelated');
const place = ({ wiki, anchor }) => ({ wiki, anchor });
const reworded = (line) => ({ ...line, statement: `So:${line.statement}.` });
const broken = (line) => ({ ...line, statement: `false claim about ${line.wiki} ${line.anchor}` });
const renamed = (line) => ({ ...line, wiki: `${line.wiki}-new`, anchor: 'other' });
const everyNth = (lines, nth, change) => lines.map((line, n) => (n % nth === 0 ? change(line) : line));
const easy = (count, wiki = 'padding') =>
  Array.from({ length: count }, (_, n) => ({ wiki, anchor: `p${n}`, statement: `easy${n}`, sources: [`easy${n}`] }));

test('under a steady judge, a mended section lets noise explain a small drop, whose possible size is given', async () => {
  const home = await boundOn(LINES);
  const [first, second] = LINES.filter((line) => !isHard(line));
  const hard = LINES.find(isHard);
  const withChanges = (...changed) => LINES.map((line) => (changed.includes(line) ? broken(line) : line));
  expect((await home.gate(withChanges(first))).status).toBe(1);
  const mended = withChanges(first, second).map((line) =>
    line === hard ? { ...line, statement: line.sources[0] } : line,
  );
  const { status, checks, stderr } = await home.gate(mended);
  expect([status, checks[0].within_noise, checks[0].change_bound < -1 / 60]).toEqual([0, true, true]);
  expect(stderr).toMatch(/1 section mended\); a true drop of up to 0\.0\d+ is not ruled out/);
});

test("a statement without the floor's blank line keeps its verdicts, and can be sampled", async () => {
  const home = await boundOn(LINES);
  const own = await home.gate(LINES);
  for (const around of [(text) => text, (text) => `\n\n${text}\n`]) {
    const gated = await home.gate(LINES.map((line) => ({ ...line, statement: around(line.statement.trim()) })));
    expect([gated.status, gated.made]).toEqual([0, own.made]);
    const sampled = await home.warden(`citations sample ${gated.run} --out ${gated.run}.csv`);
    expect([sampled.status, sampled.stderr]).toEqual([0, expect.not.stringMatching(/changed|no longer/)]);
  }
});

describe('under a judge that flips 3% of its verdicts', () => {
  test('the own corpus passes for a fifth of the calls, a rewording passes, and a tenth broken fails', async () => {
    const lines = sections(400);
    const home = await boundOn(lines, { play: flipping(0.03) });
    for (const flags of ['', '--margin 0']) {
      const own = await home.gate(lines, flags);
      expect(own).toMatchObject({ status: 0, recall: home.floor.recall, sections: { broke: [], mended: [] } });
      expect([own.made <= home.floorCalls / 5, own.control.flips > 0]).toEqual([true, true]);
    }
    const rewording = await home.gate(lines.map(reworded));
    expect(rewording).toMatchObject({ status: 0, unchecked: [] });
    expect(rewording.sections.broke.length).toBeGreaterThan(0);
    expect((await home.gate(lines.map(reworded), '', NO_DATABASE)).unchecked).toEqual([
      expect.stringContaining('drift'),
    ]);
    expect((await home.gate(everyNth(lines, 10, broken))).status).toBe(1);

    const slip = await home.gate(lines.with(0, broken(lines[0])));
    expect([slip.status, slip.checks[0].within_noise, slip.stderr]).toEqual([
      0,
      true,
      expect.stringContaining("within the judge's noise"),
    ]);
    const inTwoWikis = lines.map((line, n) => (n < 4 ? broken(line) : line));
    expect((await home.gate(inTwoWikis)).status).toBe(1);
    expect((await home.gate(lines, '--fresh')).made).toBeGreaterThanOrEqual(home.floorCalls * 0.9);
  });
});

test("a retry of plan 28 keeps the first attempt's verdicts", async () => {
  const home = await boundOn(LINES);
  home.write({ ...shippedPlan('28-cr-24-render-fidelity'), ...corpusFile(LINES.with(3, broken(LINES[3]))) });
  let asked = 0;
  home.judge.play = ({ hypothesis }) =>
    hypothesis?.startsWith('false') && asked++ > 8 ? completion('SUPPORTED') : undefined;
  const { status } = await home.warden('run 28 --retries 9', { env: { WARDEN_CR24_RENDERS: 'corpus.jsonl' } });
  expect([status, asked < 9]).toEqual([1, true]);
});

describe('under a steady judge', () => {
  test('one broken section fails, and leads the result by name', async () => {
    const home = await boundOn(LINES);
    const result = await home.gate(LINES.with(3, broken(LINES[3])));
    expect(result).toMatchObject({
      status: 1,
      sections: { broke: [place(LINES[3])], mended: [], added: [], removed: [] },
    });
    expect(result.stderr).toMatch(
      /^1 section broke, 0 mended, 0 added, 0 removed.\nBroke \(1\):\n {2}wiki00001#part-b/,
    );
    expect(home.verdict().detail).toContain('broke: wiki00001#part-b');
    expect((await home.gate(LINES.with(3, broken(LINES[3])), '--margin 0.1')).status).toBe(0);
    expect((await home.gate(everyNth(LINES, 4, broken), '--margin 0.1')).status).toBe(1);
  });

  test("mending the unsupported sections passes, though the plan's precision falls", async () => {
    const home = await boundOn(LINES);
    const result = await home.gate(
      LINES.map((line) => (isHard(line) ? { ...line, sources: [line.statement, ...line.sources] } : line)),
    );
    expect([result.status, result.sections.mended]).toEqual([0, LINES.filter(isHard).map(place)]);
    expect(result.precision).toBeLessThan(home.floor.precision);
  });

  test('nothing that lifts the average hides a regression, and without the regression each passes', async () => {
    const home = await boundOn(LINES);
    const good = LINES[3];
    const hard = LINES[2];
    const lifts = {
      'hard sections dropped': (lines) => lines.filter((line) => !isHard(line)),
      padded: (lines) => [...lines, ...easy(20)],
      'dropped and padded in the same wiki': (lines) => [
        ...lines.filter((line) => !isHard(line)),
        ...easy(9, hard.wiki),
      ],
      repeated: (lines) => [...lines, ...Array(20).fill(good)],
      'copied under new names': (lines) => [...lines, ...easy(20).map((line) => ({ ...good, ...place(line) }))],
      'pasted over a hard one': (lines) => lines.with(2, { ...good, ...place(hard) }),
      'all renamed and padded': (lines) => [
        ...lines.map((line) => ({ ...line, wiki: `new-${line.wiki}` })),
        ...easy(20),
      ],
      'a good version beside it': (lines) => [LINES[0], ...lines, ...easy(20)],
    };
    for (const [name, lift] of Object.entries(lifts)) {
      const sound = await home.gate(lift(LINES));
      const regressed = await home.gate(lift(LINES.with(0, broken(LINES[0]))));
      expect([sound.status, regressed.status, regressed.sections.broke.length], name).toEqual([0, 1, 1]);
    }
  });

  test('nor does disguising the section that broke', async () => {
    const home = await boundOn(LINES);
    const disguises = {
      'renamed, with other sources': [{ ...renamed(LINES[0]), sources: ['nothing'] }],
      'renamed, with a good copy elsewhere': [broken(LINES[0]), renamed(LINES[0])],
      'wholly replaced in its wiki': [{ ...broken(LINES[0]), anchor: 'other', sources: ['nothing'] }],
      emptied: [{ ...LINES[0], statement: ' ' }],
      'stripped of its sources': [{ ...LINES[0], sources: [] }],
    };
    for (const [name, disguise] of Object.entries(disguises))
      expect((await home.gate([...disguise, ...LINES.slice(1), ...easy(20)])).status, name).toBe(1);
  });

  test('nor does pasting one section over others, exactly or nearly', async () => {
    const home = await boundOn(LINES);
    const [{ statement, sources }] = LINES;
    const overSupported = await home.gate(LINES.map((line) => (isHard(line) ? line : { ...line, statement, sources })));
    const overHard = LINES.map((line, n) =>
      isHard(line) ? { ...line, statement: statement + ' '.repeat(n), sources } : line,
    );
    const nearly = await home.gate(overHard.with(3, broken(LINES[3])));
    expect([overSupported.status, nearly.status, nearly.sections.mended]).toEqual([1, 1, []]);
  });

  test('more good citations in one section do not cover for idle ones in another', async () => {
    const home = await boundOn(LINES);
    const withMore = (line, sources) => ({ ...line, sources: [...line.sources, ...sources] });
    const copies = Array.from({ length: 20 }, (_, n) => `${LINES[1].statement} ${n}`);
    const lines = LINES.with(0, withMore(LINES[0], ['idle', 'idler'])).with(1, withMore(LINES[1], copies));
    const result = await home.gate(lines);
    expect([result.status, result.sections.weakened]).toEqual([1, [place(LINES[0])]]);
    expect(result.strict_precision).toBeGreaterThan(home.floor.strict_precision);
  });

  test('repeats count once, swapped names change nothing, and losing good sections fails', async () => {
    const home = await boundOn(LINES);
    expect(await home.gate([...LINES, ...Array(9).fill(LINES[2])])).toMatchObject({ status: 0, recall: 0.6667 });
    const swapped = LINES.with(0, { ...LINES[2], ...place(LINES[0]) }).with(2, { ...LINES[0], ...place(LINES[2]) });
    expect(await home.gate(swapped)).toMatchObject({ status: 0, sections: { broke: [], renamed: { length: 2 } } });
    expect(await home.gate(LINES.slice(1))).toMatchObject({ status: 1, sections: { removed: [place(LINES[0])] } });
  });
});

describe('a judge that has drifted passes nothing', () => {
  const drifted = { status: 1, detail: expect.stringContaining('the judge has drifted'), control: { drifted: true } };

  for (const size of [12, 200]) {
    test(`when it gives one answer to everything, on ${size} sections`, async () => {
      const lines = sections(size);
      const home = await boundOn(lines);
      home.judge.play = () => completion('SUPPORTED');
      const quarter = everyNth(lines, 4, broken);
      expect(await home.gate(quarter)).toMatchObject(drifted);
      expect(await home.gate(quarter, '--fresh')).toMatchObject(drifted);
      expect(await home.gate(quarter.map(reworded), '', NO_DATABASE)).toMatchObject(drifted);
      home.judge.play = () => completion('NOT_SUPPORTED');
      expect(await home.gate(lines)).toMatchObject(drifted);
      expect(home.observed()).not.toHaveProperty('cr24_alce_citation_recall');
    });
  }

  test("when it has only grown lenient, which the floor's own corpus shows", async () => {
    const lines = sections(200);
    const home = await boundOn(lines);
    home.judge.play = ({ premise }) => /^(idle|\[1\] unrelated|unrelated)/.test(premise) && completion('SUPPORTED');
    expect(await home.gate(lines.map(reworded))).toMatchObject(drifted);
  });

  test('or is another model, even where every verdict is kept', async () => {
    const home = await boundOn(LINES);
    home.judge.play = () => completion('SUPPORTED', { model: 'newer/judge' });
    expect(await home.gate(LINES)).toMatchObject({
      status: 1,
      detail: expect.stringContaining('newer/judge answered'),
    });
  });
});

test('a gate that stops in its control is resumed without paying for the candidate again', async () => {
  const home = await boundOn(LINES);
  const lines = everyNth(LINES, 2, reworded);
  home.judge.play = ({ isProbe, hypothesis }) => !isProbe && !hypothesis.startsWith('So') && failure(402, 'spent');
  const stopped = await home.gate(lines);
  expect(stopped).toMatchObject({ status: 1, complete: false });
  home.judge.play = () => {};
  const { status, calls } = await home.gate(lines, '--resume');
  expect([status, calls.reused + calls.kept]).toEqual([0, calls.distinct]);
});

test('compare gives the same sections from stored judgments, with no call', async () => {
  const home = await boundOn(LINES);
  const lines = [
    broken(LINES[0]),
    { ...LINES[1], statement: '' },
    { ...LINES[2], sources: [LINES[2].statement] },
    ...LINES.slice(4),
    ...easy(1),
  ];
  const gated = await home.gate(lines);
  expect(gated.sections).toMatchObject({
    broke: [place(LINES[0]), place(LINES[1])],
    mended: [place(LINES[2])],
    added: easy(1).map(place),
    removed: [place(LINES[3])],
  });
  const calls = home.judge.calls.length + home.judge.probes.length;
  for (const name of [gated.run, `cr24-${gated.run}`]) {
    const compared = (await home.warden(`citations compare ${home.floor.run} ${name} --json`)).json();
    expect([compared.sections, compared.figures.recall.after]).toEqual([gated.sections, gated.recall]);
  }
  expect((await home.warden(`citations compare ${home.floor.run} ${gated.run}`)).stdout).toMatch(
    /^2 sections broke[\s\S]*recall +0\.6667 +0\.6500 +-0\.0167 +95% interval/,
  );
  expect(await home.warden(`citations compare ${home.floor.run} nope`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no judgments of run nope'),
  });
  expect(home.judge.calls.length + home.judge.probes.length).toBe(calls);
});

test("the floor's judgments are read as git and editors leave them, and damaged ones are not trusted", async () => {
  const home = await boundOn(LINES);
  const path = `runs/${home.judgmentFiles()[0]}`;
  const records = home.records(path);
  home.write({ [path]: `\ufeff${jsonLines(records).replaceAll('\n', '\r\n')}` });
  expect(await home.gate(LINES)).toMatchObject({ status: 0, unchecked: [] });
  home.write({ [path]: jsonLines(records.with(0, { ...records[0], verdict: 7 })) });
  expect(await home.gate(LINES)).toMatchObject({ status: 0, unchecked: [expect.stringContaining('do not add up')] });
});

test('a section that the floor declares twice may stand once or twice', async () => {
  const twice = `update wikis set citation_declarations = citation_declarations || citation_declarations where lookup_key = 'wiki00000';`;
  const home = await boundOn(LINES, { sql: corpusSql(LINES) + twice });
  expect((await home.warden('citations gate --json')).json()).toMatchObject({
    passed: true,
    recall: home.floor.recall,
  });
  expect(await home.gate(LINES)).toMatchObject({ status: 0, recall: home.floor.recall });
});

test("compare's interval stays within -1 and 1", async () => {
  const holding = (...whole) =>
    sections(6).map((line, n) => ({ ...line, sources: [whole.includes(n) ? line.statement : 'other'] }));
  const home = await measuringFile({ lines: holding(0, 1) });
  const before = (await home.measure()).json().run;
  home.write(corpusFile(holding(2)));
  const after = (await home.measure()).json().run;
  const { figures } = (await home.warden(`citations compare ${before} ${after} --json`)).json();
  expect(figures.recall.interval).toEqual([-1, 1]);
});
