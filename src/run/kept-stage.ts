import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, writing } from '../base/files.ts';
import { Workspace } from '../base/workspace.ts';
import { prepareLibrary } from '../home/library.ts';
import { maskFile } from '../secrets/mask-file.ts';
import type { Masker } from '../secrets/masker.ts';
import { isStore } from '../services/graph.ts';
import type { RunEnvironment } from '../services/run-environment.ts';
import { Stage, type StageOptions } from './stage.ts';

/** A stage that belongs to no run, for `--watch` and `warden up`. Its logs go straight to `logs/`. */
export class KeptStage {
  private current?: { stage: Stage; workspace: Workspace; settings: string; run: string };

  constructor(private readonly options: Pick<StageOptions, 'notice' | 'onError'>) {}

  /** The same stage as before, unless a setting has changed. */
  async for(environment: RunEnvironment, timeoutMs: number): Promise<Stage> {
    const { home, variables, config, expectedRun } = environment;
    // These two are new for each run.
    const { WARDEN_RUN_ID, WARDEN_LIB, ...lasting } = variables;
    const settings = JSON.stringify([Object.entries(lasting).sort(), config.declarations]);
    if (this.current?.settings === settings) return this.current.stage;
    await this.close();
    writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
    // A run's own workspace goes when that run ends.
    const workspace = Workspace.outside(home);
    const library = prepareLibrary(home, workspace);
    const own = {
      ...environment,
      workspace,
      library,
      config: { ...config, variables: { ...config.variables, WARDEN_LIB: library.dir } },
    };
    const stage = new Stage(own, {
      ...this.options,
      logs: home.logs,
      run: expectedRun,
      count: 4,
      timeoutMs,
    });
    this.current = { stage, workspace, settings, run: expectedRun };
    return stage;
  }

  /** Masks the services' logs for the secrets that a run has come to know. */
  learnFrom(masker: Masker): void {
    if (!this.current) return;
    const { stage, run } = this.current;
    const { home, masker: own } = stage.shells.outside;
    const known = own.count;
    own.learnFrom(masker);
    if (own.count === known && own !== masker) return;
    for (const name of listDirectory(home.logs))
      if (name.startsWith('service-') && name.endsWith(`${run}.log`)) maskFile(join(home.logs, name), own);
  }

  /** Stops the services that run the project's code, so that the next run starts them anew. */
  async forgetPrograms(): Promise<void> {
    await this.current?.stage.stack.forget((service) => !isStore(service));
  }

  /** The next run takes a new one. */
  async forgetSnapshot(): Promise<void> {
    await this.current?.stage.forgetSnapshot();
  }

  interrupt(): void {
    this.current?.stage.shells.interrupt();
  }

  async close(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.stage.close();
    current?.workspace.remove();
  }
}
