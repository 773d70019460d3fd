import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { ifPresent, isDirectory } from '../../base/files.ts';

export interface Home {
  dir: string;
  /** `PROJECT_ROOT`, where plans run. */
  root: string;
  plans: string;
  runs: string;
  logs: string;
}

export const HOME_NAME = '.warden';

export function homeAt(dir: string): Home {
  const root = basename(dir) === HOME_NAME ? dirname(dir) : dir;
  return { dir, root, plans: join(dir, 'plans'), runs: join(dir, 'runs'), logs: join(dir, 'logs') };
}

export function findHome(given: string | undefined): Home | undefined {
  if (given !== undefined) {
    const dir = resolve(given);
    if (!isDirectory(dir)) throw new UserError(`--home ${given} is not a folder; make a home there with: warden init`);
    const inner = join(dir, HOME_NAME);
    return homeAt(isDirectory(inner) && !hasTieredPlans(dir) ? inner : dir);
  }
  const here = process.cwd();
  if (!isDirectory(join(here, HOME_NAME)) && hasTieredPlans(here)) return homeAt(here);
  for (let dir = here; ; dir = dirname(dir)) {
    if (isDirectory(join(dir, HOME_NAME))) return homeAt(join(dir, HOME_NAME));
    if (dir === dirname(dir)) return undefined;
  }
}

export function requireHome(home: Home | undefined): Home {
  if (home) return home;
  throw new UserError(
    `no warden home: there is no ${HOME_NAME}/ here or above, and no plans/ with tier front matter here.\n` +
      'Make one with `warden init`, name one with --home DIR, or try `warden demo`.',
  );
}

export function declaresTier(path: string): boolean {
  const stats = ifPresent(() => statSync(path));
  if (!stats?.isFile() || stats.size > 1e7) return false;
  return /^\s*---.*\r?\n(?:(?!---).*\r?\n)*?\s*(tier|requires)\s*:/i.test(readFileSync(path, 'utf8'));
}

/** Many projects have a `plans/` that has nothing to do with warden. */
function hasTieredPlans(dir: string): boolean {
  const plans = join(dir, 'plans');
  const files = ifPresent(() => readdirSync(plans, { recursive: true, encoding: 'utf8' })) ?? [];
  return files.some((file) => /\.(md|markdown)$/i.test(file) && declaresTier(join(plans, file)));
}
