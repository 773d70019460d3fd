// What every sandbox of a run starts from. set-up.ts fills it.

import * as z from 'zod/mini';
import { isDirectory } from '../../base/files.ts';
import type { Workspace } from '../../base/workspace.ts';
import { userFolders } from '../box/folders.ts';
import { findOverlays, type Overlays } from '../box/overlays.ts';
import type { Deliveries } from '../outputs/outputs.ts';
import type { OutputPaths } from '../outputs/paths.ts';
import { copiedPaths, prepareOutputPaths } from '../outputs/paths.ts';
import { cleanUp, openStorage, removeFolder, runsPrograms } from '../process/storage.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import { SAVED_STORE } from '../stores/interface/store.ts';
import { Layers } from './layers.ts';

export const CONTENTS = z.object({
  written: z.record(z.string(), z.array(z.string())),
  /** What is remembered of each store, by the store's name. */
  stores: z.record(z.string(), SAVED_STORE),
  /** The key and the certificate that the stores use with a client that asks for TLS. */
  certificate: z.optional(z.string()),
});
export type Contents = z.infer<typeof CONTENTS>;

/** How the files of sealed sandboxes are kept apart from the real ones. */
export interface Sealing {
  overlays: Overlays;
  outputs: OutputPaths;
  /** False if the storage is mounted with `noexec`. */
  runsPrograms: boolean;
}

export class Snapshot {
  contents: Contents = { written: {}, stores: {} };
  readonly deliveries: Deliveries = new Map();
  private sandboxes = 0;
  private isKept = false;

  /** Only sealed sandboxes have `sealing`. */
  private constructor(
    readonly storage: Workspace,
    readonly sealing: Sealing | undefined,
  ) {}

  /** Makes a snapshot of the user's files as they are, with no store in it. */
  static async empty(environment: RunEnvironment, isSealed: boolean): Promise<Snapshot> {
    if (!isSealed) return new Snapshot(openStorage(environment.home), undefined);
    const outputs = prepareOutputPaths(environment);
    const folders = userFolders(environment);
    const storage = openStorage(environment.home, folders);
    const wanted = [...new Set([...folders, ...copiedPaths(outputs).filter(isDirectory)])];
    const overlays = await findOverlays({ wanted, real: outputs.real, scratch: storage.dir }, environment.variables);
    for (const path of copiedPaths(outputs)) overlays.readOnly.delete(path);
    return new Snapshot(storage, { overlays, outputs, runsPrograms: runsPrograms(storage) });
  }

  get isSealed(): boolean {
    return this.sealing !== undefined;
  }

  newLayers(changesStoresInPlace: boolean = false): Layers {
    const way = {
      hasOverlays: Boolean(this.sealing?.overlays.maker),
      runsPrograms: this.sealing?.runsPrograms ?? true,
      changesStoresInPlace,
    };
    return new Layers(this.storage.path(String(++this.sandboxes)), this.contents.written, way);
  }

  /** Leaves the snapshot's files in place when the run ends. */
  keep(): void {
    this.isKept = true;
  }

  async close(): Promise<void> {
    // An overlay leaves its work folder with a mode that makes `rm -r` fail.
    if (this.isKept) await cleanUp('chmod -fR u+rwX "$0"/*.work "$0"/*/*.work; :', this.storage.dir);
    else await removeFolder(this.storage.dir);
    this.storage.leave();
  }
}
