import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import { corpusFile, corpusSql, JUDGMENTS, PAIRS, SCHEMA, sections, signalSql, wikiSql } from '../support/corpus.ts';
import { plan } from '../support/files.ts';
import { completion, failure } from '../support/judge-server.ts';
import { measuringDatabase } from '../support/measuring.ts';
import { testWith } from '../support/tools.ts';

const test = testWith('postgres');
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const FLOOR = {
  cr25_alce_recall_floor: '0.6667',
  cr25_alce_precision_floor: '0.8000',
  cr25_alce_strict_precision_floor: '0.6000',
};

test('plan 26 measures, records and binds', async () => {
  const home = await measuringDatabase();
  const { status, stdout } = await home.warden('run tier:needs-model');
  expect(status).toBe(0);
  expect(home.results()).toEqual([
    'pass CR-25 — corpus carries wiki bodies with citation declarations',
    'pass CR-25 — sampled declarations resolve to sections and cited signals',
    'pass CR-25 — ALCE citation-fidelity floor measured and recorded',
  ]);
  const { run } = home.verdict();
  const provenance = new RegExp(
    `^run=${run} model=test/judge n_decl=12 n_cit=20 prompt=cr25-nli-v1 n_unresolved=0 corpus=[0-9a-f]{16} `,
  );
  expect(home.state()).toEqual({ ...FLOOR, cr25_alce_floor_provenance: expect.stringMatching(provenance) });
  expect(home.observed()).toEqual({
    cr25_sampled_declarations: '12',
    cr25_nli_calls: String(PAIRS),
    cr25_nli_tokens: String((PAIRS + 1) * 12),
    cr25_nli_cost: '0.003300',
    cr25_alce_citation_recall: '0.6667',
    cr25_alce_citation_precision: '0.8000',
    cr25_alce_citation_strict_precision: '0.6000',
    cr25_human_check_frame: home.path(`runs/cr25-alce-judgments-${run}.jsonl`),
  });
  expect([home.judgments().length, home.judge.calls.length]).toEqual([JUDGMENTS, PAIRS]);
  expect(stdout).toMatch(
    /recall +0\.6667 +95% interval[\s\S]*Unsupported sections \(4\):\s+wiki00001#part-a[\s\S]*Idle citations \(4\):\s+wiki00000#part-b/,
  );
});

test('the requests and records are those of cr25-nli-v1, byte for byte', async () => {
  const sql =
    SCHEMA +
    wikiSql('w', '# Top\n\n  lead\r\n\n\n## Next\n', [{ sectionAnchor: 'top', signalIds: ['c', 'gone', 'a', 'b'] }]);
  const home = await measuringDatabase({
    sql: sql + signalSql('a', '\none\n') + signalSql('b', 'two') + signalSql('c', 'three\n\n'),
  });
  await home.warden('citations measure');
  const expected = [
    ['recall', 'all', '[1] \none\n\n\n[2] two\n\n[3] three'],
    ['precision_alone', '0', '\none'],
    ['precision_rest', '0', 'two\n\nthree'],
    ['precision_alone', '1', 'two'],
    ['precision_rest', '1', '\none\n\n\nthree'],
    ['precision_alone', '2', 'three'],
    ['precision_rest', '2', '\none\n\n\ntwo'],
  ];
  const same = {
    wiki: 'w',
    anchor: 'top',
    verdict: 'NOT_SUPPORTED',
    model: 'test/judge',
    answered_model: 'test/judge',
    provider: 'Loopback',
  };
  expect(home.judgments()).toEqual(
    expected.map(([kind, index, premise]) => ({
      ...same,
      kind,
      index,
      premise_sha256: sha256(premise),
      hypothesis_sha256: sha256('\n  lead\r'),
    })),
  );
  expect(home.judge.calls[0]).toMatchObject({
    url: '/v1/chat/completions',
    headers: { authorization: 'Bearer sk-test-0123456789' },
  });
  expect(home.judge.calls[0].body).toEqual({
    model: 'test/judge',
    temperature: 0,
    max_tokens: 16,
    messages: [
      {
        role: 'system',
        content:
          'You are a strict NLI judge. Answer with exactly one word: SUPPORTED if the premise fully supports every factual claim in the hypothesis, otherwise NOT_SUPPORTED.',
      },
      { role: 'user', content: `Premise:\n${expected[0][2]}\n\nHypothesis:\n\n  lead\r` },
    ],
  });
  expect([home.verdict(), home.state()]).toEqual([
    expect.objectContaining({ status: 'skip', detail: expect.stringContaining('too thin') }),
    {},
  ]);
});

test("a smoke run's figures are not in a full run's trend", async () => {
  const home = await measuringDatabase();
  for (const most of ['all', '5', 'all']) await home.warden('run', { env: { WARDEN_CR25_MAX_DECLS: most } });
  const traces = (await home.warden('history cr25_alce_citation_recall --json')).json();
  expect(traces.map(({ points }) => points.length).sort()).toEqual([1, 2]);
});

