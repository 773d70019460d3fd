// Where a box keeps what it writes to the output paths.
import { existsSync } from 'node:fs';
import { isDirectory, isInside } from '../../base/files.ts';
import type { Mount } from '../box/bubblewrap.ts';
import { mountAt } from '../box/mounts.ts';
import type { Overlays } from '../box/overlays.ts';
import type { MirroredPath } from '../outputs/mirror.ts';
import { copiedPaths, type OutputPaths } from '../outputs/paths.ts';
import type { Layers } from './layers.ts';

/** An output path that no overlay covers gets an empty stand-in, which the runner has to fill. */
export function standInsFor(paths: OutputPaths, overlays: Overlays, layers: Layers): Mount[] {
  const uncovered = copiedPaths(paths).filter(
    (path) => existsSync(path) && !overlays.folders.some((folder) => isInside(folder, path)),
  );
  return uncovered.map((path) => ({ kind: 'writable', path, source: layers.standIn(path, isDirectory(path)) }));
}

/** Finds the outside folder that takes the writes to each output path. The innermost path comes first. */
export function mirroredPaths(paths: OutputPaths, mounts: readonly Mount[]): MirroredPath[] {
  return copiedPaths(paths)
    .sort((a, b) => b.length - a.length)
    .flatMap((path) => {
      const mount = mountAt(mounts, path);
      const outside = mount?.kind === 'overlay' ? mount.upper : mount?.kind === 'writable' && mount.source;
      return mount && outside ? { path, written: outside + path.slice(mount.path.length) } : [];
    });
}
