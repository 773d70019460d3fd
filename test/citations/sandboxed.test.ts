import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { withPostgres } from '../machine/sandbox/support.ts';
import { corpusFile, corpusSql, sections } from '../support/corpus.ts';
import { database } from '../support/database.ts';
import { completion } from '../support/judge-server.ts';
import { judgeFor, NEVER } from '../support/measuring.ts';
import { project } from '../support/project.ts';

const JOB = 'run --destructive 16-corpus-evals 26-cr-25';
const SEED = sections(30);
const reworded = () => corpusFile(SEED.map((line) => ({ ...line, statement: `${line.statement} .` })));
const usersOwn = async () => ({ DATABASE_URL: (await database(corpusSql(sections(9)))).url });

/** Makes a home as `warden init --citations` does, with a seed dump. */
async function newHome(env = {}) {
  const judge = await judgeFor();
  const caps = { WARDEN_CR25_MAX_DECLS: 'all', WARDEN_CR25_MAX_CITATIONS: 'all' };
  const home = project(
    { '../seed.sql': corpusSql(SEED) },
    { ...judge.env, ...caps, WARDEN_SEED_DUMP: 'seed.sql', ...env },
  );
  await home.warden('init --citations');
  return { ...home, judge, sectionsInFloor: () => /n_decl=(\d+)/.exec(home.state().cr25_alce_floor_provenance)?.[1] };
}

/** Sends the signal once the judge has answered ten calls, and returns how many verdicts are in runs/ in the end. */
async function interrupt(home, args, signal) {
  const run = home.start(args, { env: { WARDEN_NLI_CONCURRENCY: '1' } });
  home.judge.play = ({ number }) => number > 10 && run.child.kill(signal) && NEVER;
  await run.done;
  home.judge.play = () => {};
  await home.warden('state');
  const file = home.list('runs').find((name) => name.startsWith('cr25-alce-judgments'));
  return home.records(`runs/${file}`).length;
}

for (const signal of ['SIGINT', 'SIGKILL'])
  withPostgres(
    `after ${signal} the verdicts are kept, and --resume measures the seed, not the user's database`,
    async () => {
      const home = await newHome(await usersOwn());
      expect(await interrupt(home, JOB, signal)).toBeGreaterThanOrEqual(9);
      const { calls, bound } = (await home.warden('citations measure --resume --json')).json();
      expect([bound, calls.reused >= 9, home.sectionsInFloor()]).toEqual([true, true, '30']);
    },
  );

withPostgres('sample, agreement and the gate need no server, and no text is stored', async () => {
  const home = await newHome();
  expect((await home.warden('citations measure --dry-run --json')).json().declarations.total).toBe(30);
  expect((await home.warden(JOB)).status).toBe(0);
  expect((await home.warden('citations sample --out sample.csv')).status).toBe(0);
  expect(home.read('../sample.csv')).toContain('alpha');
  const gate = (await home.write(reworded()).warden('citations gate --corpus corpus.jsonl --json')).json();
  expect([gate.passed, gate.unchecked]).toEqual([true, []]);
  expect(home.contents('runs', 'logs')).not.toContain('alpha');
});

withPostgres("a judge that has turned lenient is found out, alone and in a plan's sandbox", async () => {
  const home = await newHome({ WARDEN_CR24_RENDERS: 'corpus.jsonl' });
  await home.warden(JOB);
  home.judge.play = ({ isProbe, hypothesis }) => !isProbe && /alpha/.test(hypothesis) && completion('SUPPORTED');
  for (const command of ['citations gate --corpus corpus.jsonl', 'run 28'])
    expect(await home.write(reworded()).warden(command)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('has drifted'),
    });
});

withPostgres('nothing goes on with a dump that has changed, and a dump that has moved can be named', async () => {
  const home = await newHome(await usersOwn());
  await home.warden(JOB);
  home.write({ ...reworded(), '../seed.sql': corpusSql(sections(31)), '../moved.sql': corpusSql(SEED) });
  for (const command of ['sample --out sample.csv', 'gate --corpus corpus.jsonl']) {
    const { status, output } = await home.warden(`citations ${command}`);
    expect([status > 0, output]).toEqual([true, expect.stringContaining('the dump seed.sql holds another corpus')]);
  }
  rmSync(`${home.root}/seed.sql`);
  expect(
    (await home.warden('citations sample --out sample.csv', { env: { WARDEN_SEED_DUMP: 'moved.sql' } })).status,
  ).toBe(0);
});

withPostgres(
  'a plan binds no floor from a database that warden has not restored, and neither does its --resume',
  async () => {
    const home = await newHome(await usersOwn());
    await interrupt(home, 'run 26', 'SIGINT');
    for (const command of ['citations measure --resume', 'run 26', 'run --no-isolate 26']) {
      const { status } = await home.warden(command);
      expect([status, home.asserts().at(-1).detail]).toEqual([0, expect.stringMatching(/^advisory.*has not restored/)]);
    }
    expect(home.state()).toEqual({});
    expect((await home.warden('citations measure --dry-run --seed-dump --json')).json().declarations.total).toBe(30);
  },
);

withPostgres(
  'the citation plans are a chain unless the config names one, and their absence names the command',
  async () => {
    const home = await newHome();
    const sandboxes = async () =>
      (await home.warden('run --destructive --dry-run --reporter json 16 26'))
        .json()
        .plans.map(({ sandbox }) => sandbox);
    expect(await sandboxes()).toEqual(['16-corpus-evals', '16-corpus-evals']);
    home.write({ 'warden.config.sh': 'WARDEN_ISOLATE=1; WARDEN_CHAINS=(26-cr-25)' });
    expect(await sandboxes()).toEqual(['16-corpus-evals', '26-cr-25-alce-citation-floor']);
    const bare = project();
    await bare.warden('init');
    expect((await bare.warden(JOB)).stderr).toContain('warden init --citations');
  },
);
