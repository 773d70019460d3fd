// A sandbox that `--keep` has kept is a snapshot with one more layer, and a file that describes it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { UserError } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import { isJson } from '../../base/text.ts';
import type { Sandbox } from './sandbox.ts';
import { CONTENTS, type Snapshot } from './snapshot.ts';

const FILE = 'sandbox.json';
const KEPT = z.object({ home: z.string(), plans: z.array(z.string()), isSealed: z.boolean(), contents: CONTENTS });
export type Kept = z.infer<typeof KEPT>;

/** Stops a sandbox and leaves its files for later. `plans` are the paths of the plans that it was made for. */
export async function keepSandbox(
  sandbox: Sandbox,
  snapshot: Snapshot,
  of: Pick<Kept, 'home' | 'plans'>,
): Promise<void> {
  const { layers } = sandbox;
  snapshot.keep();
  await sandbox.stop();
  const kept: Kept = {
    ...of,
    isSealed: snapshot.isSealed,
    contents: { ...snapshot.contents, written: layers.written },
  };
  writeFileSync(join(layers.dir, FILE), JSON.stringify(kept), { mode: 0o600 });
}

export function readKept(folder: string): Kept {
  const text = ifPresent(() => readFileSync(join(folder, FILE), 'utf8')) ?? '';
  const kept = isJson(text) ? KEPT.safeParse(JSON.parse(text)).data : undefined;
  if (!kept) throw new UserError(`${folder} holds no sandbox that --keep has kept, or its run has not ended yet`);
  return kept;
}
