import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Linux gives up after as many. */
const MOST_LINKS = 40;

export interface Route {
  /** Where the path ends, with no link in it. It need not exist. */
  real: string;
  /** The links on the way there. */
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
    return readlinkSync(path);
  } catch {
    // It is no link.
    return undefined;
  }
}
