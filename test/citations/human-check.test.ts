import { rmSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { describe, expect, test } from 'vitest';
import { corpusFile, corpusSql, JUDGMENTS, sections } from '../support/corpus.ts';
import { jsonLines } from '../support/files.ts';
import { overlapVerdict } from '../support/judge-server.ts';
import { boundOn, measuringDatabase, measuringFile } from '../support/measuring.ts';
import { inTerminal } from '../support/terminal.ts';
import { testWith } from '../support/tools.ts';

async function measured(lines) {
  const home = await measuringFile({ lines });
  await home.measure();
  return home;
}

async function sample(home, flags = '') {
  const result = await home.warden(`citations sample --out s.csv ${flags}`.trim());
  return { ...result, rows: parse(home.read('../s.csv'), { bom: true, columns: true }) };
}

const asJudged = (row) => ({ ...row, label: overlapVerdict(row.premise, row.hypothesis) });
const csv = (rows, options) => stringify(rows, { header: true, quoted_match: '\n', ...options });
const agree = (home, content, flags = '') =>
  home
    .write({ '../labels.csv': content })
    .warden(`citations agreement ${flags} --labels labels.csv --json`.split(/ +/));

describe('sample', () => {
  test('is a fifth of each kind and verdict, blind, exact, and the same every time', async () => {
    const home = await measured(sections(180));
    const { rows } = await sample(home);
    const text = home.read('../s.csv');
    expect(text.startsWith('\ufeffid,premise,hypothesis,label\r\n')).toBe(true);
    expect(text).not.toMatch(/SUPPORTED|recall|precision/);
    expect(rows).toHaveLength((JUDGMENTS * 15) / 5);
    expect(
      rows
        .filter((row) => row.premise.startsWith('[1]'))
        .map((row) => asJudged(row).label)
        .sort(),
    ).toEqual([...Array(12).fill('NOT_SUPPORTED'), ...Array(24).fill('SUPPORTED')]);
    const asked = home.judge.calls.map(({ premise, hypothesis }) => ({ premise, hypothesis }));
    for (const { premise, hypothesis } of rows) expect(asked).toContainEqual({ premise, hypothesis });
    expect((await sample(home)).rows).toEqual(rows);
    expect((await sample(home, '--seed 2')).rows).not.toEqual(rows);
  });

  test('has at least 30 recall rows, since recall must pass by itself', async () => {
    const { rows } = await sample(await measured(sections(60)));
    expect(rows.filter((row) => row.premise.startsWith('[1]'))).toHaveLength(30);
  });

  test('lets no cell become a formula', async () => {
    const home = await measured([
      { wiki: 'w', anchor: 'a', statement: '\n=1+1', sources: ['@SUM(A1)', '-2;=3', '+4'] },
    ]);
    const cells = (await sample(home, '--fraction 1')).rows.flatMap(Object.values);
    expect(cells).toEqual(expect.arrayContaining(["'\n=1+1", "'@SUM(A1)", "'-2;=3", "'+4"]));
    expect(cells.filter((cell) => /^\s*[=+@-]/.test(cell))).toEqual([]);
  });

  test('names the rows whose text has changed, and leaves them out', async () => {
    const home = await measured();
    home.write(corpusFile(sections().with(2, { ...sections()[2], statement: 'reworded' })));
    const { rows, stderr } = await sample(home, '--fraction 1');
    expect([rows.length, stderr]).toEqual([
      JUDGMENTS - 2,
      expect.stringMatching(/2 drawn judgments has changed[\s\S]*wiki00001#part-a/),
    ]);
    expect(home.read('../s.csv')).not.toContain('reworded');
  });

  test('never overwrites labels, or a file of another kind', async () => {
    const home = await measured();
    const { rows } = await sample(home);
    for (const content of [csv(rows.with(3, asJudged(rows[3])), { delimiter: ';' }), 'my notes']) {
      const { status } = await home.write({ '../s.csv': content }).warden('citations sample --out s.csv');
      expect([status, home.read('../s.csv')]).toEqual([2, content]);
    }
  });

  testWith('postgres')("rebuilds the texts of the bash plan's judgments, capped at six citations", async () => {
    const home = await measuringDatabase({
      sql: corpusSql(sections().with(0, { ...sections()[0], sources: [...'abcdefgh'] })),
    });
    await home.warden('citations measure');
    const records = home.judgments().map(({ answered_model, provider, ...eightFields }) => eightFields);
    rmSync(home.path('runs'), { recursive: true });
    home.write({ 'runs/cr25-alce-judgments-20260831T100000.jsonl': jsonLines(records) });
    expect(await sample(home, '--fraction 1')).toMatchObject({ stderr: '', rows: { length: records.length } });
  });
});

describe('agreement', () => {
  test('gives kappa, the confusion table, the disagreements and corrected recall', async () => {
    const home = await measured();
    const recall = (await sample(home, '--fraction 1')).rows
      .filter((row) => row.premise.startsWith('[1]'))
      .map(asJudged);
    const labels = recall.map((row) => (/alpha[01] /.test(row.hypothesis) ? { ...row, label: 'NOT_SUPPORTED' } : row));
    const found = (await agree(home, csv(labels))).json();
    // Observed 10/12; by chance (8 × 6 + 4 × 6) / 144 = 1/2.
    expect(found).toMatchObject({
      labelled: 12,
      reaches_20_percent: true,
      agreement: 0.8333,
      kappa: 0.6667,
      recall: 0.6667,
      corrected_recall: 0.5,
    });
    expect(found.confusion).toEqual({ both_supported: 6, judge_only: 2, human_only: 0, neither: 4 });
    expect([found.by_kind.recall.kappa, found.by_kind.precision_alone.labelled]).toEqual([0.6667, 0]);
    expect(found.disagreements.map(({ wiki, human }) => `${wiki} ${human}`)).toEqual(
      Array(2).fill('wiki00000 NOT_SUPPORTED'),
    );
    expect([home.observed().cr25_human_check_kappa, home.state()]).toEqual(['0.6667', {}]);
    expect(home.contents('runs')).not.toContain('bravo');
    expect((await home.warden('citations agreement')).stdout).toMatch(
      /12 of 44 judgments are labelled[\s\S]*overall +12 +83\.3% +0\.6667 \(95% interval/,
    );
  });

  test('says that kappa is undefined where only one class occurs', async () => {
    const home = await measured();
    const labels = (await sample(home)).rows.map(asJudged).filter(({ label }) => label === 'SUPPORTED');
    const { json, stderr } = await agree(home, csv(labels));
    expect([json().kappa, json().reaches_20_percent, stderr]).toEqual([
      null,
      true,
      expect.stringContaining('undefined (only one class occurs)'),
    ]);
  });

  test('reads a label file as spreadsheets save it', async () => {
    const home = await measured();
    const labels = (await sample(home)).rows.map(asJudged);
    const respelt = (yes, no) => labels.map((row) => ({ ...row, label: row.label === 'SUPPORTED' ? yes : no }));
    const variants = [
      csv(respelt('yes', 'No'), { bom: true, delimiter: ';', record_delimiter: 'windows' }),
      csv(
        respelt('1', '0')
          .reverse()
          .map((row) => ({ ' Label ': row.label, Remark: 'a; b', ID: ` ${row.id} ` })),
      ),
      `Checked in May;;\n\n${csv(respelt(' supported ', 'Not Supported'), { delimiter: ';' })};;;\n\n`,
      Buffer.from(`\ufeff${csv(labels, { delimiter: '\t' })}`, 'utf16le'),
      Buffer.from(csv(labels.map((row) => ({ ...row, premise: 'café' }))), 'latin1'),
    ];
    const clean = (await agree(home, csv(labels))).json();
    expect(clean).toMatchObject({ labelled: labels.length, kappa: 1 });
    for (const variant of variants) {
      rmSync(home.path(`runs/cr25-alce-labels-${clean.run}.jsonl`));
      const { status, stderr, json } = await agree(home, variant);
      expect(status, stderr).toBe(0);
      expect(json()).toEqual(clean);
    }
  });

  test('refuses a bad row by its number, and stores nothing', async () => {
    const home = await measured();
    const labels = (await sample(home)).rows.map(asJudged);
    const opposite = { ...labels[0], label: labels[0].label === 'SUPPORTED' ? 'no' : 'yes' };
    for (const [row, message] of [
      [{ ...labels[2], label: 'maybe' }, /row 4: unknown label "maybe"/],
      [{ ...labels[2], id: 'x1' }, /row 4: unknown id "x1"/],
      [opposite, /row 4: .* opposite label in labels.csv, row 2/],
    ]) {
      expect(await agree(home, csv(labels.with(2, row)))).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(message),
      });
    }
    await home.measure();
    expect((await agree(home, csv(labels))).stderr).toMatch(/row 2: the file is from another run \(\d{8}T\d{6}\)/);
    expect(home.list('runs').filter((name) => name.includes('labels'))).toEqual([]);
  });

  testWith('postgres')("the floor's run is the default, and its labels set the status in state", async () => {
    const home = await measuringDatabase();
    const { run } = (await home.warden('citations measure --json')).json();
    await home.warden('citations measure');
    await agree(home, csv((await sample(home)).rows.map(asJudged)));
    expect(home.state().cr25_alce_human_check).toMatch(
      new RegExp(`^complete run=${run} labelled=\\d+/44 kappa=1.0000`),
    );
    await home.warden('citations measure --rebind');
    expect(home.state().cr25_alce_human_check).toMatch(/^pending/);
  });
});

describe('the verdict on the judge', () => {
  const opposed = (row) => ({ ...row, label: asJudged(row).label === 'SUPPORTED' ? 'no' : 'yes' });

  testWith('postgres')(
    'kappa under 0.4 fails, the gate refuses that floor, and a rebind does not clear it',
    async () => {
      const home = await boundOn(sections(30));
      const { rows } = await sample(home);
      expect((await agree(home, csv(rows.slice(0, 4).map(opposed)))).json().status).toBe('skip');
      expect((await home.gate(sections(30))).status).toBe(0);
      expect(await agree(home, csv(rows.map(opposed)))).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('under 0.4'),
      });
      const refusal = { status: 2, made: 0, stderr: expect.stringContaining('failed the human check') };
      expect(await home.gate(sections(30))).toMatchObject(refusal);
      expect((await home.warden('citations measure --all --rebind --json')).json()).toMatchObject({
        status: 'fail',
        bound: false,
      });
      await home.db.query(corpusSql(sections(40)).replace(/^/, 'drop schema public cascade; create schema public;'));
      expect((await home.warden('citations measure --all --rebind --json')).json().bound, 'once it has grown').toBe(
        false,
      );
      home.write({ 'runs/state': home.read('runs/state').replace('=failed', '=complete') });
      expect(await home.gate(sections(30)), 'as 0.2.0 saved it').toMatchObject(refusal);
      expect((await agree(home, csv(rows.map(asJudged)))).status).toBe(0);
      expect((await home.gate(sections(30))).status).toBe(0);
    },
  );

  test('labels that leave no doubt fail it before a fifth is labelled, and a few of very few are pending', async () => {
    const [large, tiny] = await Promise.all([measured(sections(120)), measured(sections(3))]);
    const found = (await agree(large, csv((await sample(large)).rows.slice(0, 40).map(opposed)))).json();
    expect(found).toMatchObject({ reaches_20_percent: false, status: 'fail' });
    const pending = (await agree(tiny, csv((await sample(tiny)).rows.slice(0, 3).map(opposed)))).json();
    expect(pending).toMatchObject({ reaches_20_percent: true, status: 'skip' });
  });

  test('labels carry over to a later run, wherever their pairs now stand', async () => {
    const home = await measured(sections(30));
    const { rows } = await sample(home);
    await agree(home, csv(rows.map(asJudged)));
    await home.measure();
    expect((await home.warden('citations agreement --json')).json()).toMatchObject({ labelled: rows.length, kappa: 1 });
    expect((await sample(home)).rows.map(({ label }) => label).sort()).toEqual(
      rows.map((row) => asJudged(row).label).sort(),
    );
    home.write(corpusFile(sections(30).map((line) => ({ ...line, wiki: `${line.wiki}-new` }))));
    await home.measure();
    const pairs = new Set(rows.map(({ premise, hypothesis }) => premise + hypothesis));
    expect((await home.warden('citations agreement --json')).json().labelled).toBe(pairs.size);
  });

  test('both precisions are corrected: exactly by full labels, and closely by a sample', async () => {
    const home = await measured(sections(300));
    // People find that an idle source is enough by itself, and that neither half is enough with the other.
    const byPeople = (row) =>
      /^idle/.test(row.premise)
        ? { ...row, label: 'yes' }
        : /^\[1\].*\[2\] charlie/s.test(row.premise)
          ? { ...row, label: 'no' }
          : asJudged(row);
    const some = (await sample(home)).rows;
    const all = (await sample(home, '--fraction 1')).rows;
    const rough = (await agree(home, csv(some.map(byPeople)))).json();
    expect(rough).toMatchObject({ precision: 0.8, strict_precision: 0.6 });
    expect(rough.corrected_precision).toBeGreaterThan(0.8);
    expect(rough.corrected_strict_precision).toBeLessThan(0.55);
    expect((await agree(home, csv(all.map(byPeople)))).json()).toMatchObject({
      corrected_recall: 0.3333,
      corrected_precision: 1,
      corrected_strict_precision: 0.4,
    });
  });

  testWith('postgres')("labels on a gate's run leave the cr25 records alone", async () => {
    const home = await boundOn(sections(30));
    const { run } = await home.gate(sections(30));
    const ofFloor = () => [
      home.read('runs/state'),
      [...home.records('runs/observations.jsonl'), ...home.asserts()].filter(({ name }) => /^cr-?25/i.test(name)),
    ];
    const before = ofFloor();
    const { status } = await agree(home, csv((await sample(home, `cr24-${run}`)).rows.map(opposed)), run);
    expect([status, ofFloor(), home.observed().cr24_human_check_kappa]).toEqual([
      1,
      before,
      expect.stringMatching(/^-/),
    ]);
  });
});

