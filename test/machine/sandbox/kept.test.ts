import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { plan } from '../../support/files.ts';
import { testWith } from '../../support/tools.ts';
import { openKept, sealed } from './support.ts';

testWith(
  'bwrap',
  'postgres',
  'psql',
  'redis-server',
  'redis-cli',
)('a sandbox that 0.5.0 has kept still opens', async () => {
  const code = `psql -qc 'insert into notes values (7)'; redis-cli -u "$REDIS_URL" set n 8; warden_fail a`;
  const home = sealed(`WARDEN_POSTGRES_SETUP="psql -qc 'create table notes (n int)'"`, {
    'plans/a.md': plan(code, 'needs-postgres', ['needs-redis']),
  });
  const { stdout } = await home.warden('run --keep');
  const path = join(/--kept (\S+)/.exec(stdout)[1], 'sandbox.json');
  const kept = JSON.parse(readFileSync(path, 'utf8'));
  const { stores, ...contents } = kept.contents;
  const postgres = { bin: dirname(stores.postgres.program), admin: 'postgres', password: 'unused' };
  writeFileSync(path, JSON.stringify({ ...kept, contents: { ...contents, postgres, redis: stores.redis.program } }));
  const input = `echo "found $(psql -Atc 'table notes') and $(redis-cli -u "$REDIS_URL" get n)"`;
  expect((await openKept(home, stdout, input)).output).toContain('found 7 and 8');
});
