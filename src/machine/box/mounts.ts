// What a box sees of the machine's files.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { listDirectory } from '../../base/files.ts';
import { type Route, realPath, routeOf } from '../../base/links.ts';
import type { Environment } from '../../project/home/environment.ts';
import type { Mount } from './bubblewrap.ts';
import { neededPaths, runtimeFolders, temporaryFolders } from './folders.ts';

/** What all boxes of a run have in common. */
export interface SharedFiles {
  mounts: Mount[];
  /** Links in the folders that a box empties, which have to be made again there. */
  links: Route['links'];
}

export interface Exceptions {
  /** The user's folders that get an overlay. `readOnly` has those that cannot get one. */
  layered: readonly string[];
  readOnly: readonly string[];
  /** The paths whose real files a box may change. */
  writable: readonly string[];
  /** More paths that have to stay visible. */
  needed: readonly string[];
}

export function sharedFilesOf(environment: Environment, exceptions: Exceptions): SharedFiles {
  const { home, config, workspace } = environment;
  const real = [workspace.dir, ...exceptions.writable];
  const temporary = temporaryFolders(environment);
  const runtime = runtimeFolders(environment).filter(([path]) => !temporary.includes(path));
  const mounts: Mount[] = [
    ...runtime.map(([path, mode]): Mount => ({ kind: 'empty', path, mode })),
    ...exceptions.readOnly.map((path): Mount => ({ kind: 'read-only', path, source: path })),
    ...real.map(realPath).map((path): Mount => ({ kind: 'writable', path, source: path })),
  ];
  const emptied = [...temporary, ...runtime.map(([path]) => path)];
  const isHidden = (path: string): boolean => {
    const around = innermost([...temporary, ...exceptions.layered, ...mounts.map((mount) => mount.path)], path);
    return around !== undefined && around !== path && emptied.includes(around);
  };
  const outputs = [home.runs, home.logs, ...config.writable].filter(existsSync);
  const routes = [...new Set([...neededPaths(environment), ...outputs, ...exceptions.needed])].map((path) =>
    routeOf(path),
  );
  for (const path of routes.map(({ real }) => real).sort((a, b) => a.length - b.length))
    if (isHidden(path)) mounts.push({ kind: 'read-only', path, source: path });
  return { mounts, links: routes.flatMap(({ links }) => links.filter(({ path }) => isHidden(path))) };
}

/** Sorts the mounts into the order in which they are made. Of two mounts at one path, the later is on top. */
export function arranged(mounts: readonly Mount[]): Mount[] {
  return [...mounts, ...socketCovers(mounts)].sort((a, b) => a.path.length - b.path.length);
}

/** The mount that decides what a box has at this path. Undefined for the read-only root. */
export function mountAt(mounts: readonly Mount[], path: string): Mount | undefined {
  const folder = innermost(
    mounts.map((mount) => mount.path),
    path,
  );
  return mounts.findLast((mount) => mount.path === folder);
}

/** Hides outside sockets, since a socket takes connections even in a read-only folder (not through an overlay). */
function socketCovers(mounts: readonly Mount[]): Mount[] {
  return socketPaths().flatMap((path): Mount[] => {
    const mount = mountAt(mounts, path);
    const showsOutside = mount ? 'source' in mount && mount.source === mount.path : !/^\/(dev|proc)\//.test(path);
    return showsOutside ? [{ kind: 'read-only', path, source: '/dev/null' }] : [];
  });
}

/**
 * The kernel lists a socket's path as it was given, so a relative path is looked for in every process's working folder.
 */
function socketPaths(): string[] {
  const listed = readFileSync('/proc/net/unix', 'utf8').matchAll(/^\w+:(?: +\w+){6} ([^@].*)$/gm);
  const names = [...new Set(Array.from(listed, ([, name = '']) => name))];
  const pids = names.every(isAbsolute) ? [] : listDirectory('/proc').filter((entry) => /^\d/.test(entry));
  const folders = [...new Set(['/', ...pids.map((pid) => realPath(`/proc/${pid}/cwd`))])];
  return [...new Set(names.flatMap((name) => folders.map((folder) => resolve(folder, name))))]
    .filter(isSocket)
    .map(realPath);
}

function isSocket(path: string): boolean {
  try {
    return statSync(path).isSocket();
  } catch {
    // The path is gone, or is in a folder that this user cannot enter.
    return false;
  }
}

function innermost(folders: readonly string[], path: string): string | undefined {
  return folders
    .filter((folder) => path === folder || path.startsWith(`${folder}/`))
    .sort((a, b) => b.length - a.length)[0];
}
