import { mkdirSync } from 'node:fs';
import { writing } from '../base/files.ts';
import { Workspace } from '../base/workspace.ts';
import { prepareLibrary } from '../home/library.ts';
import { ADDRESS_VARIABLE, SERVICES, settingName } from '../services/catalog.ts';
import type { Environment } from '../session/environment.ts';
import { Stage, type StageOptions } from './stage.ts';

/** A stage that belongs to no run, for `--watch` and `warden up`. Its logs go straight to `logs/`. */
export class KeptStage {
  private current?: { stage: Stage; workspace: Workspace; settings: string };

  constructor(private readonly options: Pick<StageOptions, 'notice' | 'onError'>) {}

  /** The same stage as before, unless the settings of the services have changed. */
  async for(environment: Environment, timeoutMs: number): Promise<Stage> {
    const { home, variables, config, expectedRun } = environment;
    const names = SERVICES.flatMap((service) => [ADDRESS_VARIABLE[service], settingName(service, 'START')]);
    const settings = JSON.stringify(names.map((name) => variables[name]));
    if (this.current?.settings === settings) return this.current.stage;
    await this.close();
    writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
    // A run's own workspace goes when that run ends.
    const workspace = new Workspace(home.root);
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
      shells: SERVICES.length,
      timeoutMs,
    });
    this.current = { stage, workspace, settings };
    return stage;
  }

  interrupt(): void {
    this.current?.stage.interrupt();
  }

  async close(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.stage.close();
    current?.workspace.remove();
  }
}
