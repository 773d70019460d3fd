import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withBox } from '../machine/sandbox/support.ts';
import { project, ROOT, runPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const scripts = (given) => ({ '../package.json': JSON.stringify({ scripts: given }) });
const MANAGE = { '../manage.py': 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")' };

/** Reads the project again, and returns the config's value of each setting. */
async function settingsOf(home, ...names) {
  rmSync(home.path('warden.config.sh'), { force: true });
  await home.warden('init');
  return names.map((name) => new RegExp(`^${name}=(.*)`, 'm').exec(home.read('warden.config.sh'))?.[1]);
}

withBox('init prints what the manual shows', async () => {
  const [, shown] = /\$ warden init\n([^`]*)/.exec(readFileSync(join(ROOT, 'docs/migrating.md'), 'utf8'));
  const home = project({
    ...scripts({ start: 'x', 'db:migrate': 'x', worker: 'x' }),
    '../.env': 'DATABASE_URL=postgres://ada:open-sesame@localhost:5432/shop\nPORT=3000',
  });
  expect((await home.warden('init')).stdout).toContain(shown);
});

test("init takes the project's own dotenv files, or else those that an example stands in for", async () => {
  const home = project();
  for (const [added, taken] of [
    ['.env.example', '.env .env.local'],
    [
      '.env.development.local .env.local .env.development .env',
      '.env .env.development .env.local .env.development.local',
    ],
  ]) {
    for (const name of added.split(' ')) home.write({ [`../${name}`]: 'A=1' });
    expect(await settingsOf(home, 'ENV_FILES')).toEqual([`(${taken})`]);
  }
});

test('a Procfile wins but for its migration, and manage.py wins over package.json', async () => {
  const home = project({ ...scripts({ start: 'x', migrate: 'x' }), ...MANAGE });
  const commands = () => settingsOf(home, 'WARDEN_SERVER_START', 'WARDEN_POSTGRES_SETUP');
  const migrate = "'python3 manage.py migrate --noinput'";
  expect(await commands()).toEqual([expect.stringContaining('manage.py runserver'), migrate]);
  home.write({ '../Procfile': 'web: gunicorn shop\nrelease: ./release now' });
  expect(await commands()).toEqual(["'gunicorn shop'", migrate]);
  rmSync(home.path('../manage.py'));
  expect(await commands()).toEqual(["'gunicorn shop'", "'npm run migrate'"]);
});

for (const isIgnored of [true, false])
  testWith('git')(
    `an address from Django settings that git ${isIgnored ? 'ignores stays out of git' : 'has goes into git'}`,
    async () => {
      const home = project({
        ...MANAGE,
        '../shop/settings.py':
          'DATABASES = {"default": {"ENGINE": "postgresql", "NAME": "shop", "PASSWORD": "open-sesame"}}',
        '../.gitignore': isIgnored ? 'settings.py' : '',
      });
      const { stdout } = await home.shell(
        'git init -q; warden init >/dev/null; git add .; git grep -l open-sesame .warden',
      );
      expect([home.read('env/addresses'), stdout]).toEqual([
        expect.stringContaining(':open-sesame@'),
        isIgnored ? '' : '.warden/env/addresses\n',
      ]);
    },
  );

testWith('git')('of the home, only logs/ stays out of git, and --skill takes a folder', async () => {
  const home = project();
  const { stdout } = await home.shell(
    'git init -q; { warden init --skill own; warden run; } >/dev/null; git add .; git status -s --ignored',
  );
  expect(stdout.match(/^!!.*|own\/.*/gm)).toEqual(['own/warden/SKILL.md', '!! .warden/logs/']);
});

test("records reach runs/ when the run ends, and a plan cannot capture a helper's result", async () => {
  // A plan that names runs/ would have the records moved there before it.
  const { results } = await runPlan(
    'warden_eq b "" "$(warden_pass a)"; warden_eq c "" "$(find . -path "*/r?ns/*" -type f)"',
  );
  expect(results()).toEqual(['pass a', 'pass b', 'pass c']);
});
