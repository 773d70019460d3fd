import { expect } from 'vitest';
import { corpusSql } from '../../support/corpus.ts';
import { plan } from '../../support/files.ts';
import { judgeFor } from '../../support/measuring.ts';
import { project, shippedPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';
import { elsewhere, isolated, usesPostgres, withPostgres } from './support.ts';

withPostgres('destructive plans overlap', async () => {
  const shared = elsewhere();
  const wipes = (meet) =>
    usesPostgres(`warden_psql_exec 'drop table rows'; ${meet}${shared}/meet; warden_pass a`, 'destructive');
  const home = await isolated(
    { 'plans/a.md': wipes('echo >'), 'plans/b.md': wipes('read -r <') },
    { config: `WARDEN_WRITABLE=(${shared})` },
  );
  expect((await home.warden('run')).status).toBe(2);
  const { status, stdout } = await home.shell(`mkfifo ${shared}/meet; warden run --destructive --jobs 2`);
  expect([status, await home.ownRows()]).toEqual([0, [{ text: 'own' }]]);
  expect(stdout + home.summaries()[0]).toMatch(/(The run took .* add up to[\s\S]*){2}/);
});

withPostgres('a chain binds the floor, although another plan wipes a schema and fails', async () => {
  const judge = await judgeFor();
  const home = await isolated(
    {
      ...shippedPlan('16-corpus-evals'),
      ...shippedPlan('26-cr-25-alce-citation-floor'),
      'plans/18-wipe.md': usesPostgres(
        "warden_psql_exec 'drop schema public cascade'; warden_fail wiped",
        'destructive',
      ),
      '../seed.sql': corpusSql(),
    },
    {
      config: "WARDEN_CHAINS=('16-corpus-evals 26-cr-25'); WARDEN_SEED_DUMP=seed.sql",
      env: judge.env,
    },
  );
  expect((await home.warden('run --destructive')).stdout).toContain('Failed:\n  18-wipe  wiped\nTotal');
  expect([home.state().cr25_alce_recall_floor, await home.ownRows()]).toEqual(['0.6667', [{ text: 'own' }]]);
  expect(await home.warden('citations sample --out sample.csv')).toMatchObject({ status: 0 });
  expect((await home.warden('run 26-cr-25')).stdout).toMatch(/leaves out 16-corpus-evals, which comes before 26/);
});

withPostgres("--failed runs a chain's earlier plans too", async () => {
  const home = await isolated(
    {
      'plans/a.md': usesPostgres(`warden_psql_exec 'delete from rows'; warden_pass a`),
      'plans/b.md': usesPostgres('[[ -e mended && $(warden_psql_count rows) == 0 ]] && warden_pass b'),
    },
    { config: "WARDEN_CHAINS=('a b')" },
  );
  await home.warden('run');
  expect((await home.write({ '../mended': '' }).warden('run --failed')).status).toBe(0);
  expect(home.record().plans.map(({ name }) => name)).toEqual(['a', 'b']);
});

withPostgres('shared plans keep their order in the shared database, beside sandboxed ones', async () => {
  const shared = elsewhere();
  const home = await isolated(
    {
      'plans/a.md': usesPostgres(
        `read -r <${shared}/meet; warden_psql_exec "update rows set text = 'a'"; warden_pass a`,
      ),
      'plans/b.md': usesPostgres('warden_pass "b sees $(warden_psql_one "select text from rows")"'),
      'plans/c.md': usesPostgres(`echo >${shared}/meet; warden_pass c`),
    },
    { config: `WARDEN_SHARED=(a b); WARDEN_WRITABLE=(${shared})` },
  );
  await home.shell(`mkfifo ${shared}/meet; warden run --jobs 8`);
  expect(home.results().sort()).toEqual(['pass a', 'pass b sees a', 'pass c']);
});

testWith('bwrap')('shards spread sandboxed plans evenly, and keep a chain together', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const home = project({
    ...Object.fromEntries(
      names.flatMap((name) => [
        [`plans/${name}.md`, usesPostgres('true', 'destructive')],
        [`plans/${name}2.md`, plan('true')],
      ]),
    ),
    'warden.config.sh': "WARDEN_CHAINS=('f a')",
  });
  const shard = async (index) =>
    (await home.warden(`run --isolate --destructive --dry-run --reporter json --shard ${index}/3`))
      .json()
      .plans.flatMap(({ name, sandbox }) => (sandbox ? name : []));
  expect([await shard(1), await shard(2), await shard(3)]).toEqual([
    ['f', 'a'],
    ['b', 'd'],
    ['c', 'e'],
  ]);
});
