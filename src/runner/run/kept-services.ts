import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, writing } from '../../base/files.ts';
import { maskFile } from '../../base/secrets/mask-file.ts';
import type { Masker } from '../../base/secrets/masker.ts';
import { Workspace } from '../../base/workspace.ts';
import { isStore } from '../../machine/services/graph.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import { prepareLibrary } from '../../project/home/library.ts';
import { SharedServices, type SharedServicesOptions } from './shared-services.ts';

/** Shared services that belong to no run, for `--watch` and `warden up`. Their logs go straight to `logs/`. */
export class KeptServices {
  private current?: { shared: SharedServices; workspace: Workspace; settings: string; run: string };

  constructor(private readonly options: Pick<SharedServicesOptions, 'notice' | 'onError'>) {}

  /** Returns the same services as the last call did, unless a setting has changed. */
  async for(environment: RunEnvironment, timeoutMs: number): Promise<SharedServices> {
    const { home, variables, config, expectedRun } = environment;
    // The run's id and the library's folder are new for each run, so they do not count as settings.
    const { WARDEN_RUN_ID, WARDEN_LIB, ...lasting } = variables;
    const settings = JSON.stringify([Object.entries(lasting).sort(), config.declarations]);
    if (this.current?.settings === settings) return this.current.shared;
    await this.close();
    writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
    // The services need a workspace of their own, since a run's is removed when that run ends.
    const workspace = Workspace.outside(home);
    const library = prepareLibrary(home, workspace);
    const own = {
      ...environment,
      workspace,
      library,
      config: { ...config, variables: { ...config.variables, WARDEN_LIB: library.dir } },
    };
    const shared = new SharedServices(own, {
      ...this.options,
      logs: home.logs,
      run: expectedRun,
      count: 4,
      timeoutMs,
    });
    this.current = { shared, workspace, settings, run: expectedRun };
    return shared;
  }

  /** Masks the services' logs for the secrets that a run has come to know. */
  learnFrom(masker: Masker): void {
    if (!this.current) return;
    const { shared, run } = this.current;
    const { home, masker: own } = shared.shells.outside;
    const known = own.count;
    own.learnFrom(masker);
    if (own.count === known && own !== masker) return;
    for (const name of listDirectory(home.logs))
      if (name.startsWith('service-') && name.endsWith(`${run}.log`)) maskFile(join(home.logs, name), own);
  }

  /** Stops the services that run the project's code, so that the next run starts them anew. */
  async forgetPrograms(): Promise<void> {
    await this.current?.shared.stack.forget((service) => !isStore(service));
  }

  /** Drops the snapshot, so that the next run takes a new one. */
  async forgetSnapshot(): Promise<void> {
    await this.current?.shared.forgetSnapshot();
  }

  interrupt(): void {
    this.current?.shared.shells.interrupt();
  }

  async close(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.shared.close();
    current?.workspace.remove();
  }
}
