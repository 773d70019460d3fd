// What plans run on: the shells, the shared services and the template. It can outlast a run.
import { setMaxListeners } from 'node:events';
import { type Enclosure, THIS_MACHINE } from '../base/enclosure.ts';
import { numberSetting, type Variables } from '../base/settings.ts';
import { Teardown } from '../base/teardown.ts';
import { isStore, type ServiceSpec, withEarlier } from '../services/graph.ts';
import type { Host } from '../services/service.ts';
import { keepDown, Stack } from '../services/stack.ts';
import type { Environment } from '../session/environment.ts';
import { baseVariables } from '../session/plan-variables.ts';
import { logPath } from '../trail/run-id.ts';
import { type CommandOptions, type RunningCommand, runCommand } from './commands.ts';
import type { Job } from './job.ts';
import { type JobEnvironment, withAddresses } from './job-environment.ts';
import { needsOwnDatabase } from './placement.ts';
import { Supervisor } from './process/supervisor.ts';
import { answerFrom } from './questions.ts';
import { Template } from './template.ts';

const POSTGRES = [{ name: 'postgres' }];

export interface StageOptions {
  graph: ServiceSpec[];
  /** Where the services' logs go, and the run that they are named for. */
  logs: string;
  run: string;
  /** How many shells it will probably start. */
  shells: number;
  /** The limit for a plan, which also bounds a set-up; 0 for none. */
  timeoutMs: number;
  /** A stage that holds the shared services and the template in this one's place, so that they outlast it. */
  kept?: Stage;
  notice(text: string): void;
  onError(error: unknown): void;
}

/** The services that the whole run shares, of those that these jobs need. */
export function sharedServicesOf(jobs: readonly Job[], graph: readonly ServiceSpec[]): ServiceSpec[] {
  const needed = new Set(
    jobs
      .flatMap((job) => (job.isWithheld ? [] : [...job.sharedServices, ...(needsOwnDatabase(job) ? POSTGRES : [])]))
      .map(({ name }) => name),
  );
  return withEarlier(
    graph.filter(({ name }) => needed.has(name)),
    graph,
  );
}

export class Stage {
  readonly supervisor: Supervisor;
  readonly graph: ServiceSpec[];
  /** The environment of every job that has no sandbox. */
  readonly shared: JobEnvironment;
  readonly stack: Stack;
  private ownTemplate?: Template;
  private readonly launched: Variables;
  private readonly teardown = new Teardown();
  private readonly interruption = new AbortController();
  private environments = 0;

  constructor(
    environment: Environment,
    private readonly options: StageOptions,
  ) {
    environment.config.variables.WARDEN_RUN_ID = options.run;
    this.launched = baseVariables(environment);
    this.graph = options.graph;
    const start = { cwd: environment.home.root, env: this.launched, shells: options.shells };
    this.supervisor = new Supervisor(environment.workspace, start, options.onError);
    this.teardown.defer(() => this.supervisor.close());
    this.shared = this.environmentWith({}, THIS_MACHINE, environment);
    this.stack = options.kept?.stack ?? new Stack(this.hostIn(this.shared), true);
    if (!options.kept) this.teardown.defer(() => this.stack.stop());
    setMaxListeners(0, this.interruption.signal);
  }

  get variables(): Variables {
    return this.shared.environment.variables;
  }

  get timeoutMs(): number {
    return this.options.timeoutMs;
  }

  get template(): Template | undefined {
    return (this.options.kept ?? this).ownTemplate;
  }

  /** Brings up what these jobs share, and the template of their databases. What is up already stays. */
  async open(jobs: readonly Job[]): Promise<void> {
    const { stack } = this;
    // What has gone down since an earlier run gets another try.
    await stack.forget(() => false);
    const wanted = sharedServicesOf(jobs, this.graph);
    await stack.bringUp(withEarlier(wanted.filter(isStore), this.graph));
    // Before any server connects to the user's database, which could then not be copied.
    const user = jobs.find(needsOwnDatabase);
    if (user && !this.template && !(await stack.require(POSTGRES).catch(keepDown)))
      await (this.options.kept ?? this).makeTemplate(user.sandbox?.isSealed ?? false);
    await stack.bringUp(wanted);
  }

  async requireTemplate(): Promise<Template> {
    await this.stack.require(POSTGRES);
    return this.template as Template;
  }

  environmentWith(
    addresses: Variables,
    enclosure: Enclosure,
    base: Environment = this.shared.environment,
  ): JobEnvironment {
    const name = `env-${this.environments++}`;
    return { ...withAddresses(base, addresses, { launched: this.launched, graph: this.graph, name }), enclosure };
  }

  hostIn(
    environment: JobEnvironment,
    owner?: string,
  ): Omit<Host, 'run'> & { run(...args: Parameters<Host['run']>): RunningCommand } {
    const { variables } = environment.environment;
    const { logs, run, timeoutMs, notice } = this.options;
    const seconds = numberSetting(variables, 'WARDEN_READY_TIMEOUT', Math.min(60, timeoutMs / 1000 || 60), {
      min: 0.1,
      max: 86_400,
    });
    return {
      variables,
      enclosure: environment.enclosure,
      readyMs: 1000 * seconds,
      notice,
      signal: this.interruption.signal,
      logOf: (service) => logPath(logs, ['service', service, ...(owner ? [owner] : [])].join('-'), run),
      run: (command, options) => this.run(command, environment, options),
    };
  }

  /** Runs a command of the config. */
  run(command: string, environment: JobEnvironment, options: Partial<CommandOptions>): RunningCommand {
    return runCommand(command, this.supervisor, environment, {
      answerer: (question) => answerFrom(undefined, question),
      ...options,
    });
  }

  notice(text: string): void {
    this.options.notice(text);
  }

  /** Stops waiting for whatever is starting. */
  interrupt(): void {
    this.interruption.abort();
  }

  close(): Promise<void> {
    return this.teardown.unwind();
  }

  private async makeTemplate(isSealed: boolean): Promise<void> {
    const template = await Template.on(this);
    this.ownTemplate = template;
    try {
      await template.make(isSealed);
      this.teardown.defer(() => template.close());
    } catch (error) {
      this.ownTemplate = undefined;
      await template.close();
      throw error;
    }
  }
}
