// Every framework that `warden init` knows. The first row that marks a folder is that folder's framework.

import { enginesIn } from './database.ts';
import { djangoDatabase, djangoMailDiversion, djangoRedis, manage, workersOfDjango } from './django.ts';
import type { Folder } from './folder.ts';
import type { Framework } from './framework.ts';
import { buildOfGo, goFromProcfile, portOfGo, servesHttp, startOfGo } from './go.ts';
import * as node from './node.ts';
import { phoenixDatabase, portOfPhoenix } from './phoenix.ts';
import { flask, migrationOfFastApi, PYTHON_TOOLS, pythonDatabase, requirementsOf, startOfFastApi } from './python.ts';
import { hasGem, railsDatabase } from './rails.ts';
import { buildOfSpring, portOfSpring, SPRING_MANIFESTS, springDatabase, startOfSpring } from './spring.ts';

const NODE = {
  isNode: true,
  start: node.startOfPackage,
  migrate: node.migrationOfPackage,
  build: node.buildOfPackage,
  workers: node.workersOfPackage,
  database: node.prismaDatabase,
};

/** Makes a reader that names the pattern's first group, if the file has the pattern. */
function settingIn(file: string, pattern: RegExp): (folder: Folder) => string | undefined {
  return (folder) => {
    const setting = pattern.exec(folder.text(file))?.[1];
    return setting && `${setting} in ${folder.pathOf(file)}`;
  };
}

/** Node's rows come last, since beside another framework a package.json only builds the assets. */
export const FRAMEWORKS: Framework[] = [
  {
    name: 'Django',
    marker: ['manage.py', /django/i],
    start: (folder) => manage(folder, 'runserver --noreload "127.0.0.1:$PORT"'),
    migrate: (folder) => manage(folder, 'migrate --noinput'),
    workers: workersOfDjango,
    tools: PYTHON_TOOLS,
    port: '8000',
    database: djangoDatabase,
    redis: djangoRedis,
    mailDiversion: djangoMailDiversion,
  },
  {
    name: 'FastAPI',
    marker: (folder) => /(^|["'])\s*fastapi(?![\w-])/im.test(requirementsOf(folder)),
    start: startOfFastApi,
    migrate: migrationOfFastApi,
    tools: PYTHON_TOOLS,
    port: '8000',
    database: pythonDatabase,
  },
  {
    name: 'Flask',
    marker: (folder) => /(^|["'])\s*flask(?![\w-])/im.test(requirementsOf(folder)),
    start: (folder) => flask(folder, 'run --no-reload --port "$PORT"'),
    migrate: (folder) => (folder.has('migrations/alembic.ini') ? flask(folder, 'db upgrade') : undefined),
    tools: PYTHON_TOOLS,
    port: '5000',
    database: pythonDatabase,
  },
  {
    name: 'Rails',
    marker: ['bin/rails'],
    // Rails would otherwise refuse to start beside the user's own server, whose pid file is in the checkout.
    start: 'bin/rails server --binding 127.0.0.1 --port "$PORT" --pid "/tmp/rails-$PORT.pid"',
    migrate: 'bin/rails db:prepare',
    build: (folder) =>
      hasGem(folder, '(tailwindcss|dartsass|jsbundling|cssbundling)-rails') ? 'bin/rails test:prepare' : undefined,
    workers: (folder) => (hasGem(folder, 'sidekiq') ? { worker: 'bundle exec sidekiq' } : undefined),
    port: '3000',
    database: railsDatabase,
    mailDiversion: settingIn('config/environments/development.rb', /^[^#\n]*\b(delivery_method) *= *:(?!smtp)/m),
  },
  {
    name: 'Laravel',
    marker: ['artisan'],
    // With reloading, the server would not get the variables that warden sets.
    start: 'php artisan serve --no-reload --host=127.0.0.1 --port="$PORT"',
    migrate: 'php artisan migrate --force',
    build: (folder) => node.script(folder, /^build$/, /^prod(uction)?$/),
    workers: (folder, { QUEUE_CONNECTION = 'sync' }) =>
      QUEUE_CONNECTION !== 'sync' && folder.hasFolder('app/Jobs') ? { worker: 'php artisan queue:work' } : undefined,
    port: '8000',
    database: (folder, { DB_CONNECTION }) => {
      const file = 'config/database.php';
      const usual = /'default' *=> *env\('DB_CONNECTION', *'(\w+)/.exec(folder.text(file))?.[1];
      return { engine: enginesIn(DB_CONNECTION ?? usual ?? '')[0], from: DB_CONNECTION ? 'DB_CONNECTION' : file };
    },
    mailDiversion: (_, { MAIL_MAILER = '' }) => (/^(log|array)$/.test(MAIL_MAILER) ? 'MAIL_MAILER' : undefined),
  },
  {
    name: 'Phoenix',
    marker: ['mix.exs', /:phoenix\b/],
    start: 'mix phx.server',
    migrate: (folder) => (/:ecto_sql\b/.test(folder.text('mix.exs')) ? 'mix ecto.migrate' : undefined),
    build: 'mix compile',
    port: portOfPhoenix,
    database: phoenixDatabase,
    mailDiversion: settingIn('config/config.exs', /^[^#\n]*\b(Swoosh\.Adapters\.Local)\b/m),
  },
  {
    name: 'Spring Boot',
    marker: [SPRING_MANIFESTS, /spring-boot|springframework\.boot|spring\.boot/],
    // A parent project has no sources, and one of its modules is the app.
    start: (folder) => (folder.hasFolder('src/main') ? startOfSpring(folder) : undefined),
    build: buildOfSpring,
    port: portOfSpring,
    database: springDatabase,
  },
  {
    name: 'Go',
    marker: servesHttp,
    start: startOfGo,
    build: buildOfGo,
    fromProcfile: goFromProcfile,
    port: portOfGo,
    databaseQuery: '?sslmode=disable',
  },
  { name: 'Symfony or another PHP framework', marker: ['composer.json', /framework-bundle|slim\/slim|cakephp|yii2/] },
  { name: 'Sinatra or another Rack framework', marker: ['config.ru'] },
  { name: 'A Rust server', marker: ['Cargo.toml', /^(axum|actix-web|rocket|warp|poem)\b/m] },
  { name: 'ASP.NET', marker: ['*.{cs,fs}proj', /Sdk\.Web/] },
  { name: 'A Java server', marker: [SPRING_MANIFESTS, /quarkus|micronaut|ktor|dropwizard/] },
  {
    ...NODE,
    name: 'Next.js',
    marker: (folder) => node.isNodeApp(folder) && node.dependsOn(folder, /^next$/),
    port: '3000',
  },
  {
    ...NODE,
    name: 'NestJS',
    marker: (folder) => node.isNodeApp(folder) && node.dependsOn(folder, /^@nestjs\/core$/),
    // `nest start` would compile the app again in each sandbox.
    start: (folder) => node.script(folder, /^start:prod$/) ?? node.startOfPackage(folder),
  },
  {
    ...NODE,
    name: 'A front end',
    marker: node.isFrontEnd,
    isFrontEnd: true,
    port: (folder) => (node.dependsOn(folder, /^vite$/) ? '5173' : undefined),
  },
  { ...NODE, name: 'Node', marker: node.isNodeApp },
];
