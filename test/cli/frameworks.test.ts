import { expect, test } from 'vitest';
import { FRAMEWORKS } from '../../src/cli/intake/frameworks/table.ts';
import { project } from '../support/project.ts';

const pack = (scripts, ...names) =>
  JSON.stringify({ scripts, dependencies: Object.fromEntries(names.map((name) => [name, '1'])) });
const VITE = pack({ dev: 'vite', build: 'vite build' }, 'vite');
const GO_SERVER = 'package main\nfunc main() { http.ListenAndServe(address, nil) }';

/** Returns what `warden init` prints for these files, and the settings that it writes. */
async function initialised(files) {
  const home = project(Object.fromEntries(Object.entries(files).map(([name, text]) => [`../${name}`, text])));
  const { stdout, status } = await home.warden('init');
  expect(status).toBe(0);
  const addresses = home.exists('env/addresses') ? home.read('env/addresses') : '';
  return { said: stdout, config: home.read('warden.config.sh').replace(/^#.*\n/gm, '') + addresses };
}

/** Each row has a small project, and what the output of `init` must show. */
const PROJECTS = {
  Django: [
    {
      'manage.py': 'import django',
      'settings.py': 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}',
    },
    /database +SQLite/,
    /set-up +python3 manage\.py migrate/,
    /each sandbox starts with a copy of its rows/,
  ],
  FastAPI: [
    { 'requirements.txt': 'fastapi', 'shop/main.py': 'app = FastAPI()', 'alembic.ini': '' },
    /server +uvicorn shop\.main:app/,
    /alembic upgrade head/,
  ],
  Flask: [{ 'requirements.txt': 'Flask==3', 'app.py': '' }, /server +flask run/],
  Rails: [
    {
      'bin/rails': '',
      Gemfile: "gem 'sidekiq'",
      'config/database.yml': 'development:\n  adapter: postgresql\n  database: <%= ENV.fetch("DB") { "shop" } %>',
    },
    /PostgreSQL +postgres:\/\/localhost:5432\/shop/,
    /migration +bin\/rails db:prepare/,
    /service worker +bundle exec sidekiq/,
  ],
  Laravel: [
    {
      artisan: '',
      'package.json': VITE,
      '.env': 'DB_CONNECTION=pgsql\nDB_HOST=127.0.0.1\nDB_DATABASE=shop\nDB_USERNAME=ada\nDB_PASSWORD=null',
    },
    /server +php artisan serve/,
    /build +npm run build/,
    /PostgreSQL +postgres:\/\/127\.0\.0\.1:5432\/shop/,
  ],
  Phoenix: [
    {
      'mix.exs': '{:phoenix, "1"}, {:ecto_sql, "3"}',
      'config/dev.exs': 'config :shop, Shop.Repo,\n  url: "ecto://ada@localhost/shop"\n',
    },
    /PostgreSQL +ecto:\/\/localhost\/shop/,
    /server +mix phx\.server/,
  ],
  'Spring Boot': [
    {
      'pom.xml': 'spring-boot',
      'src/main/resources/application.yml':
        'server:\n  port: 9090\nspring:\n  datasource:\n    url: jdbc:postgresql://localhost:5433/shop',
    },
    /PostgreSQL +postgres:\/\/localhost:5433\/shop/,
    /address +http:\/\/localhost:9090/,
  ],
  Go: [{ 'go.mod': 'module shop', 'cmd/server/main.go': GO_SERVER }, /build +go build .* \.\/cmd\/server/],
  'Next.js': [
    { 'package.json': pack({ start: 'next start', build: 'next build', 'db:migrate': 'x' }, 'next') },
    /migration +npm run db:migrate.*\n +build +npm run build/,
  ],
  NestJS: [
    { 'package.json': pack({ start: 'nest start', 'start:prod': 'node dist/main', build: 'x' }, '@nestjs/core') },
    /server +npm run start:prod/,
  ],
  'A front end': [{ 'package.json': VITE }, /address +http:\/\/localhost:5173/],
  Node: [{ 'package.json': pack({ start: 'node server.js' }) }, /server +npm run start/],
  'Symfony or another PHP framework': [{ 'composer.json': 'symfony/framework-bundle' }],
  'Sinatra or another Rack framework': [{ 'config.ru': '' }],
  'A Rust server': [{ 'Cargo.toml': 'axum = "1"' }],
  'ASP.NET': [{ 'Shop.csproj': 'Microsoft.NET.Sdk.Web' }],
  'A Java server': [{ 'pom.xml': 'quarkus' }],
};

test.each(FRAMEWORKS)('init starts $name, or names it and writes no server', async ({ name, start }) => {
  const [files, ...patterns] = PROJECTS[name];
  const { said, config } = await initialised(files);
  expect(said).toContain(start ? name : `${name} was seen`);
  for (const pattern of patterns) expect(said).toMatch(pattern);
  expect(config.includes('WARDEN_SERVER_START=')).toBe(start !== undefined);
});

test("init follows workspaces to the server, and reads that package's dotenv file", async () => {
  const { said, config } = await initialised({
    'package.json': JSON.stringify({ workspaces: ['parts/*'] }),
    'parts/money/package.json': pack({ test: 'x' }),
    'parts/site/package.json': VITE,
    'parts/shop/package.json': pack({ start: 'node app.js' }),
    'parts/shop/.env': 'PORT=4100\nDATABASE_URL=postgis://localhost/shop',
  });
  expect(config).toContain("WARDEN_SERVER_START='cd parts/shop && npm run start'");
  expect(said).toMatch(/parts\/shop\/\.env[\s\S]*PostgreSQL[\s\S]*4100[\s\S]*front end in parts\/site is not started/);
});

test.each([
  {
    'manage.py': 'import django',
    'settings.py': 'EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"',
  },
  { artisan: '', '.env': 'MAIL_MAILER=log' },
  { 'bin/rails': '', 'config/environments/development.rb': 'config.action_mailer.delivery_method = :letter_opener' },
  { 'mix.exs': '{:phoenix, "1"}', 'config/config.exs': 'config :shop, Shop.Mailer, adapter: Swoosh.Adapters.Local' },
])('init names a setting that keeps mail from any server, in project %#', async (files) => {
  expect((await initialised(files)).said).toMatch(/The app sends no mail to a server \(\w.*WARDEN_FAKES/);
});

test('init names the mail and the services that only the dependencies show', async () => {
  const { said } = await initialised({ 'requirements.txt': 'Flask==3\nFlask-Mail==1\nelasticsearch==8', 'app.py': '' });
  expect(said).toMatch(/library for mail.*WARDEN_FAKES[\s\S]*Elasticsearch \(requirements\.txt\) is not set up/);
});

test('init writes no server where two programs could be the server', async () => {
  const server = pack({ start: 'node app.js' });
  const { said, config } = await initialised({ 'apps/till/package.json': server, 'apps/shop/package.json': server });
  expect(said).toMatch(/Several programs could be the server[\s\S]*apps\/shop[\s\S]*apps\/till/);
  expect(config).not.toContain('WARDEN_SERVER_START');
});

test('a compose file gives the stores and a fake for mail, and its other services are named', async () => {
  const { said } = await initialised({
    'package.json': pack({ start: 'x', migrate: 'x' }, 'pg'),
    'compose.yaml': `services:
  db: {image: "postgres:16", ports: ["5544:5432"], environment: {POSTGRES_USER: ada, POSTGRES_DB: shop}}
  cache: {image: redis, ports: ["6390:6379"]}
  mail: {image: axllent/mailpit, ports: ["2025:1025"]}
  files: {image: minio/minio, ports: ["9000:9000"]}`,
  });
  for (const part of ['localhost:5544/shop', 'redis://localhost:6390', 'smtp://localhost:2025'])
    expect(said).toContain(part);
  expect(said).toMatch(/MinIO.* is not set up.*WARDEN_REACH\+=\(localhost:9000\)/);
});

test.each([
  ['', "('smtp://localhost:1025?auth=off')"],
  ['ada', '(smtp://localhost:1025)'],
])("the fake for Nodemailer offers a sign-in only to a user, here '%s'", async (user, fakes) => {
  const { config } = await initialised({
    'package.json': pack({ start: 'x' }, 'nodemailer'),
    '.env': `MAIL_HOST=localhost\nMAIL_PORT=1025\nMAIL_USER=${user}`,
  });
  expect(config).toContain(`WARDEN_FAKES=${fakes}`);
});

test.each([
  [
    "a database's port in the source",
    { 'package.json': pack({ start: 'node a.js' }), 'a.js': 'process.env.DB_PORT || 5432; process.env.PORT || 4100' },
    /address +http:\/\/localhost:4100/,
  ],
  [
    "a container's port",
    { 'package.json': pack({ dev: 'docker run -p 5544:5432 x; node a.js' }) },
    /No port was found/,
  ],
  ['a script that only compiles', { 'package.json': pack({ dev: 'tsc --watch' }) }, /No command that starts a server/],
  [
    'a front end in the same package',
    { 'package.json': pack({ dev: 'vite', 'dev:server': 'tsx server.ts' }, 'express', 'vite') },
    /server +npm run dev:server[\s\S]*WARDEN_APP_START='npm run dev'/,
  ],
  ['a mounted app', { 'requirements.txt': 'fastapi', 'main.py': 'admin = FastAPI()\napp = FastAPI()' }, /main:app/],
  [
    'a database for tests',
    { 'compose.yaml': 'services:\n  db-test: {image: postgres, ports: ["5599:5432"]}\n  db: {image: postgres}' },
    /localhost:5432\/postgres/,
  ],
])('init is not misled by %s', async (_, files, shown) => {
  expect((await initialised(files)).said).toMatch(shown);
});

test('MySQL is named with its setting, and its migration is not run against PostgreSQL', async () => {
  const { said, config } = await initialised({
    'package.json': pack({ start: 'x', migrate: 'x' }),
    '.env': 'DATABASE_URL=mysql://localhost/shop',
  });
  expect(said).toMatch(/MySQL.* is not set up.*WARDEN_REACH/);
  expect(config).not.toContain('WARDEN_POSTGRES_SETUP');
});
