import { expect, inject, test } from 'vitest';
import { readCases, runCases } from '../../support/cases.ts';
import { database } from '../../support/database.ts';
import { freePort } from '../../support/processes.ts';
import { project, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

testWith(
  'postgres',
  'psql',
  'pg_isready',
)('the database helpers', async () => {
  const db = await database("create table t (v text); insert into t values ('a  b'), ('c'), ('c')");
  const home = project({}, { DATABASE_URL: db.url, POSTGRES_PORT: String(inject('postgresPort')) });
  await runCases(home, readCases('runner/shell/cases/database.md'));
  expect(home.contents('logs')).toContain('relation "missing" does not exist');
});

testWith('redis-server')('a Redis that one plan starts is ready for the next', async () => {
  const home = project({}, { PORT: String(await freePort()) });
  await runCases(home, readCases('runner/shell/cases/redis.md'));
});

const ENV_FILES = {
  'warden.config.sh': 'ENV_FILES=(one.env missing.env two.env)',
  '../one.env': '\ufeffA=1\r\nB=1\r\n',
  '../two.env': 'B=2',
};

for (const one of readCases('runner/shell/cases/files.md')) test(one.name, () => runCases(project(ENV_FILES), [one]));

test('warden_halt is recorded, and shows the end of the server log', async () => {
  const log = Array.from({ length: 60 }, (_, n) => `line ${n + 1}.\n`).join('');
  const { status, results, stdout } = await runPlan(
    'source "$WARDEN_LIB/audit.sh"\nwarden_halt down\nwarden_pass after',
    { 'runs/server.log': log },
  );
  expect([status, results()]).toEqual([1, ['fail _halt']]);
  expect(stdout.match(/line \d+\./g)).toEqual(log.match(/line \d+\./g).slice(10));
});
