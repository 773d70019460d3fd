import { expect } from 'vitest';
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
  expect((await home.warden('run before')).stdout).not.toContain('refused a connection');
  expect((await home.warden('run during')).stdout).toContain('refused a connection');
});
