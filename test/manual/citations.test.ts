import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bootstrap } from '../../src/base/stats/bootstrap.ts';
import { corpusFile, corpusSql, PAIRS, sections } from '../support/corpus.ts';
import { database } from '../support/database.ts';
import { jsonLines } from '../support/files.ts';
import { failure } from '../support/judge-server.ts';
import { judgeFor, measuringDatabase, measuringFile } from '../support/measuring.ts';
import { project, ROOT, shippedPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';
import { eitherWay } from './support.ts';

const withPostgres = testWith('postgres');
const MEASURING = shippedPlan('26-cr-25-alce-citation-floor');
const LEXICAL = { WARDEN_NLI_MODEL: 'lexical' };
const single = (n, source) => ({ wiki: `w${n}`, anchor: 'a', statement: `claim${n}`, sources: [source] });

test("the page's first example measures its line", async () => {
  const [, commands] = /```sh\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/citations.md'), 'utf8'));
  const { status, output } = await project({ 'plans/.keep': '' }).shell(commands);
  expect([status, output]).toEqual([0, expect.stringMatching(/recall +\d\.\d{4}/)]);
});

eitherWay(({ test, make, isSealed }) => {
  test('plans 16, 26 and 28 gate a reworded candidate in one run, and a person can then check the judge', async () => {
    const [judge, db] = await Promise.all([judgeFor(), database()]);
    const lines = sections(24);
    const home = make(
      {
        ...shippedPlan('16-corpus-evals'),
        ...MEASURING,
        ...shippedPlan('28-cr-24-render-fidelity'),
        ...corpusFile(lines.map((line) => ({ ...line, statement: `So:${line.statement}.` }))),
        '../seed.sql': corpusSql(lines),
        'warden.config.sh': `WARDEN_CHAINS=('16-corpus-evals 26-cr-25 28-cr-24')
            WARDEN_SEED_DUMP=seed.sql WARDEN_CR25_MAX_DECLS=all WARDEN_CR24_RENDERS=corpus.jsonl`,
      },
      { ...judge.env, DATABASE_URL: db.url },
    );
    const { status, output } = await home.warden('run --destructive --fail-on-skip');
    expect([status, home.state().cr25_alce_recall_floor], output).toEqual([0, '0.6667']);
    // No pair of the candidate's is the floor's, so these came from the restored database.
    const { run, detail } = home.asserts().find(({ name }) => name.includes('measured in full'));
    expect(detail).toMatch(/0 of 64 repeated pairs flipped$/);

    const sample = (name) => home.warden(['citations', 'sample', ...name, '--out', 's.csv']);
    expect((await sample([`cr24-${run}`])).status).toBe(0);
    expect(home.read('../s.csv')).toContain('So:');
    expect(await db.query("select from pg_tables where tablename = 'wikis'")).toHaveLength(isSealed ? 0 : 1);
    expect(await sample([run])).toMatchObject({ status: 0, stderr: '' });
    expect(home.read('../s.csv')).toMatch(/^(?!.*So:).*alpha/s);
  }, ['postgres']);

  test('plan 26 resumes a measurement that lacked a verdict, and binds', async () => {
    const refusing = ({ premise }) => premise === 'idle1' && failure(400, 'no');
    const [judge, db] = await Promise.all([judgeFor(refusing), database(corpusSql())]);
    const home = make(MEASURING, { ...judge.env, DATABASE_URL: db.url });
    expect([(await home.warden('citations measure')).status, home.state()]).toEqual([0, {}]);
    judge.play = () => {};
    await home.warden('run', { env: { WARDEN_CR25_RESUME: '1' } });
    expect([home.state().cr25_alce_recall_floor, judge.calls.length]).toEqual(['0.6667', PAIRS + 1]);
  }, ['postgres']);
});

test('with a judge that is down the measurement is pending', async () => {
  const home = await measuringFile({ play: () => 'drop', env: { WARDEN_NLI_RETRY_SECONDS: '0' } });
  const { status, json } = await home.measure();
  expect([status, json().status, json().detail]).toEqual([0, 'skip', expect.stringMatching(/^pending: the judge/)]);
});

test('with no database the measurement is pending', async () => {
  const { status, json } = await project({ 'plans/.keep': '' }, LEXICAL).warden('citations measure --all --json');
  expect([status, json().status, json().detail]).toEqual([0, 'skip', expect.stringMatching(/^pending: DATABASE_URL/)]);
});

withPostgres('deleted wikis and signals are not read, and five declarations are the fewest that bind', async () => {
  const home = await measuringDatabase({
    sql: `${corpusSql(sections(5))}
      update wikis set deleted_at = now() where lookup_key = 'wiki00002';
      update signals set deleted_at = now() where content = 'idle1'`,
  });
  const measure = async () => (await home.warden('citations measure --all --json')).json();
  expect(await measure()).toMatchObject({
    bound: false,
    detail: expect.stringContaining('only 4 declarations'),
    declarations: { total: 4, unresolved: 0 },
    citations: { total: 6, dangling: 1 },
  });
  await home.db.query('update wikis set deleted_at = null');
  expect(await measure()).toMatchObject({ bound: true, declarations: { judged: 5 } });
  await home.db.query("update wikis set content = '## part-a' where lookup_key = 'wiki00002'");
  expect((await home.warden('citations check')).stdout).toMatch(/wiki00002#part-a.*the section is empty/);
});

withPostgres('without --all a run takes six citations, and is advisory only if it left some out', async () => {
  const lines = sections().with(0, { ...sections()[0], sources: [...sections()[0].sources, ...'abcde'] });
  const home = await measuringDatabase({ sql: corpusSql(lines) });
  const measure = async () => (await home.warden('citations measure --json')).json();
  expect(await measure()).toMatchObject({ status: 'skip', bound: false, citations: { total: 24 } });
  await home.db.query("delete from signals where content = 'e'");
  expect(await measure()).toMatchObject({ bound: true, citations: { total: 24 } });
});

test.each([
  [2, 0, 'skip'],
  [3, 1, 'fail'],
])('with %i of 10 pairs unanswered, it exits %i', async (missing, code, outcome) => {
  const home = await measuringFile({
    lines: Array.from({ length: 5 }, (_, n) => single(n, n < missing ? 'refused' : `claim${n}`)),
    play: ({ premise }) => premise === 'refused' && failure(400, 'no'),
  });
  const { status, json } = await home.measure();
  expect([status, json()]).toMatchObject([code, { status: outcome, calls: { distinct: 10, errors: missing } }]);
});

test('citations that are all wrong have a precision of 1, and a strict precision of 0', async () => {
  const home = await measuringFile({ lines: sections().map((line) => ({ ...line, sources: ['wrong', 'worse'] })) });
  expect((await home.measure()).json()).toMatchObject({ recall: 0, precision: 1, strict_precision: 0 });
});

test('--json has the usage, and the first 100 of each list', async () => {
  const lines = sections(306);
  const blank = lines.slice(0, 101).map((line) => ({ ...line, wiki: `x${line.wiki}`, sources: [] }));
  const [large, small] = await Promise.all([
    measuringFile({ lines: [...lines, ...blank], env: LEXICAL }),
    measuringFile(),
  ]);
  const found = (await large.measure()).json();
  const places = (list) => list.map(({ wiki, anchor }) => `${wiki}#${anchor}`);
  expect([found.unsupported, found.idle, found.unresolved].map(places)).toEqual(
    [lines.filter((_, n) => n % 3 === 2), lines.filter((_, n) => n % 3 === 1), blank].map((list) =>
      places(list.slice(0, 100)),
    ),
  );
  expect(found).toMatchObject({ declarations: { unresolved: 101 }, citations: { irrelevant: 102 } });
  expect((await small.measure()).json().usage).toEqual({
    prompt_tokens: 10 * (PAIRS + 1),
    completion_tokens: 2 * (PAIRS + 1),
    cost: expect.closeTo(0.0001 * (PAIRS + 1), 8),
  });
});

test('an interval takes 2,000 resamples', () => {
  let resamples = 0;
  bootstrap([[1], [2]], { sum: ([sum], random) => (random ? ++resamples : sum) });
  expect(resamples).toBe(2000);
});

test('--resume takes the latest unfinished measurement with its caps and file, and only from its endpoint', async () => {
  const play = ({ premise }) => premise === 'idle1' && failure(400, 'no');
  const [home, elsewhere] = await Promise.all([measuringFile({ play }), judgeFor(play)]);
  home.write({ '../other.jsonl': jsonLines(sections(30)) });
  const measure = async (flags, env) => (await home.warden(`citations measure --json ${flags}`, { env })).json();
  await home.measure();
  const latest = await measure('--corpus other.jsonl', { WARDEN_CR25_MAX_DECLS: '15', WARDEN_CR25_MAX_CITATIONS: '2' });
  const resumed = await measure('--resume');
  expect(resumed).toMatchObject({
    resumed_from: latest.run,
    declarations: { total: 30, sampled: 15 },
    calls: { reused: latest.calls.distinct - 1 },
  });
  expect(await measure(`--resume ${resumed.run}`, elsewhere.env)).toMatchObject({
    resumed_from: null,
    calls: { reused: 0 },
  });
});
