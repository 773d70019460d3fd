// Fills a run's snapshot. The set-ups run in a sandbox like any other, and what they write there becomes its layer.

import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { THIS_MACHINE } from '../../base/machine.ts';
import { timed } from '../../base/teardown.ts';
import { temporaryFolders } from '../box/folders.ts';
import type { ServiceSpec } from '../services/graph.ts';
import { ownStoreOf } from '../services/graph.ts';
import { ServiceDown } from '../services/service.ts';
import type { NewStore, Store, StoreRequest } from '../stores/interface/store.ts';
import { isFolderKey } from './layers.ts';
import { MigrationCache } from './migration-cache.ts';
import type { OpenSandbox, SandboxOptions } from './sandbox.ts';
import { Sandbox } from './sandbox.ts';
import { runSetUp } from './set-up-command.ts';
import { storesCertificate } from './store-trust.ts';
import { withoutEmpty } from './unused-layers.ts';

const FIRST = 'WARDEN_SETUP';
const LAST = 'WARDEN_BUILD';

/** `services` are the stores that the run's sandboxes hold. */
export async function fillSnapshot(services: ServiceSpec[], options: SandboxOptions): Promise<void> {
  const { shells, snapshot } = options;
  const { contents, storage, isSealed } = snapshot;
  const environment = shells.outside;
  const { variables } = environment;
  contents.certificate = await storesCertificate(services, environment);
  const request: StoreRequest = {
    environment,
    storage,
    isSealed,
    certificate: contents.certificate,
    signal: shells.signal,
    notice: shells.options.notice,
    ifSlow: (notice, work) => shells.ifSlow(notice, work),
  };
  const stores = new Map<Store, NewStore>();
  for (const store of services.flatMap((service) => ownStoreOf(service) ?? []))
    stores.set(store, await store.plan(request));
  for (const [{ name }, { saved }] of stores) contents.stores[name] = saved;

  const isSet = (setting: string): boolean => Boolean(variables[setting]?.trim());
  const first = [FIRST].filter(isSet);
  const last = [LAST].filter(isSet);
  const migrations = [...stores.keys()].flatMap(({ setUp }) => setUp ?? []).filter(isSet);
  const identities = Array.from(stores.values(), ({ identity }) => identity);
  const cache = migrations.length > 0 ? MigrationCache.of(services, identities, options) : undefined;
  const setUps = new SetUps(services, stores, options);
  if (cache) await setUps.runWithCache(first.length > 0, migrations, cache);
  const uncached = cache ? last : [...first, ...migrations, ...last];
  if (!cache || uncached.length > 0) await setUps.run(uncached);
  snapshot.contents.written = withoutEmpty(snapshot.contents.written, temporaryFolders(environment));
  for (const delivery of snapshot.deliveries.values()) delivery.isInSnapshot = true;
}

class SetUps {
  private areStoresMade = false;

  constructor(
    private readonly services: ServiceSpec[],
    private readonly stores: ReadonlyMap<Store, NewStore>,
    private readonly options: SandboxOptions,
  ) {}

  async run(settings: readonly string[]): Promise<void> {
    const { contents } = this.options.snapshot;
    if (settings.length === 0 && ![...this.stores.values()].some(({ fill }) => fill)) return;
    await this.inSandbox((open) => this.runAll(settings, open));
    // Each layer costs every sandbox a mount, and without a set-up only the stores have changed.
    if (settings.length === 0)
      contents.written = Object.fromEntries(Object.entries(contents.written).filter(([key]) => !isFolderKey(key)));
  }

  /** The first set-up gets a sandbox and a layer of its own, since its result is never cached. */
  async runWithCache(hasFirst: boolean, migrations: readonly string[], cache: MigrationCache): Promise<void> {
    const { shells, snapshot } = this.options;
    const { notice } = shells.options;
    const key = hasFirst ? await this.inSandbox((open) => this.runFirst(open, cache)) : cache.keyIn(THIS_MACHINE);
    const names = migrations.join(' and ');
    if (!key) notice(`The result of ${names} is not kept between runs, since ${FIRST} writes to a store.`);
    else if (await timed('restore the kept migration', () => cache.restore(key))) {
      this.areStoresMade = true;
      return notice(`The inputs of ${names} are unchanged, so its earlier result is used.`);
    }

    const below = snapshot.contents.written;
    const keyAfter = await this.inSandbox(async (open) => {
      await this.runAll(migrations, open);
      return cache.keyIn(open.environment.machine);
    });
    // An input that was saved meanwhile may have been read in either version.
    if (key === keyAfter) await timed('keep the migration', () => cache.store(key, below));
  }

  /** Returns the key of the migration that follows, unless the first set-up has written to a store. */
  private async runFirst(open: OpenSandbox, cache: MigrationCache): Promise<string | undefined> {
    const readStores = (): Promise<unknown[]> =>
      Promise.all(Array.from(this.stores, ([store, made]) => made.writesSoFar(open.sandbox.siteOf(store))));
    const before = await readStores();
    await this.runAll([FIRST], open);
    return isDeepStrictEqual(before, await readStores()) ? cache.keyIn(open.environment.machine) : undefined;
  }

  private async runAll(settings: readonly string[], open: OpenSandbox): Promise<void> {
    const { shells, snapshot } = this.options;
    for (const setting of settings) await timed(setting, () => runSetUp(setting, shells, open));
    if (snapshot.isSealed) return;
    for (const [store, made] of this.stores)
      if (settings.includes(store.setUp ?? '') && (await made.isEmpty?.(open.sandbox.siteOf(store))))
        throw new UserError(
          `${store.setUp} left the sandboxes' database empty, so no plan ran. It may have written to your own: have it use the ${store.address} that it is given`,
        );
  }

  /** What the work writes becomes the snapshot's top layer. */
  private async inSandbox<T>(work: (open: OpenSandbox) => Promise<T>): Promise<T> {
    const { services, options } = this;
    const { snapshot } = options;
    const unmade = this.areStoresMade ? [] : [...this.stores];
    this.areStoresMade = true;
    for (const [{ name }, made] of unmade) {
      const folder = await made.makeDataFolder?.();
      if (folder) snapshot.contents.written = { ...snapshot.contents.written, [name]: [folder] };
    }
    const spec = { name: 'setup', kind: 'setup', services, shared: [], usesModel: false, isSealed: snapshot.isSealed };
    const sandbox = new Sandbox(spec, { ...options, isForSetUp: true });
    try {
      const environment = await sandbox.open().catch((error: unknown) => {
        throw error instanceof ServiceDown ? new UserError(`no plan ran, since ${error.message}`) : error;
      });
      for (const [store, made] of unmade)
        await timed(`prepare the sandboxes' ${store.title}`, async () => made.fill?.(sandbox.siteOf(store)));
      return await work({ sandbox, environment });
    } finally {
      await sandbox.stop();
      snapshot.contents.written = sandbox.layers.written;
    }
  }
}
