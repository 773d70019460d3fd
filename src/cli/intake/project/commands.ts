// Finds the commands that build, migrate and start a project. None is run.
import * as z from 'zod/mini';
import { shellQuote } from '../../../base/text.ts';
import type { ProjectFiles } from './files.ts';

export interface Command {
  text: string;
  /** The file that the command was found in. */
  from: string;
  /** The script's own text, if the command runs a script of package.json. */
  inner?: string;
}

export interface Commands {
  server?: Command;
  build?: Command;
  migrate?: Command;
  workers: Map<string, Command>;
}

const PACKAGE = z.object({
  scripts: z.optional(z.record(z.string(), z.unknown())),
  packageManager: z.optional(z.string()),
});
const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };
/** In each of these lists, an earlier pattern wins. */
const SERVER_SCRIPTS = [/^start$/, /^(start:)?(server|serve|web|api)$/, /^(start:)?dev$/];
const MIGRATE_SCRIPTS = [
  /^(\w+[:_-])?(migrat(e|ions?)|prisma|db)[:_-](deploy|latest|up|run|apply)$/,
  /^(\w+[:_-])?migrat(e|ions?)([:_-](db|dev))?$/,
  /^db[:_-](push|setup)$/,
];
const WORKER_SCRIPT = /^(start[:_-])?(\w+[:_-])?(workers?|queue|jobs)([:_-]\w+)?$/;
const NO_WORKER = /\b(test|build|lint|check|stop|clear|flush|watch|deploy|types?)\b/;
const USES_BUILD = /\b(dist|build|out|lib|\.output)\/|\b(next|nuxt|remix-serve|vite) (start|preview)|\b(dist|build)$/;

/** A Procfile says how the project really runs, so it wins. Django's package.json is for its assets. */
export function findCommands(files: ProjectFiles): Commands {
  const inProcfile = fromProcfile(files);
  const inDjango = fromDjango(files);
  const inPackage = fromPackage(files);
  const others = inDjango ?? inPackage;
  const server = inProcfile.server ?? others.server;
  const needsBuild =
    USES_BUILD.test(`${server?.inner ?? server?.text}`) || /\bstart$/.test(inProcfile.server?.text ?? '');
  return {
    server,
    build: needsBuild ? inPackage.build : undefined,
    migrate: others.migrate ?? inProcfile.migrate,
    workers: inProcfile.workers.size > 0 ? inProcfile.workers : others.workers,
  };
}

function fromProcfile(files: ProjectFiles): Commands {
  const from = ['Procfile', 'Procfile.dev'].find((name) => files.has(name)) ?? 'Procfile';
  const workers = new Map(
    Array.from(
      files.text(from).matchAll(/^[ \t]*([A-Za-z][\w-]*)[ \t]*:[ \t]*(\S.*?)[ \t]*$/gm),
      ([, name = '', text = '']) => [name.toLowerCase(), { text, from }],
    ),
  );
  const take = (...names: string[]): Command | undefined => {
    const found = names.flatMap((name) => workers.get(name) ?? []);
    for (const name of names) workers.delete(name);
    return found[0];
  };
  // The Procfile's stores are dropped, since a sandbox has its own.
  take('postgres', 'db', 'redis');
  return { server: take('web', 'server', 'app'), migrate: take('migrate', 'release'), workers };
}

function fromDjango(files: ProjectFiles): Commands | undefined {
  if (!files.has('manage.py')) return undefined;
  const runner = files.has('uv.lock') ? 'uv run ' : files.has('poetry.lock') ? 'poetry run ' : '';
  const manage = (words: string): Command => ({ text: `${runner}python3 manage.py ${words}`, from: 'manage.py' });
  const requirements = ['requirements.txt', 'pyproject.toml'].map((name) => files.text(name)).join('\n');
  const project = settingsModuleOf(files)?.split('.')[0];
  const worker = /\bdjango[-_]rq\b/i.test(requirements)
    ? manage('rqworker')
    : files.has(`${project}/celery.py`) && {
        text: `${runner}celery -A ${project} worker`,
        from: `${project}/celery.py`,
      };
  return {
    server: manage('runserver --noreload "127.0.0.1:$PORT"'),
    migrate: manage('migrate --noinput'),
    workers: new Map(worker ? [['worker', worker]] : []),
  };
}

/** Returns the name of Django's settings module, such as `shop.settings`. */
export function settingsModuleOf(files: ProjectFiles): string | undefined {
  return /DJANGO_SETTINGS_MODULE['"],\s*['"]([\w.]+)/.exec(files.text('manage.py'))?.[1];
}

function fromPackage(files: ProjectFiles): Commands {
  const from = 'package.json';
  const parsed = files.parsed(from, (text) => PACKAGE.parse(JSON.parse(text)));
  const { scripts = {}, packageManager = '' } = parsed ?? {};
  const locked = Object.entries(LOCK_FILES).find(([file]) => files.has(file))?.[1];
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? locked ?? 'npm';
  const script = (name: string): Command => ({
    text: `${manager} run ${shellQuote(name)}`,
    from,
    inner: String(scripts[name]),
  });
  const names = Object.keys(scripts);
  const first = (...patterns: RegExp[]): Command | undefined =>
    patterns.flatMap((pattern) => names.filter((name) => pattern.test(name))).map(script)[0];
  const ifThere = (file: string, text: string): Command | undefined =>
    parsed && files.has(file) ? { text, from: file } : undefined;
  const workers = new Map<string, Command>();
  // Of `worker` and `worker:dev`, the shorter name is taken.
  for (const name of names.toSorted((a, b) => a.length - b.length)) {
    const service = name
      .toLowerCase()
      .replace(/^(start|dev)[:_-]|[:_-](start|dev|prod)$/g, '')
      .replaceAll(':', '-');
    if (WORKER_SCRIPT.test(name) && !NO_WORKER.test(name) && /^[a-z]/.test(service) && !workers.has(service))
      workers.set(service, script(name));
  }
  return {
    server: first(...SERVER_SCRIPTS) ?? ifThere('server.js', 'node server.js'),
    build: first(/^build$/),
    migrate: first(...MIGRATE_SCRIPTS) ?? ifThere('prisma/schema.prisma', 'npx --no prisma migrate deploy'),
    workers,
  };
}
