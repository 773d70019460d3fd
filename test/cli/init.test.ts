import { expect, test } from 'vitest';
import { corpusSql, sections } from '../support/corpus.ts';
import { exampleProject } from '../support/example.ts';
import { plan } from '../support/files.ts';
import { freePort } from '../support/processes.ts';
import { project, shippedPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const sealed = testWith('postgres', 'psql', 'bwrap');
const PASSWORD = 'open-sesame-42';
const APP = {
  '../server.cjs': `require('http').createServer((_, reply) => reply.end(JSON.stringify(process.env.SHOP))).listen(process.env.PORT)`,
  '../migrate.cjs': `require('child_process').execFileSync('psql', [process.env.DATABASE_URL, '-c', 'create table notes ()'])`,
};
const scripts = (given, more) => ({ '../package.json': JSON.stringify({ scripts: given, ...more }) });
const MANAGE = `import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
if sys.argv[1] == "runserver": os.environ["PORT"] = sys.argv[-1].split(":")[1]
os.execvp("node", ["node", "server.cjs" if sys.argv[1] == "runserver" else "migrate.cjs"])`;

for (const [kind, files, dotenv] of [
  [
    'npm',
    scripts({ start: 'node server.cjs', 'db:migrate': 'node migrate.cjs' }),
    `DATABASE_URL=postgres://ada:${PASSWORD}@localhost:DB/shop`,
  ],
  [
    'a Procfile',
    { '../Procfile': '\ufeffweb: node server.cjs\r\n\r\nrelease: node migrate.cjs\r\nmailer: exec sleep 999\r\n' },
    `DB_NAME=shop\r\nDB_USER=ada\r\nDB_PASSWORD=@/%41${PASSWORD}\r\nDB_PORT=DB`,
  ],
  [
    'Django',
    {
      '../manage.py': MANAGE,
      '../shop/settings.py': `DATABASES = {"default": {"ENGINE": "sqlite3"}}\nDATABASES = {\n  "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.getenv("STORE", "shop"),
    'USER': 'ada', "PASSWORD": os.environ["STORE_PASS"], "PORT": env("STORE_PORT", default=5432)}\n}\nNAME = 1`,
    },
    `STORE_PASS=${PASSWORD}\nSTORE_PORT=DB`,
  ],
])
  sealed(`after init, a plan has the server and database of a project with ${kind}`, async () => {
    const port = await freePort();
    const text = `${dotenv.replace(/(?<=[:=])DB\b/, await freePort())}\nPORT=${port}\nSHOP=tea\n`;
    const home = project({ ...APP, ...files, '../.env': text });
    const { stdout } = await home.warden('init');
    expect(stdout).toMatch(/Found, and did not run:[\s\S]*PostgreSQL[\s\S]*server/);
    expect(stdout + home.read('warden.config.sh') + home.contents('env')).not.toContain(PASSWORD);
    const code = `source "$WARDEN_LIB/api.sh"; source "$WARDEN_LIB/db.sh"; warden_http GET http://localhost:${port}
warden_json_eq a tea .; warden_sql_eq b 'ada|shop|0' 'select user, current_database(), count(*) from notes'`;
    await home.write({ 'plans/a.md': plan(code, 'needs-server', ['needs-postgres']) }).warden('run a');
    expect(home.results()).toEqual(['pass a', 'pass b']);
  });

test.each([
  [scripts({ start: 'next start', build: 'x' }, { packageManager: 'pnpm@9' }), /^WARDEN_BUILD='pnpm run build'$/m],
  [
    { ...scripts({ dev: 'vite --port 4100' }), '../yarn.lock': '' },
    /localhost:4100}\nWARDEN_SERVER_START='yarn run dev'/,
  ],
  [
    scripts({ 'worker:dev': 'x', worker: 'x', 'test:worker': 'x', 'start:mail-queue': 'x' }),
    /WARDEN_SERVICES=\(worker mail-queue\)/,
  ],
  [
    scripts({ 'migrate:make': 'x', 'migrate:down': 'x', 'migrate:latest': 'x' }),
    /POSTGRES_SETUP='npm run migrate:latest'/,
  ],
  [
    { ...scripts({ migrate: 'x' }), '../.env.example': 'DATABASE_URL=file:a.db' },
    /WARDEN_ENV_EXAMPLE=\.env\.example[\s\S]*^WARDEN_SETUP=/m,
  ],
  [
    { ...scripts({ start: 'x' }), '../.env': 'SERVER_URL=https://shop.test\nPORT=81' },
    /SERVER_URL:-http:\/\/localhost:81/,
  ],
  [{ '../Procfile': "web: touch 'ran' $(touch ran)" }, /WARDEN_SERVER_START=/],
])('init reads %j', async (files, line) => {
  const home = project(files);
  await home.warden('init');
  expect(home.read('warden.config.sh')).toMatch(line);
  expect([(await home.warden('run --dry-run')).status, home.exists('../ran')]).toEqual([0, false]);
});

