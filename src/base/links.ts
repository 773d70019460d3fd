import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entryAt } from './entries.ts';

/** Linux also gives up on a path after this many links. */
const MOST_LINKS = 40;

export interface Route {
  /** The path with every link resolved. Nothing need exist there. */
  real: string;
  /** The links that were followed, in order. */
  links: { path: string; target: string }[];
}

/** Follows an absolute path as a process does whose root folder is `root`. */
export function routeOf(path: string, root: string = ''): Route {
  const route: Route = { real: '/', links: [] };
  const names = path.split('/');
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const next = name === '..' ? dirname(route.real) : join(route.real, name);
    const target = next !== route.real && route.links.length < MOST_LINKS ? targetOf(root + next) : undefined;
    if (target === undefined) route.real = next;
    else {
      route.links.push({ path: next, target });
      if (target.startsWith('/')) route.real = '/';
      names.unshift(...target.split('/'));
    }
  }
  return route;
}

export function realPath(path: string): string {
  return routeOf(path).real;
}

function targetOf(path: string): string | undefined {
  try {
    // Most paths are no links, and an exception for each of them would be slow.
    return entryAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    // The path is out of this user's reach, or has just gone.
    return undefined;
  }
}
