import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { onServer } from '../services/support.ts';
import { corpusSql } from '../support/corpus.ts';
import { query } from '../support/database.ts';
import { plan } from '../support/files.ts';
import { judgeFor } from '../support/measuring.ts';
import { project, shippedPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';
import { isolated, NAMES_ITS_DATABASE, processesIn, usesPostgres, withPostgres } from './support.ts';

withPostgres("destructive plans overlap, each in a copy, and the user's database stays as it was", async () => {
  const wipes = (meet) =>
    usesPostgres(
      `[[ $(psql -Atc 'show search_path') == 'public, "Odd, name"' && $(warden_psql_count rows) == 1 ]] || exit 1
warden_psql_exec 'drop schema public cascade'; ${meet}; ${NAMES_ITS_DATABASE}`,
      'destructive',
    );
  const home = await isolated({ 'plans/a.md': wipes('echo >meet'), 'plans/b.md': wipes('read -r <meet') });
  await query(home.url, `alter database ${home.name} set search_path = public, "Odd, name"`);
  expect((await home.warden('run')).status).toBe(2);
  const { status, stdout } = await home.shell('mkfifo meet; warden run --destructive --jobs 2');
  expect([status, new Set(home.results()).size, await home.ownRows(), await home.sandboxes()]).toEqual([
    0,
    2,
    [{ text: 'own' }],
    [],
  ]);
  expect(stdout + home.summaries()[0]).toMatch(/(Took .* for plans that sum to[\s\S]*){2}/);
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
      config: "WARDEN_CHAINS=('16-corpus-evals 26-cr-25'); WARDEN_POSTGRES_SETUP=true; WARDEN_SEED_DUMP=seed.sql",
      env: judge.env,
    },
  );
  expect((await home.warden('run --destructive')).stdout).toContain('Failed: 18-wipe\n');
  expect([home.state().cr25_alce_recall_floor, await home.ownRows()]).toEqual(['0.6667', [{ text: 'own' }]]);
  expect((await home.warden('run 26-cr-25')).stdout).toMatch(
    /leaves out 16-corpus-evals, which WARDEN_CHAINS puts before 26/,
  );
});

withPostgres('--keep with --repeat keeps the database of the attempt that failed', async () => {
  const home = await isolated({
    'plans/a.md': usesPostgres(
      `if [[ -e tried ]]; then warden_pass a; else touch tried; warden_psql_exec 'delete from rows'; warden_fail a; fi`,
    ),
  });
  const { stdout } = await home.warden('run --repeat 2 --keep');
  expect([await query(/psql (\S+)/.exec(stdout)[1], 'select * from rows'), (await home.sandboxes()).length]).toEqual([
    [],
    1,
  ]);
});

withPostgres("--failed runs a chain's earlier plans too, and sandboxes outlive warden's own connections", async () => {
  const home = await isolated(
    {
      'plans/a.md': usesPostgres(`warden_psql_exec 'delete from rows'; warden_pass a`),
      'plans/b.md': usesPostgres('[[ -e mended && $(warden_psql_count rows) == 0 ]] && warden_pass b'),
      'plans/c.md': usesPostgres(
        'warden_psql_exec "select pg_terminate_backend(pid, 5000) from pg_stat_activity where usename = user and pid <> pg_backend_pid() and state = \'idle\'"; warden_pass c',
      ),
    },
    { config: "WARDEN_CHAINS=('a b'); WARDEN_SHARED=(c)" },
  );
  await home.warden('run');
  expect([(await home.write({ '../mended': '' }).warden('run --failed')).status, await home.sandboxes()]).toEqual([
    0,
    [],
  ]);
  expect(home.record().plans.map(({ name }) => name)).toEqual(['a', 'b']);
});