test('a capped run is advisory, and names the cap that bit', async () => {
  const home = await measuringDatabase({ sql: corpusSql(sections(15)) });
  await home.warden('run');
  expect(home.verdict()).toMatchObject({
    status: 'skip',
    detail: expect.stringMatching(/12\/15 declarations sampled\); set WARDEN_CR25_MAX_DECLS=all, or/),
  });
  await home.warden('run', { env: { WARDEN_CR25_MAX_DECLS: 'all', WARDEN_CR25_MAX_CITATIONS: '1' } });
  expect(home.verdict().detail).toMatch(/\(10 citation-truncated at 1\); set WARDEN_CR25_MAX_CITATIONS=all, or/);
  expect(home.state()).toEqual({});
  expect((await home.warden('citations measure', { env: { WARDEN_CR25_MAX_DECLS: 'lots' } })).status).toBe(2);
  await home.warden('citations measure --all');
  expect(home.state()).toMatchObject(FLOOR);
});

test('a floor that exists is kept and shown, until --rebind', async () => {
  const home = await measuringDatabase();
  await home.warden('run');
  await home.db.query("update signals set content = 'changed'");
  const { status, stdout } = await home.warden('citations measure');
  expect([status, home.state()]).toEqual([0, expect.objectContaining(FLOOR)]);
  expect(stdout).toMatch(/recall +0\.0000 .* floor 0\.6667/);
  await home.warden('run', { env: { WARDEN_CR25_REBIND: '1' } });
  expect(home.state().cr25_alce_recall_floor).toBe('0.0000');
});

for (const verdict of ['SUPPORTED', 'NOT_SUPPORTED']) {
  test(`a judge that says ${verdict} to everything, or nearly, binds nothing`, async () => {
    const home = await measuringDatabase({ play: () => completion(verdict) });
    expect([(await home.warden('citations measure --rebind')).status, home.state()]).toEqual([1, {}]);
    expect(home.verdict().detail).toMatch(
      new RegExp(`the same verdict, ${verdict}, and it says ${verdict} to a plainly`),
    );
    expect(home.observed()).not.toHaveProperty('cr25_alce_citation_recall');
    home.judge.play = ({ premise }) =>
      premise !== { SUPPORTED: 'idle1', NOT_SUPPORTED: 'alpha1 bravo1 charlie1 delta1' }[verdict] &&
      completion(verdict);
    expect([(await home.warden('citations measure --rebind')).status, home.state()]).toEqual([1, {}]);
  });
}

test('a perfect corpus binds, once the judge gets one plainly true and one plainly false pair right', async () => {
  const home = await measuringDatabase({
    sql: corpusSql(sections(6).map((line) => ({ ...line, sources: [line.statement] }))),
  });
  await home.warden('citations measure');
  expect([home.state().cr25_alce_recall_floor, home.judge.calls.length, home.judgments().length]).toEqual([
    '1.0000',
    14,
    12,
  ]);
});

test('a corpus gives the same figures and intervals from a database and from a file in any order', async () => {
  const lines = sections(40).with(39, { ...sections(40)[39], sources: [sections(40)[39].statement] });
  const home = await measuringDatabase({ sql: corpusSql(lines), files: corpusFile(lines.toReversed()) });
  const figuresFrom = async (flags) => {
    const { recall, precision, strict_precision, intervals, citations } = (
      await home.warden(`citations measure --json${flags}`)
    ).json();
    return { recall, precision, strict_precision, intervals, citations };
  };
  expect(await figuresFrom(' --all --corpus corpus.jsonl')).toEqual({
    ...(await figuresFrom(' --all')),
    recall: 0.675,
  });
  expect(await figuresFrom(' --corpus corpus.jsonl')).toEqual({ ...(await figuresFrom('')), recall: 0.6667 });
});

test('the lexical baseline is named, and binds only under --rebind', async () => {
  const home = await measuringDatabase({ env: { WARDEN_NLI_MODEL: 'lexical' } });
  expect((await home.warden('citations measure')).stdout).toContain('token-overlap baseline');
  expect([home.verdict().status, home.state()]).toEqual(['skip', {}]);
  await home.warden('citations measure --rebind');
  expect([home.state(), home.judge.probes]).toEqual([expect.objectContaining(FLOOR), []]);
});

const MALFORMED = [
  wikiSql('x-null', null, [{ sectionAnchor: 'a', signalIds: ['s'] }]),
  wikiSql('x-ids', '# a\ntext', [
    { sectionAnchor: 'a', signalIds: 's' },
    { signalIds: ['s'] },
    { sectionAnchor: 'uncited', signalIds: [] },
  ]),
  wikiSql('x-object', '# a\ntext', { sectionAnchor: 'a' }),
  wikiSql('x-drift', '# a\ntext', [
    { sectionAnchor: 'b', signalIds: ['s'] },
    { sectionAnchor: 'a', signalIds: ['gone'] },
  ]),
  signalSql('s', 'text'),
].join('');

