import { chmodSync } from 'node:fs';
import { expect } from 'vitest';
import { database, query } from '../../support/database.ts';
import { plan } from '../../support/files.ts';
import { runPlan } from '../../support/project.ts';
import { testWith, which } from '../../support/tools.ts';
import {
  elsewhere,
  isolated,
  numbered,
  sealed,
  usesPostgres,
  withBox,
  withoutSealing,
  withPostgres,
} from './support.ts';

const MIGRATE = `WARDEN_POSTGRES_SETUP='psql -qX "$DATABASE_URL" -c "create table notes (n int)"'`;

/** Runs warden after mounts that nothing else on the machine sees. */
const afterMounts = (home, mounts) =>
  home.warden('run', {
    through: [
      'unshare',
      process.getuid() === 0 ? '-m' : '-rm',
      'sh',
      '-ec',
      `${mounts}; exec "$@"`,
      'sh',
      ...home.command,
    ],
  });

withPostgres('sandboxes pass over a temporary folder that is nearly full', async () => {
  const small = elsewhere();
  const home = sealed(MIGRATE, numbered(2, usesPostgres("warden_sql_eq a 0 'select count(*) from notes'")), {
    TMPDIR: small,
  });
  const { output } = await afterMounts(home, `mount -t tmpfs -o size=8m small ${small}`);
  expect(home.results(), output).toEqual(['pass a', 'pass a']);
});

withBox("a program runs from a sandbox's /tmp, though the storage runs none", async () => {
  const storage = elsewhere();
  const code = "printf '#!/bin/sh\\n' >/tmp/program; chmod +x /tmp/program; warden_check a /tmp/program";
  const home = sealed('', { 'plans/a.md': plan(code) }, { TMPDIR: storage });
  const { output } = await afterMounts(home, `mount -t tmpfs -o size=2g,noexec shm ${storage}`);
  expect(home.results(), output).toEqual(['pass a']);
});

withBox('HOME may be the whole machine, sealed and unsealed', async () => {
  for (const prepare of [(home) => home, withoutSealing]) {
    const home = prepare(sealed('', { 'plans/a.md': plan('warden_pass a') }, { HOME: '/' }));
    expect((await home.warden('run')).status).toBe(0);
  }
});

withBox('a failure after EXDEV names the sandbox, in a plan and in a set-up', async () => {
  const rename = `node -e "fs.renameSync(\\"cache\\", \\"old\\")"`;
  const home = sealed('', { 'plans/a.md': plan(`warden_check a ${rename}`), '../cache/a.js': '' });
  for (const env of [{}, { WARDEN_SETUP: rename }])
    expect((await home.warden('run', { env })).output).toContain('The sandbox caused the EXDEV error');
});

testWith()('a filter reads the environment in a bash without compgen', async () => {
  const code = `enable -n compgen; source "$WARDEN_LIB/api.sh"; export WORD=tea; warden_json_eq a tea env.WORD '{}'`;
  expect((await runPlan(code)).results()).toEqual(['pass a']);
});

testWith('unshare')(
  'the helpers find their tools where the standard path has none, and the plan has left PATH',
  async () => {
    const store = elsewhere();
    const code = `source "$WARDEN_LIB/api.sh"; PATH=/nowhere; long=$(printf '%0200000d' 0); warden_eq a "$long" "$(warden_json . "\\"$long\\"")"`;
    const home = sealed('WARDEN_ISOLATE=0', { 'plans/a.md': plan(code) });
    home.env.PATH = `${store}:${home.env.PATH}`;
    const { output } = await afterMounts(home, `cp ${which('cat')} ${store}; mount --bind /dev/null ${which('cat')}`);
    expect(home.results(), output.slice(0, 2000)).toEqual(['pass a']);
  },
);

testWith('bwrap', 'redis-server')('Redis starts under a locale that the machine lacks', async () => {
  const home = sealed('', {
    'plans/a.md': plan('warden_eq a PONG "$(redis-cli -u "$REDIS_URL" ping)"', 'needs-redis'),
    // From 7.2 on, Redis exits unless it can load the locale of its environment.
    '../../bin/redis-server': `#!/bin/sh\n[ "\${LC_ALL:-$LANG}" = C ] && exec ${which('redis-server')} "$@"`,
  });
  chmodSync(`${home.scratch}/bin/redis-server`, 0o755);
  await home.warden('run', { env: { LANG: 'fo_FO.UTF-8', PATH: `${home.scratch}/bin:${home.env.PATH}` } });
  expect(home.results()).toEqual(['pass a']);
});

withPostgres("a sandbox has the settings of the user's server, unless the config names others", async () => {
  const { url } = await database();
  // The test server is shared, so these stand for its own settings, on warden's connection only.
  const options = '-c TimeZone=Asia/Tokyo -c DateStyle=German -c default_text_search_config=pg_catalog.french';
  const show = `shown=$(PGOPTIONS='' psql -XAt "$DATABASE_URL" -c 'show TimeZone' -c 'show DateStyle' -c 'show default_text_search_config')
warden_eq a 'Asia/Tokyo German, DMY pg_catalog.dutch' "$(xargs <<<"$shown")"`;
  const config = `${MIGRATE}; WARDEN_POSTGRES_SETTINGS=(default_text_search_config=pg_catalog.dutch)`;
  const home = sealed(config, { 'plans/a.md': usesPostgres(show) }, { DATABASE_URL: url, PGOPTIONS: options });
  const { output } = await home.warden('run');
  expect(home.results(), output).toEqual(['pass a']);
});

withPostgres('a sandbox has the extensions that the role could not create, and no other', async () => {
  const config = `WARDEN_POSTGRES_SETUP='psql -qX -v ON_ERROR_STOP=1 "$DATABASE_URL" -c "create extension if not exists dblink" -c "create extension citext"'`;
  const code = `warden_sql_eq a tools "select extnamespace::regnamespace from pg_extension where extname = 'dblink'"`;
  const home = await isolated({ 'plans/a.md': usesPostgres(code) }, { config });
  await query(
    home.url.replace(home.name, 'postgres'),
    'create schema tools; create extension dblink schema tools; create extension citext',
  );
  const { output } = await home.warden('run');
  expect(home.results(), output).toEqual(['pass a']);
});
