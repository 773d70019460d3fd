// Where a run keeps its snapshot, and what its sandboxes write.

import { chmodSync, constants, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findCheckout } from '../../base/checkout.ts';
import { UserError } from '../../base/errors.ts';
import { isInside, isWritable, mayUse } from '../../base/files.ts';
import { realPath } from '../../base/links.ts';
import { inUserHome } from '../../base/postgres/libpq-files.ts';
import type { Variables } from '../../base/settings.ts';
import { abandonedWorkspaces, Workspace } from '../../base/workspace.ts';
import type { Home } from '../../project/home/locate.ts';
import { recoveryCommand } from '../../records/trail/recover.ts';
import { runProgram } from './programs.ts';

const TEMPORARY_FOLDERS = ['/var/tmp', '/tmp', '/dev/shm'];
/** Overlayfs and NFS cannot take the writes of an overlay. */
const UNFIT_FILE_SYSTEMS = [0x794c7630, 0x6969];
/** The storage's path has to fit in a list of mount options, and in the path of a socket. */
const PLAIN_PATH = /^[\w./-]{1,60}$/;

/** With this much room, a folder is as good as any roomier one. */
const AMPLE_BYTES = 1e9;

/** `overlaid` are the folders that sealed sandboxes will lay overlays over. Unsealed ones have none. */
export function openStorage(home: Home, overlaid?: readonly string[]): Workspace {
  // Under root, an unsealed PostgreSQL runs as another user, who has to reach its data folder.
  const isForOthers = !overlaid && process.getuid?.() === 0;
  const given = process.env.TMPDIR && !isForOthers ? [tmpdir()] : [];
  const avoided = overlaid ?? [realPath(findCheckout(home.root)?.top ?? home.root)];
  const usable = [...given, ...TEMPORARY_FOLDERS]
    .map(realPath)
    .filter((path) => isWritable(path) && PLAIN_PATH.test(path) && !avoided.some((folder) => isInside(folder, path)));
  const takingOverlays = overlaid ? usable.filter((path) => !UNFIT_FILE_SYSTEMS.includes(statfsSync(path).type)) : [];
  const roomOf = (path: string): number => Math.min(freeBytesIn(path), AMPLE_BYTES);
  const [parent] = (takingOverlays.length > 0 ? takingOverlays : usable).sort((a, b) => roomOf(b) - roomOf(a));
  if (!parent)
    throw new UserError('sandboxes need a temporary folder outside the checkout and $HOME; name one in TMPDIR');
  const storage = new Workspace(parent, home.dir);
  if (isForOthers) chmodSync(storage.dir, 0o711);
  storage.beforeRemoval(recoveryCommand(home));
  return storage;
}

/** A place for what is kept between runs. */
export function cachePath(variables: Variables, name: string): string {
  return join(variables.XDG_CACHE_HOME || inUserHome(variables, '.cache'), 'warden', name);
}

export function runsPrograms(storage: Workspace): boolean {
  return mayUse(storage.write('program', '', 0o700), constants.X_OK);
}

export function freeBytesIn(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

/** Removes the folders of this home's runs that crashed along with their janitors. Recover their journals first. */
export async function removeAbandoned(home: Home): Promise<void> {
  const parents = new Set([tmpdir(), ...TEMPORARY_FOLDERS].filter(isWritable).map(realPath));
  const folders = [...parents].flatMap((parent) => abandonedWorkspaces(parent, home.dir));
  await Promise.allSettled(folders.map(removeFolder));
}

/** Copies a folder, keeping owners and modes. `to` must not exist. */
export async function copyFolder(from: string, to: string): Promise<void> {
  await runProgram(['cp', '-a', from, to]);
}

export async function removeFolder(path: string): Promise<void> {
  await cleanUp('rm -rf "$0" 2>/dev/null || { chmod -R u+rwX "$0"; rm -rf "$0"; }', path);
}

/** Runs a shell script on a folder, outside the terminal's process group so that Ctrl-C does not cut it short. */
export async function cleanUp(script: string, folder: string): Promise<void> {
  await runProgram(['sh', '-c', script, folder], {}, { detached: true });
}
