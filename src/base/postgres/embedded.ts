import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { codeOf, UserError } from '../errors.ts';
import { displayPath, ifPresent, isDirectory, isEmptyFolder, writing } from '../files.ts';
import { isRunning } from '../liveness.ts';
import type { Variables } from '../settings.ts';
import type { Workspace } from '../workspace.ts';

const APPLICATION = 'warden-embedded';

/**
 * Does work with `DATABASE_URL`, or, where only `WARDEN_EMBEDDED_DB` is set, with an embedded
 * Postgres on that folder. Its socket is in the private workspace, so no other user can reach it.
 */
export async function withDatabase<T>(
  variables: Variables,
  root: string,
  workspace: Workspace,
  work: (url: string | undefined) => Promise<T>,
): Promise<T> {
  const embedded = embeddedFolder(variables);
  if (!embedded) return work(variables.DATABASE_URL || undefined);
  const folder = resolve(root, embedded);
  prepare(folder);
  const unlock = lock(folder);
  try {
    const db = await open(folder);
    const { PGLiteSocketServer } = await import('@electric-sql/pglite-socket');
    const server = new PGLiteSocketServer({ db, path: workspace.path('.s.PGSQL.5432'), maxConnections: 16 });
    await server.start();
    try {
      return await work(
        `postgres://postgres@${encodeURIComponent(workspace.dir)}:5432/postgres?sslmode=disable&application_name=${APPLICATION}`,
      );
    } finally {
      await server.stop();
      await db.close();
    }
  } finally {
    unlock();
  }
}

/** The embedded database's folder, if these variables call for it. */
export function embeddedFolder({ DATABASE_URL, WARDEN_EMBEDDED_DB }: Variables): string | undefined {
  return DATABASE_URL ? undefined : WARDEN_EMBEDDED_DB;
}

export function isEmbedded(url: string): boolean {
  return url.endsWith(`application_name=${APPLICATION}`);
}

/** Refuses a folder that holds other files, since PGlite would put its own among them. */
function prepare(folder: string): void {
  const isUsable = isDirectory(folder)
    ? existsSync(join(folder, 'PG_VERSION')) || isEmptyFolder(folder)
    : !existsSync(folder);
  if (!isUsable)
    throw new UserError(
      `WARDEN_EMBEDDED_DB names ${displayPath(folder)}, which is neither a database nor an empty folder; name a new folder`,
    );
  writing(folder, () => mkdirSync(dirname(folder), { recursive: true }));
}

async function open(folder: string): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  if (!existsSync(folder)) {
    // The database is made under another name, so that a start that is cut short leaves no broken one.
    const partial = `${folder}.new`;
    rmSync(partial, { recursive: true, force: true });
    await (await PGlite.create(partial)).close();
    renameSync(partial, folder);
  }
  return PGlite.create(folder);
}

/** Locks the folder, since two processes on it would corrupt the database. Returns the function that unlocks it. */
function lock(folder: string): () => void {
  const path = `${folder}.lock`;
  const holder = Number(ifPresent(() => readFileSync(path, 'utf8')));
  const busy = new UserError(
    `the embedded database is in use by another warden; wait for it, or if there is none delete ${displayPath(path)}`,
  );
  if (holder && isRunning(holder)) throw busy;
  if (holder) rmSync(path, { force: true });
  try {
    writeFileSync(path, String(process.pid), { flag: 'wx' });
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? busy : error;
  }
  return () => rmSync(path, { force: true });
}
