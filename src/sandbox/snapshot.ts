// What every sandbox of a run starts from. set-up.ts fills it.

import * as z from 'zod/mini';
import type { Workspace } from '../base/workspace.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import { userFolders } from './box/folders.ts';
import { findOverlays, type Overlays } from './box/overlays.ts';
import { Layers } from './layers.ts';
import { runProgram } from './programs.ts';
import { openStorage, removeFolder } from './storage.ts';

export const CONTENTS = z.object({
  written: z.record(z.string(), z.array(z.string())),
  /** The folder of its programs, its first superuser, and the password that it asks for outside a box. */
  postgres: z.optional(z.object({ bin: z.string(), admin: z.string(), password: z.string() })),
  /** The program. */
  redis: z.optional(z.string()),
  /** What the stores show to a client that asks for TLS. */
  certificate: z.optional(z.string()),
});
export type Contents = z.infer<typeof CONTENTS>;

export class Snapshot {
  contents: Contents = { written: {} };
  private sandboxes = 0;
  private isKept = false;

  /** Only sealed sandboxes have `overlays`. */
  private constructor(
    readonly storage: Workspace,
    readonly overlays: Overlays | undefined,
  ) {}

  /** The user's files as they are, and no store. */
  static async empty(environment: RunEnvironment, isSealed: boolean): Promise<Snapshot> {
    const folders = userFolders(environment);
    const storage = openStorage(folders, !isSealed && process.getuid?.() === 0);
    return new Snapshot(
      storage,
      isSealed ? await findOverlays(folders, storage.dir, environment.variables) : undefined,
    );
  }

  get isSealed(): boolean {
    return this.overlays !== undefined;
  }

  newLayers(inPlace?: boolean): Layers {
    const way = { hasOverlays: Boolean(this.overlays?.maker), inPlace };
    return new Layers(this.storage.path(String(++this.sandboxes)), this.contents.written, way);
  }

  /** Leaves its files in place when the run ends. */
  keep(): void {
    this.isKept = true;
  }

  async close(): Promise<void> {
    // An overlay leaves its work folder such that `rm -r` fails there.
    if (this.isKept) await runProgram(['sh', '-c', 'chmod -fR u+rwX "$0"/*.work "$0"/*/*.work; :', this.storage.dir]);
    else await removeFolder(this.storage.dir);
    this.storage.leave();
  }
}
