// Finds the apps of a project, in its root, its workspaces and its other folders, and chooses the server among them.

import { basename } from 'node:path';
import type { Folder } from '../frameworks/folder.ts';
import { type App, isMarked, resolved } from '../frameworks/framework.ts';
import { packageIn, script, withItsScripts } from '../frameworks/node.ts';
import { FRAMEWORKS } from '../frameworks/table.ts';

/** A folder of one of these names holds no part of the running product. */
const ASIDE =
  /(^|\/)(_\w+|tests?|e2e|specs?|fixtures|examples?|samples?|demos?|docs?|documentation|storybook|contrib|tools|tooling|scripts|bench\w*|templates?|sdks?)(\/|$)/i;
/** Matches a root script that only runs the scripts of other packages. */
const HANDS_ON =
  /\b(turbo|nx|lerna|concurrently|npm-run-all|run-p|workspaces?)\b| (--filter|--prefix|--cwd|--dir|-[wFrC])[ =]|\bcd \S+ *&&/;
const SERVER_NAME = /^(api|server|backend|back-end)$/i;
const WORKER_NAME = /worker|jobs|queue|cron|^cli$/i;

export interface Apps {
  /** The app that the config describes. It is absent if there is none, or if several could be the server. */
  main?: App;
  others: App[];
}

export function findApps(root: Folder): Apps {
  const [own] = appIn(root);
  const inner = packagesOf(root).flatMap(appIn);
  const main = choose(own, inner);
  const isSeen = (app: App): boolean => app !== main && (app !== own || !onlyHandsOn(app, inner));
  return { main, others: [...(own ? [own] : []), ...inner].filter(isSeen) };
}

/** Lists the root's workspaces, and the other folders in which projects keep an app. */
export function packagesOf(root: Folder): Folder[] {
  const { workspaces } = packageIn(root);
  const declared: unknown[] = [
    ...(Array.isArray(workspaces) ? workspaces : workspaces.packages),
    Object(root.yaml('pnpm-workspace.yaml')).packages,
  ].flat();
  const globs = declared.filter((glob): glob is string => typeof glob === 'string' && !/^!|\.\./.test(glob));
  return root
    .find(...globs, '*', 'apps/*', 'services/*', 'src/*')
    .filter((path) => path !== '.' && !ASIDE.test(path) && root.hasFolder(path))
    .map((path) => root.at(path));
}

export function startOf({ folder, framework }: App): string | undefined {
  return resolved(framework.start, folder, {});
}

function appIn(folder: Folder): App[] {
  const framework = FRAMEWORKS.find((one) => isMarked(folder, one));
  return framework ? [{ folder, framework }] : [];
}

function choose(own: App | undefined, inner: readonly App[]): App | undefined {
  const servers = inner.filter(
    ({ folder, framework }) => !framework.isFrontEnd && !WORKER_NAME.test(basename(folder.path)),
  );
  if (own && !onlyHandsOn(own, inner) && !(own.framework.isFrontEnd && servers.length > 0)) return own;
  const candidates = servers.length > 0 ? servers : inner.filter(({ framework }) => framework.isFrontEnd);
  const namedBy = (name: RegExp): App[] => {
    const text = own ? withItsScripts(own.folder, script(own.folder, name) ?? '') : '';
    return candidates.filter(({ folder }) => isNamedIn(text, folder));
  };
  const narrowed = [
    candidates,
    namedBy(/^start$/),
    namedBy(/^dev$/),
    candidates.filter(({ folder }) => SERVER_NAME.test(basename(folder.path))),
  ];
  return narrowed.find((apps) => apps.length === 1)?.[0];
}

/** Whether the root's app is only the frame around other apps, as a workspace's root or a parent project is. */
function onlyHandsOn(own: App, inner: readonly App[]): boolean {
  const start = startOf(own);
  if (!own.framework.isNode) return !start && inner.some(({ framework }) => framework === own.framework);
  const text = withItsScripts(own.folder, start ?? '');
  if (/\b(turbo|nx|lerna)\b/.test(text)) return true;
  return start ? HANDS_ON.test(text) && inner.some(({ framework }) => !framework.isFrontEnd) : inner.length > 0;
}

function isNamedIn(command: string, folder: Folder): boolean {
  const names = [folder.path, packageIn(folder).name].filter(Boolean).map(RegExp.escape);
  return new RegExp(`(?<![\\w/@-])(\\./)?(${names.join('|')})(?![\\w-])`).test(command);
}
