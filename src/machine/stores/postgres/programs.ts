// Finds the programs of a PostgreSQL server.

import { existsSync, readFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { UserError } from '../../../base/errors.ts';
import { ifPresent, listDirectory } from '../../../base/files.ts';
import { realPath } from '../../../base/links.ts';
import type { Variables } from '../../../base/settings.ts';
import { findProgram, foldersOnPath, runProgram } from '../../process/programs.ts';

const DEBIAN = '/usr/lib/postgresql';
const INSTALL = 'Install them (apt install postgresql, or brew install postgresql)';
export const NOBODY = 65_534;

export interface PostgresPrograms {
  bin: string;
  /** The version as `postgres -V` prints it. */
  version: string;
  major: number;
}

/** Finds the programs of the `wanted` major version if they are installed, or else the first that are found. */
export async function findPostgres(variables: Variables, wanted?: number): Promise<PostgresPrograms> {
  let first: PostgresPrograms | undefined;
  for await (const folder of candidates(variables)) {
    if (!['initdb', 'postgres'].every((program) => existsSync(join(folder, program)))) continue;
    // A folder of links may lack pg_dump.
    const beside = dirname(realPath(join(folder, 'postgres')));
    const bin = existsSync(join(beside, 'initdb')) ? beside : folder;
    const version = await runProgram([join(bin, 'postgres'), '-V']);
    const found = { bin, version, major: Number(/\) (\d+)/.exec(version)?.[1]) };
    if (!wanted || found.major === wanted) return found;
    first ??= found;
  }
  if (first) return first;
  throw new UserError(
    variables.WARDEN_POSTGRES_BIN
      ? `WARDEN_POSTGRES_BIN is ${variables.WARDEN_POSTGRES_BIN}, which lacks PostgreSQL's programs initdb and postgres. ${INSTALL}, and name their folder`
      : `each sandbox runs a PostgreSQL server of its own, and its programs initdb and postgres were not found. ${INSTALL}, or name their folder in WARDEN_POSTGRES_BIN`,
  );
}

async function* candidates(variables: Variables): AsyncGenerator<string> {
  const { WARDEN_POSTGRES_BIN: given, PROJECT_ROOT = '' } = variables;
  if (given) return yield realPath(resolve(PROJECT_ROOT, given));
  const folders = foldersOnPath(variables);
  yield* folders;
  const config = findProgram('pg_config', folders);
  if (config) yield await runProgram([config, '--bindir']).catch(() => '/');
  yield* debianFolders();
}

/** The newest version comes first. */
function debianFolders(): string[] {
  const versions = listDirectory(DEBIAN).sort((a, b) => Number(b) - Number(a));
  return versions.map((version) => join(DEBIAN, version, 'bin'));
}

/** Debian's `psql` is a Perl script that takes longer than a query. This puts the real programs just before it on `PATH`. */
export function pastDebianWrapper(path: string): string {
  const folders = path.split(delimiter);
  const found = findProgram('psql', folders.filter(isAbsolute));
  const real = found && basename(realPath(found)) === 'pg_wrapper' && findProgram('psql', debianFolders());
  return real ? folders.toSpliced(folders.indexOf(dirname(found)), 0, dirname(real)).join(delimiter) : path;
}

/**
 * The words to put before a server command, since PostgreSQL refuses to run as root. In a box the server only has to
 * believe that it is another user, so it can still read programs in root's own folders.
 */
export function asServerUser(isSealed: boolean): string[] {
  if (process.getuid?.() !== 0) return [];
  return isSealed
    ? ['unshare', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`]
    : ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
}

/** What to say if this output complains of an extension that is not installed. */
export function adviceOnExtension(output: string): string | undefined {
  const [, quoted, file] =
    /extension \\?"([\w-]+)\\?" is not available|control file \\?".*?([\w-]+)\.control/.exec(output) ?? [];
  const name = quoted ?? file;
  return (
    name &&
    `The sandboxes' PostgreSQL lacks the extension ${name}. Install it on this machine (on Debian, a package such as postgresql-VERSION-${name === 'vector' ? 'pgvector' : name}), or name in WARDEN_POSTGRES_BIN the programs of a PostgreSQL that has it.`
  );
}

/** Each setting is `name=value`. */
export function serverCommand(program: string, data: string, isSealed: boolean, settings: readonly string[]): string[] {
  return [...asServerUser(isSealed), program, '-D', data, ...settings.flatMap((setting) => ['-c', setting])];
}

export function isReadyIn(dataFolder: string): boolean {
  return /^ready/m.test(ifPresent(() => readFileSync(join(dataFolder, 'postmaster.pid'), 'latin1')) ?? '');
}
