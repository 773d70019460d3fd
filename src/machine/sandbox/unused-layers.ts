// Set-ups often leave nothing in a temporary folder. Its layer would still cost every sandbox a mount.
import { rmdirSync } from 'node:fs';
import { entriesUnder } from '../../base/entries.ts';
import { isEmptyFolder, isInside } from '../../base/files.ts';
import type { Mount } from '../box/bubblewrap.ts';
import type { Written } from './layers.ts';

/** Removes the empty folders that a closed box made for its mounts, since the next box makes its own. */
export function removeMountPoints(written: Written, folders: readonly string[], mounts: readonly Mount[]): void {
  for (const folder of folders) {
    const layer = written[folder]?.[0] as string;
    const leadsToNoMount = (route: string): boolean => !mounts.some(({ path }) => isInside(folder + route, path));
    for (const { route, stats } of [...entriesUnder(layer, leadsToNoMount)].reverse())
      if (route && stats.isDirectory() && isEmptyFolder(layer + route)) rmdirSync(layer + route);
  }
}

/** Leaves out those of the folders whose layers hold nothing. */
export function withoutEmpty(written: Written, folders: readonly string[]): Written {
  return Object.fromEntries(
    Object.entries(written).filter(([key, layers]) => !(folders.includes(key) && layers.every(isEmptyFolder))),
  );
}
