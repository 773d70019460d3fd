import { expect } from 'vitest';
import { isolated, usesPostgres, withPostgres } from '../../machine/sandbox/support.ts';
import { readCases, runCases } from '../../support/cases.ts';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const SEALED = 'WARDEN_ISOLATE=1; DATABASE_URL=postgres://app@127.0.0.1:5999/app?schema=public';

for (const one of readCases('runner/helpers/cases/sessions.md'))
  testWith(
    'postgres',
    'psql',
    'bwrap',
  )(one.name, async () => {
    await runCases(project({ 'warden.config.sh': SEALED }), [one], { labels: ['needs-postgres'] });
  });

testWith('bwrap')('a refused connection is named only if it came during the check that failed', async () => {
  const refused = ': <>/dev/tcp/127.0.0.1/9 || :';
  const home = project({
    'warden.config.sh': 'WARDEN_ISOLATE=1',
    'plans/before.md': plan(`${refused}; warden_check a true; warden_fail b`),
    'plans/during.md': plan(`warden_check a true; ${refused}; warden_fail b`),
  });
  expect((await home.warden('run before')).stdout).not.toContain('connection was refused');
  expect((await home.warden('run during')).stdout).toContain('connection was refused');
});

withPostgres('plans that start no program share a connection, and any other plan finds none open', async () => {
  const pid = 'warden_pass "$(warden_psql_one "select pg_backend_pid()")"';
  const others = 'select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()';
  const home = await isolated(
    {
      'plans/1.md': usesPostgres(pid),
      'plans/2.md': usesPostgres(`ask() { ${pid}; }; warden_eventually 5 ask`),
      'plans/3.md': usesPostgres(`warden_eq alone 0 "$(psql "$DATABASE_URL" -Atc "${others}")"
warden_sql_eq before 1 'select 1'; psql "$DATABASE_URL" -qc "alter role current_user set app.shelf = 'top'"`),
      'plans/4.md': usesPostgres(`warden_sql_eq role top 'show app.shelf'
warden_sql_eq sets mine "select set_config('app.tenant', 'mine', false)"`),
      'plans/5.md': usesPostgres(`warden_sql_eq unset t "select current_setting('app.tenant', true) is null"`),
    },
    { rights: 'superuser' },
  );
  const { output } = await home.warden('run --no-isolate');
  const [first, second, ...rest] = home.results();
  expect([second, rest], output).toEqual([
    first,
    ['alone', 'before', 'role', 'sets', 'unset'].map((id) => `pass ${id}`),
  ]);
});
