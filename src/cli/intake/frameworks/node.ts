// Reads the commands of a Node package from its package.json.

import * as z from 'zod/mini';
import { shellQuote } from '../../../base/text.ts';
import { type Database, enginesIn } from './database.ts';
import type { Folder } from './folder.ts';

const NAMES = z.catch(z.record(z.string(), z.catch(z.string(), '')), {});
const PACKAGE = z.object({
  name: z.catch(z.string(), ''),
  scripts: NAMES,
  dependencies: NAMES,
  devDependencies: NAMES,
  packageManager: z.catch(z.string(), ''),
  workspaces: z.catch(z.union([z.array(z.string()), z.object({ packages: z.array(z.string()) })]), []),
});
type Package = z.infer<typeof PACKAGE>;

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };
/** In each of these lists, an earlier pattern wins. */
const SERVER_SCRIPTS = [
  /^start$/,
  /^(start:)?(server|serve|web|api)$/,
  /^dev:(server|api|backend)$|^(server|api|backend):dev$/,
  /^(start:)?dev$/,
];
const ONLY_COMPILES = /^(tsc|tsup|rollup|babel|unbuild)\b(?!.*(&|onSuccess))/;
const MIGRATE_SCRIPTS = [
  /^(\w+[:_-])?(migrat(e|ions?)|prisma|db)[:_-](migrate[:_-])?(deploy|latest|up|run|apply)$/,
  /^(\w+[:_-])?migrat(e|ions?)([:_-](db|dev))?$/,
  /^db[:_-](push|setup)$/,
];
/** A script of any name migrates if it is just one of these commands. */
const MIGRATES = /^[^&;|]*\b(prisma migrate deploy|drizzle-kit (migrate|push)|knex migrate:latest|db:migrate)$/;
const WORKER_SCRIPT = /^(start[:_-])?(\w+[:_-])?(workers?|queue|jobs)([:_-]\w+)?$/;
const NO_WORKER = /\b(test|build|lint|check|stop|clear|flush|watch|deploy|types?)\b/;
const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)? +(?:-s |--silent )?([\w:.-]+)/g;
const BUILT_FILES = /(?<![\w-])(dist|build|out|\.output|\.next)(\/|\s*$)|\blib\/\S+\.c?js\b/;
const SERVES_BUILD = /\b(next|nuxt|nuxi|vite|astro|blitz) (start|preview)\b|\b(remix|react-router)-serve\b/;
const BUILDS_PAGES = /\b(next|nuxt|nuxi|remix|react-router|vite|astro)(:| vite:| )build\b|\bwebpack\b/;
const SERVER_LIBRARIES =
  /^(express|fastify|koa|hono|elysia|restify|next|nuxt|@hapi\/hapi|@(nestjs|adonisjs|strapi|feathersjs)\/\w+|@apollo\/server|@sveltejs\/kit|@(remix-run|react-router)\/(node|serve)|@tanstack\/\w+-start)$/;
const FRONT_END_TOOLS =
  /(?<![\w/-])(vite|webpack(-dev-server)?|react-scripts|ng|parcel|vue-cli-service|astro|gatsby|craco|rsbuild|mix|http-server|gulp|grunt)(?![\w/.-])/;
const NO_WEB_APP = /^(expo|react-native|electron|@docusaurus\/core|vitepress|react-email|wxt|plasmo)$/;

export function packageIn(folder: Folder): Package {
  return folder.parsed('package.json', (text) => PACKAGE.parse(JSON.parse(text))) ?? PACKAGE.parse({});
}

export function dependsOn(folder: Folder, pattern: RegExp): boolean {
  const { dependencies, devDependencies } = packageIn(folder);
  return Object.keys({ ...dependencies, ...devDependencies }).some((name) => pattern.test(name));
}

export function managerOf(folder: Folder): string {
  const managers = [folder, folder.root].map(
    (one) =>
      /^(npm|pnpm|yarn|bun)@/.exec(packageIn(one).packageManager)?.[1] ??
      Object.entries(LOCK_FILES).find(([file]) => one.has(file))?.[1],
  );
  return managers.find(Boolean) ?? 'npm';
}

/** Returns the command for the first script whose name fits one of the patterns. */
export function script(folder: Folder, ...patterns: RegExp[]): string | undefined {
  const names = Object.keys(packageIn(folder).scripts);
  const [name] = patterns.flatMap((pattern) => names.filter((one) => pattern.test(one)));
  return name && commandFor(folder, name);
}

/** Returns a command followed by the text of each script that it runs, directly or through other scripts. */
export function withItsScripts(folder: Folder, command: string): string {
  const { scripts } = packageIn(folder);
  const texts = new Set([command]);
  for (const text of texts)
    for (const [, name = ''] of text.matchAll(RUNS_SCRIPT))
      if (Object.hasOwn(scripts, name)) texts.add(scripts[name] as string);
  return [...texts].join('\n');
}

