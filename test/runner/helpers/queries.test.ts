import { expect } from 'vitest';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const SEALED = 'WARDEN_ISOLATE=1; DATABASE_URL=postgres://app@127.0.0.1:5999/app?schema=public';

testWith(
  'postgres',
  'psql',
  'bwrap',
)('each query has a fresh session, parameters stay text, and psql copies', async () => {
  const code = String.raw`source "$WARDEN_LIB/db.sh"
warden_psql_exec 'create table notes (t text)'
warden_psql_exec 'insert into notes values ($1)' "it's"
warden_eq parameter "it's" "$(warden_psql_one 'select t from notes where t = $1' "it's")"
warden_psql_one "set search_path = nowhere; create temp table mine ()"
warden_sql_eq reset 't|1' "select to_regclass('mine') is null, count(*) from notes"
warden_psql_one "begin; insert into notes values ('open')"
warden_psql_row_exists transaction notes true
warden_psql_exec "alter database app set timezone = 'Asia/Tokyo'"
warden_sql_eq setting Asia/Tokyo 'show timezone'
echo two >rows; warden_psql_exec '\copy notes from rows'; warden_psql_exec 'copy notes from stdin' <rows
warden_eq copied 3 "$(warden_psql_count notes)"
warden_psql_exec <<<'select 1' || warden_pass empty
warden_contains notice skipping "$(warden_psql_exec 'drop table if exists none' 2>&1)"`;
  const home = project({ 'warden.config.sh': SEALED, 'plans/a.md': plan(code, 'needs-postgres') });
  await home.warden('run');
  expect(home.results()).toEqual(
    ['parameter', 'reset', 'transaction', 'setting', 'copied', 'empty', 'notice'].map((name) => `pass ${name}`),
  );
});

testWith('bwrap')('a refused connection is named only if it came during the check that failed', async () => {
  const refused = ': <>/dev/tcp/127.0.0.1/9 || :';
  const home = project({
    'warden.config.sh': 'WARDEN_ISOLATE=1',
    'plans/before.md': plan(`${refused}; warden_check a true; warden_fail b`),
    'plans/during.md': plan(`warden_check a true; ${refused}; warden_fail b`),
  });
  const [before, during] = [await home.warden('run before'), await home.warden('run during')];
  expect([before, during].map(({ stdout }) => stdout.includes('refused a connection'))).toEqual([false, true]);
});