test("init finds Celery's broker in the settings, and prints no secret of a command", async () => {
  const home = project({
    '../manage.py': MANAGE,
    '../shop/settings.py': "CELERY_BROKER_URL = 'redis://localhost:9/0'",
    '../Procfile': `worker: ADMIN_TOKEN=${PASSWORD} celery worker`,
  });
  expect((await home.warden('init')).stdout).toMatch(/Redis +redis:\/\/localhost:9\/0[\s\S]*ADMIN_TOKEN=\*\*\* celery/);
});

test('init says what it could not read or find, and seals only where it can', async () => {
  const home = project({ '../package.json': '{', '../.env': 'DATABASE_URL=postgres://db.shop.test/a\noops' });
  const { status, stdout } = await home.warden('init', { env: { PATH: '/nowhere' } });
  expect(status).toBe(0);
  for (const part of [
    '.env:2: ',
    'another machine',
    'starts a server',
    'migrates',
    'No sandboxes',
    'package.json could not',
  ])
    expect(stdout).toContain(part);
  expect(home.read('warden.config.sh')).not.toMatch(/^WARDEN_ISOLATE/m);
});

sealed('the citation plans bind their floor in the home that init makes', async () => {
  const env = {
    WARDEN_SEED_DUMP: 'seed.sql',
    WARDEN_NLI_MODEL: 'lexical',
    WARDEN_CR25_REBIND: '1',
    DATABASE_URL: `postgres://localhost:${await freePort()}/a`,
  };
  const home = project({ '../seed.sql': corpusSql(sections()) }, env);
  await home.warden('init');
  home.write({ ...shippedPlan('16-corpus-evals'), ...shippedPlan('26-cr-25-alce-citation-floor') });
  expect((await home.warden('run --destructive 16-corpus-evals 26-cr-25')).output).toMatch(/ 0 failed, 0 skipped\n/);
  expect(home.state()).toHaveProperty('cr25_alce_recall_floor');
});

testWith(
  'postgres',
  'redis-server',
  'bwrap',
  'jq',
)("the skill's examples work in the example project", async () => {
  const home = await exampleProject();
  await home.warden('init --skill');
  const skill = home.read('../.agents/skills/warden/SKILL.md');
  expect(skill).toMatch(/^---\nname: warden\ndescription: .+\n---\n/);
  const [making, code, running] = Array.from(skill.matchAll(/^```(?:ba)?sh\n([\s\S]*?)^```/gm), (block) => block[1]);
  const { stdout: helpers } = await home.shell(`set -e\n${making}`);
  expect(skill.match(/\bwarden_[a-z_]+/g).filter((name) => !helpers.includes(name))).toEqual([]);
  const path = `plans/${home.list('plans').at(-1)}`;
  home.write({ [path]: home.read(path).replace(/(?<=```bash\n)[\s\S]*(?=```)/, () => code) });
  expect((await home.shell(`set -e\n${running}`)).stdout).toMatch(/\ntrue\n/);
  expect(JSON.parse(home.read('../report.json')).passed).toBe(4);

  await home.write({ '../own/warden/SKILL.md': 'mine' }).warden('init --skill own');
  expect(home.read('../own/warden/SKILL.md')).toBe('mine');
});
