// Where a run keeps its snapshot, and what its sandboxes write.
import { chmodSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { UserError } from '../base/errors.ts';
import { isInside, isWritable } from '../base/files.ts';
import { realPath } from '../base/links.ts';
import { Workspace } from '../base/workspace.ts';
import { runProgram } from './programs.ts';

/** Overlayfs and NFS cannot take the writes of an overlay. */
const UNFIT_FILE_SYSTEMS = [0x794c7630, 0x6969];
/** It has to fit in a list of mount options, and in the path of a socket. */
const PLAIN_PATH = /^[\w./-]{1,60}$/;

/** `outside` are the folders that it must not be in. With `isForOthers`, another user has to reach into it. */
export function openStorage(outside: readonly string[], isForOthers: boolean): Workspace {
  const given = process.env.TMPDIR && !isForOthers ? [tmpdir()] : [];
  const usable = [...given, '/var/tmp', '/tmp', '/dev/shm']
    .map(realPath)
    .filter((path) => isWritable(path) && PLAIN_PATH.test(path) && !outside.some((folder) => isInside(folder, path)));
  const parent = usable.find((path) => !UNFIT_FILE_SYSTEMS.includes(statfsSync(path).type)) ?? usable[0];
  if (!parent)
    throw new UserError('sandboxes need a temporary folder outside the checkout and $HOME; name one in TMPDIR');
  const storage = new Workspace(parent);
  if (isForOthers) chmodSync(storage.dir, 0o711);
  return storage;
}

/** With owners and modes. `to` must not exist. */
export async function copyFolder(from: string, to: string): Promise<void> {
  await runProgram(['cp', '-a', from, to]);
}

export async function removeFolder(path: string): Promise<void> {
  await runProgram(['sh', '-c', 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwX "$0"; rm -rf "$0"; }', path]);
}
