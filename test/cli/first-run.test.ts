import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plan } from '../support/files.ts';
import { freePort } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const SERVER = `require('http').createServer((_, reply) => reply.end(JSON.stringify(process.env))).listen(process.env.PORT)`;
const APP = { '../server.cjs': SERVER, '../package.json': '{"scripts":{"start":"node server.cjs"}}' };

testWith('bwrap')('the first plan asks for the server that init found', async () => {
  const home = project(APP);
  await home.warden('init');
  expect([(await home.warden('doctor')).status, (await home.warden('run')).status]).toEqual([0, 0]);
  await home.write({ '../server.cjs': 'throw new Error("no key")' }).warden('run');
  expect(home.results().at(-1)).toBe('fail _service');
});

testWith('bwrap')("the first plan follows a guest's redirect to a broken page", async () => {
  const server = `require('http').createServer(({ url }, reply) =>
    reply.writeHead(url === '/' ? 302 : 500, { location: '/login' }).end()).listen(process.env.PORT)`;
  const home = project({ ...APP, '../server.cjs': server });
  await home.warden('init');
  const { status, stdout } = await home.warden('run');
  expect([status, stdout]).toEqual([1, expect.stringMatching(/GET \S+\/login/)]);
  expect(stdout, "npm's search for its own updates is no cause").not.toMatch(/A program asked for/);
});

testWith('bwrap')('an example stands in without its blanks and placeholders, until there is a .env', async () => {
  const home = project({ ...APP, '../.env.example': 'SHOP=corner\nBLANK=\nTHEME=change-me' });
  await home.warden('init');
  const code = `source "$WARDEN_LIB/api.sh"; warden_http GET /; warden_json_like a "$WANTED"`;
  home.write({ 'plans/a.md': plan(code, 'needs-server') });
  const run = (wanted) => home.warden('run a', { env: { WANTED: JSON.stringify(wanted) } });
  const standingIn = await run({ SHOP: 'corner', BLANK: '<absent>', THEME: '<absent>' });
  expect(standingIn.output).toContain('Copy .env.example to .env, and fill in THEME');
  home.write({ '../.env': 'THEME=dark' });
  expect((await run({ SHOP: '<absent>', THEME: 'dark' })).output).not.toContain('.env.example');
  expect(home.results()).toEqual(['pass a', 'pass a']);

  for (const name of ['.env', '.env.example']) rmSync(home.path(`../${name}`));
  expect((await run({})).output).toContain('ENV_FILES lists .env, which does not exist');
});

testWith(
  'postgres',
  'psql',
  'bwrap',
)('a build reads the migrated database, and runs again while the migration is kept', async () => {
  const home = project({
    'warden.config.sh': `WARDEN_ISOLATE=1; DATABASE_URL=postgis://localhost:${await freePort()}/shop
WARDEN_POSTGRES_SETUP='psql -f schema.sql'; WARDEN_POSTGRES_SETUP_INPUTS=(schema.sql)
WARDEN_BUILD='{ cat source; psql -Atc "table jars"; } >built'`,
    '../schema.sql': 'create table jars as select 12',
    '../source': 'one ',
    'plans/a.md': plan(
      'source "$WARDEN_LIB/db.sh"; warden_observe built "$(cat built)"; warden_sql_eq a 12 "table jars"',
      'needs-postgres',
    ),
  });
  await home.warden('run');
  expect(home.observed().built).toBe('one 12');
  const again = await home.write({ '../source': 'two ' }).warden('run');
  expect([again.status, again.output, home.observed().built]).toEqual([
    0,
    expect.stringMatching(/are unchanged/),
    'two 12',
  ]);
});

test.each(['absent-server --port 1', 'cd sub && exec absent-server', 'npm run start'])(
  'doctor names the missing program of `%s`',
  async (command) => {
    const home = project({
      'warden.config.sh': `WARDEN_SERVER_START='${command}'`,
      '../package.json': '{"scripts":{"start":"absent-server"}}',
      '../sub/.keep': '',
      'plans/a.md': plan('warden_pass a', 'needs-server'),
    });
    const { status, stdout } = await home.warden('doctor');
    expect([status, stdout]).toEqual([1, expect.stringContaining('runs absent-server, which is not installed')]);
    expect((await home.warden('run')).status).toBe(1);
  },
);

for (const isolate of ['0', '1'])
  testWith('bwrap')(
    `doctor and run agree on an APP_URL that nothing starts, with WARDEN_ISOLATE=${isolate}`,
    async () => {
      const home = project({
        ...APP,
        '../.env': `APP_URL=http://localhost:${await freePort()}`,
        'warden.config.sh': `ENV_FILES=(.env); WARDEN_ISOLATE=${isolate}; WARDEN_SERVER_START='node server.cjs'; WARDEN_READY_TIMEOUT=5`,
        'plans/a.md': plan('warden_pass a', 'needs-server'),
      });
      expect([(await home.warden('doctor')).status, (await home.warden('run')).status]).toEqual([0, 0]);
    },
  );
