import { expect } from 'vitest';
import { plan } from '../../support/files.ts';
import { testWith } from '../../support/tools.ts';
import { elsewhere, forEachUser, sealed, usesPostgres, withoutSealing, withPostgres } from './support.ts';

const KEPT = 'The inputs of WARDEN_POSTGRES_SETUP are unchanged';
const MIGRATE = 'cat schema/*.sql | psql -qX "$DATABASE_URL"';
const settings = (more = '') => `WARDEN_POSTGRES_SETUP='${MIGRATE}${more}'\nWARDEN_POSTGRES_SETUP_INPUTS=(schema)\n`;
const files = (code = '') => ({
  '../schema/1.sql': 'create table notes (n int);',
  'plans/a.md': usesPostgres(
    `warden_sql_eq a 0 'select count(*) from notes'; warden_psql_exec 'insert into notes values (1)'\n${code}`,
  ),
});

async function isKept(home, env) {
  const { status, output } = await home.warden('run', { env });
  expect(status, output).toBe(0);
  return output.includes(KEPT);
}

forEachUser((make) => {
  for (const [how, prepare] of [
    ['sealed', (home) => home],
    ['unsealed', withoutSealing],
  ])
    withPostgres(`a migration is kept until an input or the config changes (${how})`, async () => {
      const home = prepare(make(settings(), files(), { TMPDIR: elsewhere() }));
      const seen = [await isKept(home), await isKept(home)];
      seen.push(await isKept(home.write({ '../schema/2.sql': 'create table tags ();' })), await isKept(home));
      seen.push(await isKept(home.write({ 'warden.config.sh': `WARDEN_ISOLATE=1\n${settings()}MORE=1` })));
      expect(seen).toEqual([false, true, false, true, false]);
    });
});

withPostgres('nothing is kept or used in CI', async () => {
  const home = sealed(settings(), files());
  const inCi = { CI: 'true' };
  expect([await isKept(home, inCi), await isKept(home), await isKept(home, inCi)]).toEqual([false, false, false]);
});

withPostgres("the migration's files are kept, the build always runs, and no kept file hides an edit", async () => {
  const code = 'warden_eq files "$VERSION client $NOTE migrated" "$(cat built client notes.txt | xargs)"';
  const config = `WARDEN_SETUP='echo $VERSION >built'\n${settings('; echo client >client; echo migrated >>notes.txt')}`;
  const home = sealed(config, { ...files(code), '../notes.txt': 'old\n' });
  const seen = [await isKept(home, { VERSION: '1', NOTE: 'old' }), await isKept(home, { VERSION: '2', NOTE: 'old' })];
  seen.push(await isKept(home.write({ '../notes.txt': 'new\n' }), { VERSION: '2', NOTE: 'new' }));
  expect(seen).toEqual([false, true, false]);
});

testWith(
  'bwrap',
  'postgres',
  'psql',
  'redis-server',
)('a build that writes to a store is never kept', async () => {
  for (const [build, check] of [
    ['psql -qX "$DATABASE_URL" -c "create table built as select $VERSION n"', 'warden_psql_one "select n from built"'],
    ['redis-cli -u "$REDIS_URL" set built $VERSION', 'redis-cli -u "$REDIS_URL" get built'],
  ]) {
    const code = `source "$WARDEN_LIB/db.sh"; warden_eq built "$VERSION" "$(${check})"`;
    const home = sealed(`WARDEN_SETUP='${build}'\n${settings()}`, {
      ...files(),
      'plans/a.md': plan(code, 'needs-postgres', ['needs-redis']),
    });
    expect([await isKept(home, { VERSION: '1' }), await isKept(home, { VERSION: '2' })]).toEqual([false, false]);
  }
});

withPostgres('--watch keeps the migration when the app is saved', async () => {
  const home = sealed(settings(), { ...files(), '../app.txt': '1' });
  await home.shell('git init -q');
  const run = home.start('run --watch');
  await run.until(/Watching/);
  home.write({ '../app.txt': '2' });
  await run.until(/are unchanged[\s\S]*PASS/);
  run.child.kill('SIGINT');
  expect((await run.done).status).toBe(130);
});

withPostgres('an input that does not exist is refused', async () => {
  const home = sealed(`${settings()}WARDEN_POSTGRES_SETUP_INPUTS+=(shema)`, files());
  expect(await home.warden('run')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('shema, which does not exist'),
  });
});
