// Starts a run's shells, each in the environment of its place: outside the sandboxes, or in one.
import { setMaxListeners } from 'node:events';
import { type Machine, THIS_MACHINE } from '../../base/machine.ts';
import { numberSetting, type Variables } from '../../base/settings.ts';
import { Teardown } from '../../base/teardown.ts';
import { baseVariables } from '../../project/home/plan-variables.ts';
import { logPath } from '../../records/trail/run-id.ts';
import { Supervisor } from '../process/supervisor.ts';
import { type CommandOptions, type RunningCommand, runCommand } from './commands.ts';
import { type JobEnvironment, withAddresses } from './job-environment.ts';
import type { RunEnvironment } from './run-environment.ts';
import type { ServiceHost } from './service.ts';

const QUIET_MS = 10_000;

export interface ShellsOptions {
  /** Where the services' logs go, and the run that they are named for. */
  logs: string;
  run: string;
  /** How many shells will probably be started. */
  count: number;
  /** The limit for a plan, which also bounds a set-up; 0 for none. */
  timeoutMs: number;
  helpersFor: CommandOptions['helpersFor'];
  notice(text: string): void;
  onError(error: unknown): void;
}

export class Shells {
  readonly supervisor: Supervisor;
  /** The environment of whatever runs in no sandbox. */
  readonly outside: JobEnvironment;
  readonly teardown = new Teardown();
  private readonly launched: Variables;
  private readonly interruption = new AbortController();
  private environments = 0;

  constructor(
    environment: RunEnvironment,
    readonly options: ShellsOptions,
  ) {
    environment.config.variables.WARDEN_RUN_ID = options.run;
    this.launched = baseVariables(environment);
    const start = { cwd: environment.home.root, env: this.launched, shells: options.count };
    this.supervisor = new Supervisor(environment.workspace, start, options.onError);
    this.teardown.defer(() => this.supervisor.close());
    this.outside = this.environmentIn(THIS_MACHINE, {}, environment);
    setMaxListeners(0, this.signal);
  }

  /** Aborted when the run is interrupted. */
  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  /** Makes an environment on a machine, in which `variables` win over every other setting. */
  environmentIn(machine: Machine, variables: Variables, base: RunEnvironment = this.outside): JobEnvironment {
    return { ...withAddresses(base, variables, this.launched, `env-${this.environments++}`), machine };
  }

  /** `owner` is the sandbox that the services' logs are named for. */
  hostIn(environment: JobEnvironment, owner?: string): ServiceHost {
    const { variables, machine } = environment;
    const { logs, run, timeoutMs, notice } = this.options;
    const usual = Math.min(60, timeoutMs / 1000 || 60);
    return {
      variables,
      machine,
      readyMs: 1000 * numberSetting(variables, 'WARDEN_READY_TIMEOUT', usual, { min: 0.1, max: 86_400 }),
      notice,
      signal: this.signal,
      logOf: (service) => logPath(logs, ['service', service, ...(owner ? [owner] : [])].join('-'), run),
      run: (command, options) => this.run(command, environment, options),
    };
  }

  /** Runs a command of the config. With `endsWithRun`, an interrupt reaches it. */
  run(
    command: string,
    environment: JobEnvironment,
    options: Partial<CommandOptions> & { endsWithRun?: boolean },
  ): RunningCommand {
    const running = runCommand(command, this.supervisor, environment, {
      helpersFor: this.options.helpersFor,
      ...options,
    });
    const interrupt = (): void => this.supervisor.interrupt(running.shell, 'SIGTERM');
    if (options.endsWithRun) this.signal.addEventListener('abort', interrupt);
    if (options.endsWithRun && this.signal.aborted) interrupt();
    return running;
  }

  /** Gives the notice if the work takes long, so that a hang is not silent. */
  ifSlow<T>(notice: string, work: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.options.notice(notice), QUIET_MS);
    return work.finally(() => clearTimeout(timer));
  }

  /** Stops waiting for whatever is starting. */
  interrupt(): void {
    this.interruption.abort();
  }
}
