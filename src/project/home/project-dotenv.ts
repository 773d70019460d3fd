// The project's own dotenv files: those of ENV_FILES, or else .env.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { displayPath, isDirectory } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { ADDRESS_VARIABLES } from '../vocabulary/addresses.ts';
import { type Dotenv, readDotenv, type Setting, valuesOf } from './dotenv.ts';

const ADDRESS = new RegExp(
  `^(${ADDRESS_VARIABLES.join('|')}|WARDEN_\\w+_URL|PG(HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD))$`,
);

export function envFilesOf({ envFiles }: { envFiles?: string[] }, root: string): string[] {
  return envFiles ?? [join(root, '.env')];
}

/** Reads several dotenv files as one. A folder named `.env` is a Python virtual environment, and is passed over. */
export function readEnvFiles(paths: readonly string[]): Dotenv {
  const files = paths
    .filter((path) => existsSync(path) && !isDirectory(path))
    .map((path): Dotenv => {
      try {
        return readDotenv(path);
      } catch (error) {
        return { settings: [], problems: [`cannot read ${displayPath(path)}: ${messageOf(error)}`] };
      }
    });
  return { settings: files.flatMap((one) => one.settings), problems: files.flatMap((one) => one.problems) };
}

/** Puts the run's addresses in the place of the file's, also where another value repeats one, as `DIRECT_URL` does. */
export function withRunAddresses(settings: readonly Setting[], run: Variables): Setting[] {
  const own = valuesOf(settings, run);
  const isTaken = (name: string): boolean => ADDRESS.test(name) && Boolean(run[name]);
  const withoutQuery = (url: string = ''): string => url.replace(/\?.*/s, '');
  const moves = Object.keys(own)
    .filter((name) => isTaken(name) && own[name]?.includes('://'))
    .map(
      (name) =>
        [new RegExp(`${RegExp.escape(withoutQuery(own[name]))}(?![\\w.:-])`, 'g'), withoutQuery(run[name])] as const,
    );
  const move = (text: string): string => moves.reduce((sofar, [from, to]) => sofar.replace(from, () => to), text);
  return settings.map(({ name, parts, isUnusable }) =>
    isTaken(name)
      ? { name, parts: [run[name] as string] }
      : { name, isUnusable, parts: parts.map((part) => (typeof part === 'string' ? move(part) : part)) },
  );
}

/** Every value that the files give a name, also one that a later line replaces or that cannot be used. */
export function everyValue(settings: readonly Setting[], known: Variables): Variables[] {
  return settings.map(({ name, parts }) => ({ [name.replace(/\W/g, '_')]: valuesOf([{ name, parts }], known)[name] }));
}
