import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { corpusSql, sections } from '../../support/corpus.ts';
import { database } from '../../support/database.ts';
import { project, shippedPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const test = testWith('postgres', 'pg_dump', 'pg_restore');
const PRECIOUS = "create table precious (v text); insert into precious values ('kept')";
const AWKWARD = `
create schema extra;
create table extra.t (v text);
insert into extra.t values (E'semi; colon\\n\\\\.\\ncommit;\\n\\\\connect other\\r\\n-- it''s $$ é');
create function extra.f() returns int language plpgsql as $f$ begin return 1; end $f$;
create function extra.g() returns int begin atomic select 1; select case when true then 2 end; end;
/* a /* nested; */ comment; */
create rule r as on delete to extra.t do instead (select 1; select 2);`;

async function restore(db, dump, env = {}) {
  const home = project(
    { ...shippedPlan('16-corpus-evals'), '../seed': dump },
    { DATABASE_URL: db.url, WARDEN_SEED_DUMP: 'seed', ...env },
  );
  return { ...home, ...(await home.warden('run --destructive 16')) };
}

const dumpOf = async (sql, ...flags) => execFileSync('pg_dump', [...flags, (await database(sql)).url]);

for (const [what, make] of Object.entries({
  'a hand-written dump': (sql) => `begin;\n${sql}\ncommit;`,
  'one with CRLF and a BOM': async (sql) => `\ufeff${String(await dumpOf(sql)).replaceAll('\n', '\r\n')}`,
  'a plain dump': (sql) => dumpOf(sql),
  'one made with --clean and --inserts': (sql) => dumpOf(sql, '--clean', '--inserts'),
  'a custom-format dump': (sql) => dumpOf(sql, '--format=custom'),
})) {
  test(`plan 16 restores ${what}, again and again`, async () => {
    const [db, dump] = await Promise.all([database('', '_dev'), make(corpusSql() + AWKWARD)]);
    await restore(db, dump);
    const { status, stdout } = await restore(db, dump);
    expect([status, stdout]).toEqual([0, expect.stringContaining(`into database ${db.name} on 127.0.0.1:`)]);
    expect(
      await db.query(
        'select v, extra.f() + extra.g() as sum, (select count(*)::int from signals) as signals from extra.t',
      ),
    ).toEqual([{ v: "semi; colon\n\\.\ncommit;\n\\connect other\r\n-- it's $$ é", sum: 3, signals: 20 }]);
  });
}

for (const [what, make, cause] of [
  ['an error after a commit', () => `${corpusSql()}commit;\nselect nope;`, /seed:\d+: column "nope"/],
  ['a rollback', () => `rollback;\n${corpusSql()}`, /may not abandon/],
  ['another database', () => `${corpusSql()}\\connect postgres\n`, /another database, postgres/],
  ['a shell command', () => `${corpusSql()}\\! touch ran\n`, /has no place in a dump/],
  ['no content', () => '', /creates no table/],
  ['a cut statement', () => corpusSql().slice(0, -8), /cut short/],
  [
    'a cut between two tables',
    async () => String(await dumpOf(corpusSql())).replace(/COPY public.wikis[\s\S]*/, ''),
    /cut short/,
  ],
  [
    'a cut inside a COPY',
    async () => String(await dumpOf(corpusSql())).replace(/wiki00003-part-a[\s\S]*/, ''),
    /cut short/,
  ],
  ['a bad row', async () => String(await dumpOf(corpusSql())).replace('idle1\t', 'idle1\textra\t'), /seed:\d+: /],
  [
    'a cut archive',
    async () => (await dumpOf(corpusSql(sections(300)), '--format=custom')).subarray(0, -500),
    /pg_restore cannot read/,
  ],
]) {
  test(`a dump with ${what} fails, and leaves the database as it was`, async () => {
    const db = await database(PRECIOUS);
    const { status, stdout } = await restore(db, await make());
    expect([status, stdout]).toEqual([1, expect.stringMatching(cause)]);
    expect(await db.query("select v, to_regclass('wikis') as wikis from precious")).toEqual([
      { v: 'kept', wikis: null },
    ]);
  });
}

test('a database that holds data is wiped only if its name or the user allows it', async () => {
  const db = await database(PRECIOUS, '_prod');
  expect(await restore(db, corpusSql())).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`WARDEN_ALLOW_WIPE=${db.name}`),
  });
  expect((await restore(db, corpusSql(), { WARDEN_ALLOW_WIPE: '1' })).status).toBe(1);
  expect(await db.query('select v from precious')).toHaveLength(1);
  expect((await restore(db, corpusSql(), { WARDEN_ALLOW_WIPE: db.name })).status).toBe(0);
  expect((await restore(await database(PRECIOUS, '_ci'), corpusSql())).status).toBe(0);
});

test('a copy of a restored database is not taken for one', async () => {
  const [restored, copy] = await Promise.all([database(), database('', '_prod')]);
  await restore(restored, corpusSql());
  await copy.query(String(execFileSync('pg_dump', ['--inserts', restored.url])).replace(/^\\.*/gm, ''));
  expect((await restore(copy, corpusSql())).stdout).toContain('refusing to wipe');
});

test('with a setting missing, or without consent, nothing is wiped', async () => {
  const db = await database(PRECIOUS);
  for (const name of ['DATABASE_URL', 'WARDEN_SEED_DUMP']) {
    const { status, stdout, warden } = await restore(db, corpusSql(), { [name]: undefined });
    expect([status, stdout]).toEqual([1, expect.stringContaining(`${name} is not set`)]);
    expect((await warden('db restore seed')).status).toBe(2);
  }
  expect(await db.query('select v from precious')).toHaveLength(1);
});

test('a dangling signal fails the plan', async () => {
  const { status, results } = await restore(
    await database(),
    `${corpusSql()}update signals set deleted_at = now() where content = 'idle1';`,
  );
  expect([status, results().at(-1)]).toEqual([1, 'fail no signal id dangles']);
});