test('malformed declarations are counted and named, and up to 20% still bind', async () => {
  const home = await measuringDatabase({ sql: corpusSql(sections(24)) + MALFORMED });
  const result = (await home.warden('citations measure --all --json')).json();
  expect(result).toMatchObject({
    bound: true,
    recall: 0.6667,
    declarations: { total: 30, judged: 24, unresolved: 6 },
    citations: { dangling: 1 },
  });
  expect(result.unresolved.map(({ wiki, reason }) => `${wiki} ${reason}`)).toEqual([
    'x-drift every cited signal is missing or deleted',
    'x-drift no heading has this anchor',
    'x-ids malformed: signalIds is not a list',
    'x-ids malformed: it has no sectionAnchor',
    "x-null malformed: the wiki's content is null",
    'x-object malformed: the declarations are not a list of objects',
  ]);
  expect(await home.warden('citations check')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/6 found: x-drift#a[\s\S]*1 found: gone \(cited by x-drift#a\)/),
  });
});

test('over 20% unresolved fails, and persists nothing', async () => {
  const home = await measuringDatabase({ sql: corpusSql(sections(23)) + MALFORMED });
  expect([(await home.warden('citations measure --all')).status, home.state()]).toEqual([1, {}]);
});

for (const [what, options, reason] of [
  [
    'an unreachable database',
    { env: { DATABASE_URL: 'postgres://u:hunter2hunter2@127.0.0.1:9/x' } },
    /database x on 127.0.0.1:9 is unreachable/,
  ],
  ['a missing table', { sql: '' }, /missing a table/],
  ['an empty corpus', { sql: SCHEMA }, /is empty: it has 0 declarations/],
  ['a refused key', { play: () => failure(401, 'User not found.') }, /HTTP 401.*User not found/],
]) {
  test(`${what} is a pending skip with its own reason`, async () => {
    const home = await measuringDatabase(options);
    const { status, output } = await home.warden('run');
    expect([status, home.verdict().status, home.judge.calls]).toEqual([0, 'skip', []]);
    expect(output).toMatch(reason);
    expect(output).not.toContain('hunter2');
    expect((await home.warden('run --fail-on-skip')).status).toBe(1);
  });
}

test('nothing binds after a destructive plan has failed', async () => {
  const home = await measuringDatabase({ files: { 'plans/1-restore.md': plan('warden_fail restore', 'destructive') } });
  await home.warden('run --destructive');
  expect([home.verdict().detail, home.state()]).toEqual([expect.stringContaining('1-restore failed earlier'), {}]);
});

test('answers from two models do not bind', async () => {
  const home = await measuringDatabase({
    play: ({ number }) => number === 5 && completion('SUPPORTED', { model: 'other/model' }),
  });
  await home.warden('run');
  expect([home.verdict().detail, home.state()]).toEqual([expect.stringContaining('more than one model'), {}]);
});

test('a connection lost midway never binds, and resuming pays for nothing twice', async () => {
  const home = await measuringDatabase();
  const others =
    'select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()';
  home.judge.play = async ({ number }) => void (number === 1 && (await home.db.query(others)));
  expect((await home.warden('run')).status).toBe(1);
  expect([home.verdict().detail, home.state()]).toEqual([expect.stringContaining('was lost'), {}]);
  const first = home.verdict().run;
  await home.warden('run', { env: { WARDEN_CR25_RESUME: '1' } });
  expect(home.state()).toMatchObject({
    ...FLOOR,
    cr25_alce_floor_provenance: expect.stringContaining(`resumed_from=${first}`),
  });
  expect(home.judge.calls).toHaveLength(PAIRS);
});

test('the corpus is one snapshot', async () => {
  const home = await measuringDatabase();
  home.judge.play = async ({ isProbe }) =>
    void (isProbe && (await home.db.query("update signals set content = 'changed'")));
  await home.warden('run');
  expect(home.state()).toMatchObject(FLOOR);
});

test('--dry-run gives the cost and whether it could bind, with no request and no record', async () => {
  const home = await measuringDatabase();
  expect((await home.warden('citations measure --dry-run --json')).json()).toMatchObject({
    calls: { least: PAIRS, most: PAIRS },
    could_bind: true,
  });
  const capped = await home.warden('citations measure --dry-run', { env: { WARDEN_CR25_MAX_DECLS: '6' } });
  expect(capped.stdout).toMatch(/Declarations: +6 of 12[\s\S]*Tokens: +about \d+[\s\S]*Could bind: +no: caps/);
  expect([home.judge.probes, home.exists('runs')]).toEqual([[], false]);
});

test('a lone measurement sees the config and the env file', async () => {
  const files = {
    'warden.config.sh': 'WARDEN_NLI_MODEL=from/config',
    'env/ci-env.template.sh': 'export WARDEN_NLI_MAX_TOKENS=99',
  };
  const home = await measuringDatabase({ files });
  await home.warden('citations measure');
  expect(home.judge.calls[0].body).toMatchObject({ model: 'from/config', max_tokens: 99 });
});
