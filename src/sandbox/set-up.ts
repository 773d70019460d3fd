// Fills a run's snapshot. The set-ups run in a sandbox like any other, and what they write there becomes its layer.

import { isDeepStrictEqual } from 'node:util';
import { THIS_MACHINE } from '../base/enclosure.ts';
import { UserError } from '../base/errors.ts';
import { timed } from '../base/teardown.ts';
import type { ServiceSpec } from '../services/graph.ts';
import { ServiceDown } from '../services/service.ts';
import { isFolderKey } from './layers.ts';
import { MigrationCache } from './migration-cache.ts';
import type { OpenSandbox, SandboxOptions } from './sandbox.ts';
import { Sandbox } from './sandbox.ts';
import { runSetUp } from './set-up-command.ts';
import { makeCertificate } from './stores/certificate.ts';
import type { NewPostgres } from './stores/new-postgres.ts';
import { findRedis, redisKeyspace } from './stores/redis.ts';
import { isOwnStore } from './stores/stores.ts';

const BUILD = 'WARDEN_SETUP';
const MIGRATION = 'WARDEN_POSTGRES_SETUP';

/** `stores` are those that the run's sandboxes hold. */
export async function fillSnapshot(stores: ServiceSpec[], options: SandboxOptions): Promise<void> {
  const { shells, snapshot } = options;
  const { variables } = shells.outside;
  const holds = (name: string): boolean => stores.some((store) => store.name === name && isOwnStore(store));
  if (holds('redis')) snapshot.contents.redis = findRedis(variables);
  snapshot.contents.certificate = await makeCertificate(stores, variables, snapshot.storage);
  const postgres = holds('postgres')
    ? await (await import('./stores/new-postgres.ts')).NewPostgres.plan(options)
    : undefined;
  const settings = [BUILD, ...(postgres ? [MIGRATION] : [])].filter((setting) => variables[setting]?.trim());
  const setUps = new SetUps(stores, options, postgres);
  const cache = postgres && settings.includes(MIGRATION) && MigrationCache.of(stores, postgres.identity, options);
  if (cache) await setUps.runWithCache(settings.includes(BUILD), cache);
  else if (postgres || settings.length > 0) await setUps.run(settings);
  // What the set-ups have written is in the snapshot, so no sandbox needs a copy of it.
  snapshot.deliveries.clear();
}

class SetUps {
  private hasDatabase = false;

  constructor(
    private readonly stores: ServiceSpec[],
    private readonly options: SandboxOptions,
    private readonly postgres: NewPostgres | undefined,
  ) {}

  async run(settings: readonly string[]): Promise<void> {
    const { contents } = this.options.snapshot;
    await this.inSandbox(async (open) => {
      for (const setting of settings) await this.runOne(setting, open);
    });
    // Each layer costs every sandbox a mount, and without a set-up only the stores have changed.
    if (settings.length === 0)
      contents.written = Object.fromEntries(Object.entries(contents.written).filter(([key]) => !isFolderKey(key)));
  }

  /** The build gets a sandbox and a layer of its own, since it is never kept. */
  async runWithCache(hasBuild: boolean, cache: MigrationCache): Promise<void> {
    const { shells, snapshot } = this.options;
    const key = hasBuild ? await this.inSandbox((open) => this.build(open, cache)) : cache.keyIn(THIS_MACHINE);
    if (key && (await timed('restore the kept migration', () => cache.restore(key)))) {
      shells.options.notice(`${MIGRATION} did not run: its inputs are unchanged, so its earlier result is used.`);
      return;
    }
    const below = snapshot.contents.written;
    const keyAfter = await this.inSandbox(async (open) => {
      await this.runOne(MIGRATION, open);
      return cache.keyIn(open.environment.enclosure);
    });
    // An input that was saved meanwhile may have been read in either version.
    if (key === keyAfter) await timed('keep the migration', () => cache.store(key, below));
  }

  /** Returns the key of the migration that follows, unless that cannot be kept. */
  private async build(open: OpenSandbox, cache: MigrationCache): Promise<string | undefined> {
    const { shells, snapshot } = this.options;
    const redis = snapshot.contents.redis && open.sandbox.sites?.get('redis');
    const readStores = (): Promise<unknown[]> =>
      Promise.all([this.postgres?.writesSoFar(open), redis && redisKeyspace(redis, open.environment)]);
    const before = await readStores();
    await this.runOne(BUILD, open);
    if (isDeepStrictEqual(before, await readStores())) return cache.keyIn(open.environment.enclosure);
    shells.options.notice(`The result of ${MIGRATION} is not kept between runs, since ${BUILD} writes to a store.`);
    return undefined;
  }

  private async runOne(setting: string, open: OpenSandbox): Promise<void> {
    await timed(setting, () => runSetUp(setting, this.options.shells, open));
    if (setting === MIGRATION && !this.options.snapshot.isSealed && (await this.postgres?.isEmpty(open)))
      throw new UserError(
        `${MIGRATION} left the sandboxes' database empty, so no plan ran. It may have written to your own: have it use the DATABASE_URL that it is given`,
      );
  }

  /** What the work writes becomes the snapshot's top layer. */
  private async inSandbox<T>(work: (open: OpenSandbox) => Promise<T>): Promise<T> {
    const { stores, options } = this;
    const { snapshot } = options;
    const unmade = this.hasDatabase ? undefined : this.postgres;
    this.hasDatabase = true;
    await unmade?.makeDataFolder();
    const spec = { name: 'setup', kind: 'setup', services: stores, shared: [], usesModel: false };
    const sandbox = new Sandbox({ ...spec, isSealed: snapshot.isSealed }, { ...options, isForSetUp: true });
    try {
      const environment = await sandbox.open().catch((error: unknown) => {
        throw error instanceof ServiceDown ? new UserError(`no plan ran, since ${error.message}`) : error;
      });
      const open = { sandbox, environment };
      if (unmade) await timed("make the sandboxes' database", () => unmade.fill(open));
      return await work(open);
    } finally {
      await sandbox.stop();
      snapshot.contents.written = sandbox.layers.written;
    }
  }
}