testWith('tmux')('review shows the same sample, saves each answer at once, and continues there', async () => {
  const long = `${'word '.repeat(600)}finis`;
  const home = await measured(
    sections().map((line) => ({ ...line, sources: line.sources.map((source) => `${source} ${long}`) })),
  );
  const { rows } = await sample(home);
  const stored = () =>
    home
      .records(`runs/${home.list('runs').find((name) => name.includes('labels'))}`)
      .map(({ id, label }) => [id, label]);
  const first = inTerminal(home, 'citations review');
  await first.shows(
    new RegExp(
      `Pair 1 of ${rows.length}[\\s\\S]*${rows[0].hypothesis.trim()}[\\s\\S]*more lines[\\s\\S]*\\[y\\] supported`,
    ),
  );
  first.press(...Array(9).fill('Space'));
  await first.shows(/finis/);
  first.press('y', 'b');
  await first.shows(/Pair 1 .* you said SUPPORTED/);
  first.press('n', 's', 'y');
  await first.shows(/Pair 4 /);
  expect(stored()).toEqual([
    [rows[0].id, 'SUPPORTED'],
    [rows[0].id, 'NOT_SUPPORTED'],
    [rows[1].id, 'SKIPPED'],
    [rows[2].id, 'SUPPORTED'],
  ]);
  first.press('q');
  await first.shows(/exit 0/);

  const second = inTerminal(home, 'citations review', 'second');
  await second.shows(/2 labelled/);
  second.press('y', 'q');
  await second.shows(/exit 0/);
  expect(stored().at(-1)).toEqual([rows[3].id, 'SUPPORTED']);
  expect((await home.warden('citations agreement --json')).json().labelled).toBe(3);
});
