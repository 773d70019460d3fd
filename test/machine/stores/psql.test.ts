import { expect } from 'vitest';
import { program, putOnPath } from '../../manual/path.ts';
import { isolated, usesPostgres, withoutSealing, withPostgres } from '../sandbox/support.ts';

const FILES = {
  'plans/a.md': usesPostgres(
    `warden_eq rows own "$(psql -Atc 'table rows')"; warden_pass "$(realpath "$(command -v psql)")"`,
  ),
};

for (const [how, prepare] of Object.entries({ sealed: (home) => home, unsealed: withoutSealing }))
  withPostgres(`a ${how} plan's psql is not Debian's wrapper, and the user's own psql stays`, async () => {
    const home = prepare(await isolated(FILES));
    await home.warden('run');
    expect(home.results()).toEqual(['pass rows', expect.stringMatching(/\/psql$/)]);
    putOnPath(home, program(home, 'mine/psql', 'echo own'));
    await home.warden('run');
    expect(home.results().at(-1)).toMatch(/\/mine\/psql$/);
  });