/** Finds the file that a command gives to Node. */
export function entryOf(folder: Folder, command: string): string | undefined {
  return /[\w./-]+\.[cm]?[jt]s\b/.exec(withItsScripts(folder, command))?.[0];
}

export function startOfPackage(folder: Folder): string | undefined {
  const start = script(folder, ...SERVER_SCRIPTS);
  const [, text = ''] = withItsScripts(folder, start ?? '').split('\n');
  if (start && !ONLY_COMPILES.test(text)) return start;
  return folder.has('server.js') ? 'node server.js' : undefined;
}

/** Returns the script that serves the package's front end, if the start of its server does not. */
export function frontEndBeside(folder: Folder, start: string): string | undefined {
  const own = script(folder, /^dev:(client|web|frontend)$|^(client|web|frontend):dev$/, /^dev$/) ?? '';
  const runsTool = (command: string): boolean => FRONT_END_TOOLS.test(withItsScripts(folder, command));
  return runsTool(own) && !runsTool(start) ? own : undefined;
}

export function isFrontEnd(folder: Folder): boolean {
  const start = withItsScripts(folder, startOfPackage(folder) ?? '');
  return FRONT_END_TOOLS.test(start) && !/\b(node|nodemon|tsx) /.test(start) && !dependsOn(folder, SERVER_LIBRARIES);
}

/** In a workspace, most packages are libraries, and their `dev` script only compiles. */
export function isNodeApp(folder: Folder): boolean {
  if (!folder.has('package.json') || dependsOn(folder, NO_WEB_APP)) return false;
  if (folder.isRoot) return true;
  const start = withItsScripts(folder, startOfPackage(folder) ?? '');
  return /\b(node|nodemon|tsx|ts-node|ts-node-dev|bun) (?!run )/.test(start) || hasServerLibrary(folder, start);
}

function hasServerLibrary(folder: Folder, start: string): boolean {
  return start !== '' && !/\b(tsc|tsup|rollup)\b/.test(start) && dependsOn(folder, SERVER_LIBRARIES);
}

/** Whether a command runs files that only a build makes. */
export function usesBuild(folder: Folder, command: string): boolean {
  const text = withItsScripts(folder, command);
  const entry = entryOf(folder, command);
  const imports = folder.text(entry ?? '').match(/(?<=['"])\.[\w./-]+(?=['"])/g) ?? [];
  return SERVES_BUILD.test(text) || [...text.split('\n'), ...imports].some((line) => BUILT_FILES.test(line));
}

export function buildOfPackage(folder: Folder, start: string): string | undefined {
  const entry = entryOf(folder, start);
  const servesPages =
    BUILDS_PAGES.test(packageIn(folder).scripts.build ?? '') && !/\bdev$/.test(start) && !isFrontEnd(folder);
  const needsBuild = usesBuild(folder, start) || (entry && !folder.has(entry)) || servesPages;
  return needsBuild ? script(folder, /^build$/) : undefined;
}

export function migrationOfPackage(folder: Folder): string | undefined {
  const [named] = Object.entries(packageIn(folder).scripts).find(([, text]) => MIGRATES.test(text)) ?? [];
  const found = script(folder, ...MIGRATE_SCRIPTS) ?? (named && commandFor(folder, named));
  if (!folder.has('prisma/schema.prisma')) return found;
  // Prisma's `migrate dev` asks questions, and writes new migrations.
  if (found && !/\bprisma migrate dev\b/.test(withItsScripts(folder, found))) return found;
  return `npx --no prisma ${folder.hasFolder('prisma/migrations') ? 'migrate deploy' : 'db push'}`;
}

export function workersOfPackage(folder: Folder): Record<string, string> {
  const workers: Record<string, string> = {};
  // Of `worker` and `worker:dev`, the shorter name is taken.
  for (const name of Object.keys(packageIn(folder).scripts).sort((a, b) => a.length - b.length)) {
    const service = name
      .toLowerCase()
      .replace(/^(start|dev)[:_-]|[:_-](start|dev|prod)$/g, '')
      .replaceAll(':', '-');
    if (WORKER_SCRIPT.test(name) && !NO_WORKER.test(name) && /^[a-z]/.test(service))
      workers[service] ??= commandFor(folder, name);
  }
  return workers;
}

/** In a workspace, Prisma's schema is often in a package of its own. */
export function prismaDatabase(folder: Folder): Database | undefined {
  const { root } = folder;
  const [from] = root.find(
    folder.pathOf('prisma/schema.prisma'),
    'packages/*/schema.prisma',
    'packages/*/*/schema.prisma',
  );
  const source = /^datasource [^}]*/m.exec(root.text(from ?? ''))?.[0] ?? '';
  const [engine] = enginesIn(/\bprovider\s*=\s*"(\w+)/.exec(source)?.[1] ?? '');
  const variable = /\burl\s*=\s*env\("(\w+)/.exec(source)?.[1] ?? 'DATABASE_URL';
  return from && engine ? { engine, variable, from } : undefined;
}

function commandFor(folder: Folder, name: string): string {
  return `${managerOf(folder)} run ${shellQuote(name)}`;
}
