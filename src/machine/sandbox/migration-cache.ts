// Keeps what WARDEN_POSTGRES_SETUP leaves between runs: the stores' data folders, and its layer of files.

import { existsSync, mkdirSync, readFileSync, readlinkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { version } from '../../../package.json';
import { entriesUnder, entryAt } from '../../base/entries.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { displayPath, ifPresent, isEmptyFolder, listDirectory } from '../../base/files.ts';
import { digestOfFile, sha256 } from '../../base/hash.ts';
import { realPath } from '../../base/links.ts';
import { isRunning } from '../../base/liveness.ts';
import type { Machine } from '../../base/machine.ts';
import { isInCi } from '../../base/settings.ts';
import { cell } from '../../base/text.ts';
import { parseObject } from '../../records/trail/scan.ts';
import { cachePath, copyFolder, removeFolder } from '../process/storage.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { Written } from './layers.ts';
import { isFolderKey } from './layers.ts';
import type { SandboxOptions } from './sandbox.ts';
import { CONTENTS } from './snapshot.ts';

const DESCRIPTION = 'kept.json';
/** A certificate lasts a year, so an entry that has one is made anew well before that. */
const CERTIFICATE_MS = 100 * 24 * 3600 * 1000;

const ENTRY = z.object({
  /** In place of each layer's path, `written` has its name inside the entry. */
  contents: CONTENTS,
  /** A digest of the files that the entry's own files hide. */
  hidden: z.string(),
});

export class MigrationCache {
  /** The folder for this home's cache. It holds one entry, which is named for its key. */
  private readonly slot: string;

  private constructor(
    stores: readonly ServiceSpec[],
    private readonly identities: unknown,
    private readonly options: SandboxOptions,
  ) {
    const { home, variables } = options.shells.outside;
    const kind = [home.dir, options.snapshot.isSealed, stores.map(({ name }) => name)];
    this.slot = cachePath(variables, `migration-${sha256(JSON.stringify(kind)).slice(0, 16)}`);
  }

  /**
   * Returns the cache, or undefined if nothing is to be kept. `identities` describe the stores before the migration.
   */
  static of(stores: readonly ServiceSpec[], identities: unknown, options: SandboxOptions): MigrationCache | undefined {
    const { config, variables } = options.shells.outside;
    const { sealing } = options.snapshot;
    // Without overlays, the migration's files cannot be told from the build's.
    const mixesLayers = sealing && !sealing.overlays.maker && variables.WARDEN_SETUP;
    if (config.migrationInputs.length === 0 || isInCi(variables) || mixesLayers) return undefined;
    return new MigrationCache(stores, identities, options);
  }

  /** Computes the cache key. Inputs are read where the migration reads them, since the build may have made some. */
  keyIn(machine: Machine): string {
    const { config, variables, envFile, dotenv, library } = this.options.shells.outside;
    const { certificate } = this.options.snapshot.contents;
    const assigned = Array.from(config.text.matchAll(/(\w+)\+?=/g), ([, name = '']) => name);
    const named = [...assigned, 'DATABASE_URL', 'WARDEN_POSTGRES_SETUP', 'WARDEN_POSTGRES_SETTINGS'];
    const facts = [
      version,
      this.identities,
      config.text,
      config.declarations,
      named.map((name) => variables[name]),
      envFile.variables,
      dotenv,
      [...library.ownFiles],
      certificate && Math.floor(Date.now() / CERTIFICATE_MS),
      config.migrationInputs.map((path) => [path, digestOfInput(path, machine)]),
    ];
    return sha256(JSON.stringify(facts)).slice(0, 24);
  }

  /** Lays the kept layers over the snapshot. Returns false if no entry fits. */
  async restore(key: string): Promise<boolean> {
    const { snapshot, shells } = this.options;
    const folder = join(this.slot, key);
    const description = join(folder, DESCRIPTION);
    const entry = ENTRY.safeParse(parseObject(ifPresent(() => readFileSync(description, 'utf8')) ?? '')).data;
    const below = snapshot.contents.written;
    if (!entry || entry.hidden !== this.digestOfHidden(placed(entry.contents.written, folder), below)) return false;
    const copy = snapshot.storage.path('kept');
    const isCopied = await copyFolder(folder, copy).then(
      // Another run may have replaced the entry while it was being copied.
      () => existsSync(description),
      () => false,
    );
    if (!isCopied) return false;
    const written = { ...below };
    for (const [name, layers] of Object.entries(placed(entry.contents.written, copy)))
      written[name] = isFolderKey(name) ? [...layers, ...(below[name] ?? [])] : layers;
    snapshot.contents = { ...entry.contents, written };
    for (const { password = '' } of Object.values(entry.contents.stores)) shells.outside.masker.add(password);
    return true;
  }

  /** Keeps the snapshot's top layers. `below` is what the snapshot had before the migration. */
  async store(key: string, below: Written): Promise<void> {
    const { snapshot, shells } = this.options;
    const tops = Object.entries(snapshot.contents.written)
      .map(([name, [top = '']]) => ({ name, top }))
      .filter(({ top }) => !isEmptyFolder(top));
    const written = Object.fromEntries(tops.map(({ name }, index) => [name, [String(index)]]));
    const draft = `${this.slot}/draft-${process.pid}`;
    try {
      mkdirSync(this.slot, { recursive: true, mode: 0o700 });
      await this.clear();
      mkdirSync(draft);
      await Promise.all(tops.map(({ top }, index) => copyFolder(top, join(draft, String(index)))));
      const hidden = this.digestOfHidden(placed(written, draft), below);
      writeFileSync(join(draft, DESCRIPTION), JSON.stringify({ contents: { ...snapshot.contents, written }, hidden }));
      renameSync(draft, join(this.slot, key));
    } catch (error) {
      shells.options.notice(`Could not keep the result of WARDEN_POSTGRES_SETUP: ${cell(messageOf(error))}`);
      await removeFolder(draft).catch(() => {});
    }
  }

  /** Removes old entries. A description goes first, so that no run takes a half-removed entry for a whole one. */
  private async clear(): Promise<void> {
    for (const name of listDirectory(this.slot)) {
      if (isRunning(Number(/^draft-(\d+)/.exec(name)?.[1] ?? Number.NaN))) continue;
      rmSync(join(this.slot, name, DESCRIPTION), { force: true });
      await removeFolder(join(this.slot, name));
    }
  }

  /** Digests the files that the kept layers hide, since a kept file must not hide a later edit or a later build. */
  private digestOfHidden(kept: Written, below: Written): string {
    const overlaid = this.options.snapshot.sealing?.overlays.folders ?? [];
    const digests = Object.entries(kept).flatMap(([folder, [layer = '']]) => {
      if (!isFolderKey(folder)) return [];
      const lower = [...(below[folder] ?? []), ...(overlaid.includes(folder) ? [folder] : [])];
      return Array.from(entriesUnder(layer), ({ route }) => {
        const hidden = lower.map((one) => one + route).find((path) => entryAt(path));
        return hidden && entryAt(hidden)?.isFile() ? `${folder}${route} ${digestOfFile(hidden)}` : [];
      }).flat();
    });
    return sha256(digests.sort().join('\n'));
  }
}

function placed(written: Written, folder: string): Written {
  return Object.fromEntries(
    Object.entries(written).map(([name, layers]) => [name, layers.map((layer) => join(folder, layer))]),
  );
}

function digestOfInput(path: string, machine: Machine): string {
  if (!existsSync(machine.pathOf(path)))
    throw new UserError(`WARDEN_POSTGRES_SETUP_INPUTS has ${displayPath(path)}, which does not exist`);
  const visited = new Set<string>();
  const linesOf = (start: string): string[] => {
    const root = machine.pathOf(start);
    if (visited.has(root)) return [];
    visited.add(root);
    // Python writes its bytecode beside the migrations whenever it runs them.
    const entries = [...entriesUnder(root, (route) => route.endsWith('/__pycache__'))];
    return entries.flatMap(({ route, stats }) => {
      if (stats.isSymbolicLink()) return linesOf(resolve(dirname(start + route), readlinkSync(root + route)));
      return stats.isFile() ? `${start}${route} ${digestOfFile(root + route)}` : [];
    });
  };
  return sha256(linesOf(realPath(path)).sort().join('\n'));
}
