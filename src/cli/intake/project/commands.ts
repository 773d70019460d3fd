// Finds the commands that build, migrate and start a project. None is run.

import type { Variables } from '../../../base/settings.ts';
import { shellQuote } from '../../../base/text.ts';
import type { Folder } from '../frameworks/folder.ts';
import { type App, resolved } from '../frameworks/framework.ts';
import { managerOf, migrationOfPackage, packageIn, usesBuild } from '../frameworks/node.ts';
import { packagesOf } from './apps.ts';
import type { Procfile } from './procfile.ts';

export interface Command {
  text: string;
  /** The folder that the command runs in. */
  folder: Folder;
  /** The file or the framework that gave the command. */
  from: string;
}

export interface Commands {
  server?: Command;
  migrate?: Command;
  build?: Command;
  /** Whether the migration runs files that the build makes. */
  buildsFirst: boolean;
  workers: Record<string, Command>;
}

/** Matches the programs that only a host such as Heroku has. */
const HOSTS_OWN = /heroku|\bstart-(nginx|pgbouncer|stunnel)/;

/** A Procfile says how the project really runs, so it wins. Its `release` comes last, since that often does more than migrate. */
export function findCommands(root: Folder, app: App | undefined, procfile: Procfile, values: Variables): Commands {
  const { folder = root, framework } = app ?? {};
  const from = framework?.isNode ? folder.pathOf('package.json') : (framework?.name ?? '');
  const own = (text: string | undefined): Command | undefined => (text ? { text, folder, from } : undefined);
  const listed = (text: string | undefined): Command | undefined =>
    text && !HOSTS_OWN.test(text) ? { text, folder: root, from: procfile.from } : undefined;

  const web = procfile.server;
  const adapted = web && framework?.fromProcfile && folder.isRoot ? framework.fromProcfile(web, folder) : web;
  const ownStart = own(resolved(framework?.start, folder, values));
  const server = listed(adapted) ?? ownStart;
  const migrate =
    own(resolved(framework?.migrate, folder, values)) ??
    (!framework || framework.isNode ? migrationOfWorkspace(root) : undefined) ??
    listed(procfile.release);

  const buildFor = (command: Command | undefined): string | undefined => {
    const build = framework?.build;
    return command && (build instanceof Function ? build(folder, command.text) : build);
  };
  const buildsFirst = Boolean(framework?.isNode && migrate && usesBuild(migrate.folder, migrate.text));
  // A Procfile in the root may start a workspace's package, whose own script shows what it needs.
  const build = own(buildFor(folder.isRoot ? server : ownStart) ?? (buildsFirst ? buildFor(migrate) : undefined));

  const hasListed = Object.keys(procfile.workers).length > 0;
  const workers = Object.entries(hasListed ? procfile.workers : (resolved(framework?.workers, folder, values) ?? {}));
  return {
    server,
    migrate,
    build: build && framework?.isNode ? withDependencies(build) : build,
    buildsFirst,
    workers: Object.fromEntries(
      workers.flatMap(([name, text]) => {
        const command = hasListed ? listed(text) : own(text);
        return command ? [[name, command]] : [];
      }),
    ),
  };
}

/** Returns the command as it is typed in the project's root. */
export function fromRoot({ text, folder }: Pick<Command, 'text' | 'folder'>): string {
  return folder.isRoot ? text : `cd ${shellQuote(folder.path)} && ${text}`;
}

/** Takes the migration of the one package that has any, or else the root's. */
function migrationOfWorkspace(root: Folder): Command | undefined {
  const migrationIn = (folder: Folder): Command[] => {
    const text = migrationOfPackage(folder);
    return text ? [{ text, folder, from: folder.pathOf('package.json') }] : [];
  };
  const inPackages = packagesOf(root).flatMap(migrationIn);
  return inPackages.length === 1 ? inPackages[0] : migrationIn(root)[0];
}

/** A workspace's package may need the packages that it imports to be built before it. */
function withDependencies(build: Command): Command {
  const { root } = build.folder;
  const { name } = packageIn(build.folder);
  const manager = managerOf(root);
  if (build.folder.isRoot || !name) return build;
  if (root.has('turbo.json'))
    return { ...build, folder: root, text: `npx --no turbo run build --filter=${shellQuote(name)}` };
  if (root.has('pnpm-workspace.yaml'))
    return { ...build, folder: root, text: `${manager} --filter ${shellQuote(`${name}...`)} run build` };
  return packageIn(root).scripts.build ? { folder: root, text: `${manager} run build`, from: 'package.json' } : build;
}
