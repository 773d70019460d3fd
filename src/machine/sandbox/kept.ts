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
const KEPT_BY_0_5 = z.looseObject({
  isSealed: z.boolean(),
  contents: z.looseObject({
    postgres: z.optional(z.object({ bin: z.string(), password: z.string() })),
    redis: z.optional(z.string()),
  }),
});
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

/** Release 0.5.0 gave each store a field of its own. */
function upgraded(stored: unknown): unknown {
  const old = KEPT_BY_0_5.safeParse(stored).data;
  if (!old || 'stores' in old.contents) return stored;
  const { postgres, redis } = old.contents;
  const password = old.isSealed ? undefined : postgres?.password;
  const stores = {
    ...(postgres && { postgres: { program: join(postgres.bin, 'postgres'), password } }),
    ...(redis && { redis: { program: redis } }),
  };
  return { ...old, contents: { ...old.contents, stores } };
}

export function readKept(folder: string): Kept {
  const text = ifPresent(() => readFileSync(join(folder, FILE), 'utf8')) ?? '';
  const kept = isJson(text) ? KEPT.safeParse(upgraded(JSON.parse(text))).data : undefined;
  if (!kept) throw new UserError(`${folder} holds no sandbox that --keep has kept, or its run has not ended yet`);
  return kept;
}