withPostgres('shared plans keep their order in the shared database, beside sandboxed ones', async () => {
  const home = await isolated(
    {
      'plans/a.md': usesPostgres(`read -r <meet; warden_psql_exec "update rows set text = 'a'"; warden_pass a`),
      'plans/b.md': usesPostgres('warden_pass "b sees $(warden_psql_one "select text from rows")"'),
      'plans/c.md': usesPostgres('echo >meet; warden_pass c'),
    },
    { config: 'WARDEN_SHARED=(a b)' },
  );
  await home.shell('mkfifo meet; warden run --jobs 8');
  expect(home.results().sort()).toEqual(['pass a', 'pass b sees a', 'pass c']);
});

withPostgres('a retry gets a fresh sandbox, and --keep keeps the last one for good', async () => {
  const home = await isolated({
    'plans/a.md': usesPostgres(
      `warden_psql_exec "insert into rows values ('a')"; warden_fail "$(warden_psql_count rows) rows"`,
    ),
    'plans/b.md': usesPostgres('warden_pass b'),
  });
  const { stdout } = await home.warden('run --retries 1 --keep');
  expect(home.results()).toEqual(['fail 2 rows', 'fail 2 rows', 'pass b']);
  await home.warden('run b');
  expect(await home.sandboxes()).toHaveLength(1);
  expect(await query(/Connect with: psql (\S+)/.exec(stdout)[1], 'select * from rows')).toHaveLength(2);
});

for (const [stage, config, code] of [
  [
    'the set-up',
    "WARDEN_POSTGRES_SETUP='[[ -z $HANG ]] || { echo $$ >>pids; touch waiting; exec sleep 1000; }'",
    'true',
  ],
  [
    'the start of a server',
    "WARDEN_SERVER_START='[[ -z $HANG ]] || { echo $$ >>pids; touch waiting; exec sleep 1000; }; node server.cjs'",
    'true',
  ],
  ['a plan', '', '[[ -z $HANG ]] || { touch waiting; sleep 1000; }'],
]) {
  withPostgres(`a second run spares the first during ${stage}, and drops its databases once it is killed`, async () => {
    const home = await isolated(
      { 'plans/a.md': plan(`${code}\nwarden_pass a`, 'needs-server', ['needs-postgres']) },
      { config: `WARDEN_SERVER_START='node server.cjs'; ${config}` },
    );
    const lookalike = `warden_${home.name.slice(1)}abcdef_1_00000000`;
    await onServer(`create database ${lookalike} owner ${home.name}`);
    const first = home.start('run', { env: { HANG: '1' } });
    await expect.poll(() => home.exists('../waiting'), { timeout: 30_000 }).toBe(true);
    const live = (await home.sandboxes()).sort();
    expect([(await home.warden('run')).status, (await home.sandboxes()).sort(), live.length > 1]).toEqual([
      0,
      live,
      true,
    ]);
    first.child.kill('SIGKILL');
    await expect.poll(() => processesIn(home), { timeout: 30_000 }).toEqual([]);
    expect([(await home.warden('run')).stdout, await home.sandboxes()]).toEqual([
      expect.stringContaining('a killed run had left'),
      [lookalike],
    ]);
  });
}

for (const [what, options, message] of [
  ['no right to create databases', { rights: '' }, /may create databases.*alter role/],
  [
    'a failed set-up',
    { config: "WARDEN_POSTGRES_SETUP='echo bad migration; false'" },
    /WARDEN_POSTGRES_SETUP failed[\s\S]*bad migration/,
  ],
  ['the embedded database', { config: 'unset DATABASE_URL; WARDEN_EMBEDDED_DB=db' }, /embedded database cannot/],
  ['a template in use', {}, /in use by other connections \(.*pid \d+\).*WARDEN_POSTGRES_SETUP/],
]) {
  withPostgres(`with ${what}, no plan runs`, async () => {
    const home = await isolated(
      { 'plans/a.md': plan('touch ran; warden_pass a'), 'plans/b.md': usesPostgres('warden_pass b') },
      options,
    );
    const busy = new pg.Client(home.url);
    await busy.connect();
    onTestFinished(() => busy.end());
    expect(await home.warden('run')).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect([home.exists('../ran'), await home.sandboxes(), (await busy.query('select * from rows')).rowCount]).toEqual([
      false,
      [],
      1,
    ]);
  });
}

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
