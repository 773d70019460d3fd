// Makes an empty data folder. initdb takes half a second, so its result is kept between runs.

import { existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors.ts';
import { sha256 } from '../../../base/hash.ts';
import type { Locale } from '../../../base/postgres/locale.ts';
import type { Variables } from '../../../base/settings.ts';
import { indent } from '../../../base/text.ts';
import { runProgram } from '../../process/programs.ts';
import { cachePath, copyFolder, removeFolder } from '../../process/storage.ts';
import { asServerUser, NOBODY, type PostgresPrograms } from './programs.ts';

/** The default locale is that of Docker's postgres image. */
export const USUAL_LOCALE: Locale = { encoding: 'UTF8', collate: 'en_US.UTF-8', ctype: 'en_US.UTF-8' };

export interface ClusterRequest {
  folder: string;
  programs: PostgresPrograms;
  admin: string;
  locale: Locale;
  isSealed: boolean;
  variables: Variables;
}

/** Makes the data folder. If this machine lacks the locale, returns the name of the one used instead. */
export async function makeCluster(request: ClusterRequest): Promise<string | undefined> {
  const { folder, programs, admin, locale, isSealed, variables } = request;
  const isHandedOver = !isSealed && process.getuid?.() === 0;
  const own = (user: number, path: string): Promise<unknown> | false =>
    isHandedOver && runProgram(['chown', '-R', `${user}:${user}`, path]);
  const initdb = join(programs.bin, 'initdb');
  let failure: unknown;
  for (const [substitute, options] of localeOptions(locale)) {
    // A sandbox copies each file that it writes to, so the log's segments are small.
    const words = [initdb, '-U', admin, '-E', locale.encoding, ...options, '--no-sync', '--wal-segsize=1'];
    const key = sha256(JSON.stringify([words, programs.version, statSync(initdb).mtimeMs])).slice(0, 16);
    const cached = cachePath(variables, `postgres-${key}`);
    if (existsSync(join(cached, 'PG_VERSION'))) {
      await copyFolder(cached, folder);
      await own(NOBODY, folder);
      return substitute;
    }
    try {
      mkdirSync(folder, { recursive: true });
      await own(NOBODY, folder);
      await runProgram([...asServerUser(isSealed), ...words, '-D', folder], { TZ: 'UTC', LC_ALL: 'C' });
    } catch (error) {
      failure = error;
      await removeFolder(folder);
      continue;
    }
    const partial = `${cached}.${process.pid}`;
    try {
      mkdirSync(dirname(cached), { recursive: true });
      await copyFolder(folder, partial);
      await own(0, partial);
      renameSync(partial, cached);
    } catch {
      // The cache cannot be written, or another run has filled it first.
      await removeFolder(partial).catch(() => {});
    }
    return substitute;
  }
  throw new UserError(`${initdb} could not make the sandboxes' data folder:\n${indent(messageOf(failure), '  ')}`);
}

/** The initdb options to try in turn: those for this locale, then those for the nearest ones, each with its name. */
function localeOptions({ encoding, collate, ctype, provider, name }: Locale): [string | undefined, string[]][] {
  const system = ['--locale=C', `--lc-collate=${collate}`, `--lc-ctype=${ctype}`];
  const library = { i: 'icu', b: 'builtin' }[provider ?? ''];
  const fromLibrary = library ? [`--locale-provider=${library}`, `--${library}-locale=${name}`] : [];
  const language = provider === 'i' ? name : /^[a-z]{2,3}_[A-Z]{2}/.exec(collate)?.[0];
  // initdb refuses C.UTF-8 with another encoding.
  const icu = [
    encoding === 'UTF8' ? '--locale=C.UTF-8' : '--locale=C',
    '--locale-provider=icu',
    `--icu-locale=${language}`,
  ];
  return [
    [undefined, [...system, ...fromLibrary]],
    ...(language ? [[`ICU's ${language}`, icu] as [string, string[]]] : []),
    ['C.UTF-8', ['--locale=C.UTF-8']],
    ['C', ['--locale=C']],
  ];
}
