// Everything that plans run on: the shells, the shared services and the sandboxes. It can outlast a run.
import { setMaxListeners } from 'node:events';
import { messageOf, UserError } from '../base/errors.ts';
import { numberSetting, type Variables } from '../base/settings.ts';
import { Teardown } from '../base/teardown.ts';
import { indent, plural } from '../base/text.ts';
import { addressAt, libpqVariables, reservePort } from '../services/address.ts';
import {
  ADDRESS_VARIABLE,
  addressOf,
  commandOf,
  isWeb,
  SERVICE_TITLE,
  SERVICES,
  type ServiceName,
} from '../services/catalog.ts';
import type { Databases } from '../services/databases.ts';
import { type Host, Service, ServiceDown } from '../services/service.ts';
import type { Environment } from '../session/environment.ts';
import { baseVariables } from '../session/plan-variables.ts';
import { logPath } from '../trail/run-id.ts';
import { type CommandOptions, type RunningCommand, runCommand } from './commands.ts';
import type { Job } from './job.ts';
import { type JobEnvironment, withAddresses } from './job-environment.ts';
import { needsOwnDatabase } from './placement.ts';
import { Supervisor } from './process/supervisor.ts';
import { answerFrom } from './questions.ts';
import type { Supplies } from './sandbox.ts';

export interface StageOptions {
  /** Where the services' logs go, and the run that they are named for. */
  logs: string;
  run: string;
  /** How many shells it will probably start. */
  shells: number;
  /** The limit for a plan, which also bounds a set-up; 0 for none. */
  timeoutMs: number;
  /** A stage that holds the shared services in this one's place, so that they outlast it. */
  kept?: Stage;
  notice(text: string): void;
  onError(error: unknown): void;
}

/** The services that the whole run shares, of those that these jobs need. */
export function sharedServicesOf(jobs: readonly Job[]): ServiceName[] {
  const needed = new Set(
    jobs.flatMap((job) =>
      job.isWithheld
        ? []
        : [...job.sharedServices, ...(job.sandbox?.services.filter((one) => one === 'postgres') ?? [])],
    ),
  );
  return SERVICES.filter((service) => needed.has(service));
}

export class Stage implements Supplies {
  readonly supervisor: Supervisor;
  /** The environment of every job that has no sandbox. */
  shared: JobEnvironment;
  databases?: Databases;
  private readonly launched: Variables;
  /** `found` marks one that was already up. */
  private readonly services: Map<ServiceName, Service | ServiceDown | 'found'>;
  /** The addresses of the services for which the config gives none. */
  private readonly chosen: Variables;
  private readonly teardown = new Teardown();
  private readonly interruption = new AbortController();
  private environments = 0;

  constructor(
    environment: Environment,
    private readonly options: StageOptions,
  ) {
    const env: Variables = { ...baseVariables(environment), WARDEN_RUN_ID: options.run };
    environment.config.variables.WARDEN_RUN_ID = options.run;
    this.launched = env;
    this.services = options.kept?.services ?? new Map();
    this.chosen = options.kept?.chosen ?? {};
    this.supervisor = new Supervisor(
      environment.workspace,
      { cwd: environment.home.root, env, shells: options.shells },
      options.onError,
    );
    this.teardown.defer(() => this.supervisor.close());
    this.shared = withAddresses(environment, {}, env, 'env');
    setMaxListeners(0, this.interruption.signal);
  }

  get variables(): Variables {
    return this.shared.environment.variables;
  }

  /** Brings up what these jobs share, and the template of their databases. What is up already stays. */
  async open(jobs: readonly Job[]): Promise<void> {
    const keeper = this.options.kept ?? this;
    // What has gone down since an earlier run gets another try.
    for (const name of [...this.services.keys()])
      await this.requireShared([name]).catch(() => this.services.delete(name));
    const wanted = sharedServicesOf(jobs).filter(
      (name) => commandOf(name, 'START', this.variables) && !this.services.has(name),
    );
    for (const name of wanted) if (!addressOf(name, keeper.variables)) await keeper.chooseAddress(name);
    if (keeper !== this && Object.keys(this.chosen).length > 0) this.shared = this.environmentWith(this.chosen);
    const start = (names: readonly ServiceName[]): Promise<unknown> =>
      Promise.all(wanted.filter((name) => names.includes(name)).map((name) => keeper.start(name)));
    await start(['postgres', 'redis']);
    // Before any server connects to the user's database, which could then not be copied.
    const needsTemplate = jobs.some(needsOwnDatabase);
    if (needsTemplate && !this.databases && !(this.services.get('postgres') instanceof ServiceDown))
      await this.makeTemplate();
    await start(['server']);
    await start(['app']);
  }

  async requireShared(names: readonly ServiceName[]): Promise<void> {
    for (const name of names) {
      const service = this.services.get(name);
      if (service instanceof ServiceDown) throw service;
      if (service !== 'found') await service?.confirm();
    }
  }

  environmentWith(addresses: Variables): JobEnvironment {
    return withAddresses(this.shared.environment, addresses, this.launched, `env-${++this.environments}`);
  }

  hostIn(environment: JobEnvironment, owner?: string): Host {
    const { variables } = environment.environment;
    const { logs, run, timeoutMs } = this.options;
    const readyMs =
      1000 *
      numberSetting(variables, 'WARDEN_READY_TIMEOUT', Math.min(60, timeoutMs / 1000 || 60), { min: 0.1, max: 86_400 });
    return {
      variables,
      readyMs,
      notice: this.options.notice,
      signal: this.interruption.signal,
      run: (command, { log, ...rest }) =>
        this.run(command, environment, {
          ...rest,
          log: log && logPath(logs, ['service', log, ...(owner ? [owner] : [])].join('-'), run),
        }),
    };
  }

  /** Runs a command of the config. */
  run(command: string, environment: JobEnvironment, options: Partial<CommandOptions>): RunningCommand {
    return runCommand(command, this.supervisor, environment, {
      answerer: (question) => answerFrom(undefined, question),
      ...options,
    });
  }

  private notice(text: string): void {
    this.options.notice(text);
  }

  /** Stops waiting for whatever is starting. */
  interrupt(): void {
    this.interruption.abort();
  }

  close(): Promise<void> {
    return this.teardown.unwind();
  }

  private async chooseAddress(name: ServiceName): Promise<void> {
    const { port, release } = await reservePort();
    this.teardown.defer(release);
    this.chosen[ADDRESS_VARIABLE[name]] = addressAt(name, port, this.variables);
    this.shared = this.environmentWith(this.chosen);
  }

  private async start(name: ServiceName): Promise<void> {
    const service = new Service(name, this.hostIn(this.shared));
    try {
      if (this.interruption.signal.aborted) return;
      if (await service.isUp()) {
        this.notice(`${capitalized(SERVICE_TITLE[name])} was already up, so warden uses it and leaves it running.`);
        this.services.set(name, 'found');
        return;
      }
      if (isWeb(name)) await this.requireShared(SERVICES.slice(0, SERVICES.indexOf(name)));
      this.teardown.defer(() => service.stop());
      await service.start();
      this.services.set(name, service);
    } catch (error) {
      if (!(error instanceof ServiceDown)) throw error;
      this.services.set(name, error);
      await service.stop();
    }
  }

  private async makeTemplate(): Promise<void> {
    const { variables } = this;
    if (!variables.DATABASE_URL)
      throw new UserError('sandboxes need a Postgres server; set DATABASE_URL, or WARDEN_POSTGRES_START');
    const databases = new (await import('../services/databases.ts')).Databases(variables.DATABASE_URL, variables);
    this.teardown.defer(() =>
      databases
        .close()
        .catch((error: unknown) =>
          this.notice(`Could not drop the sandboxes' databases (${messageOf(error)}). The next run drops them.`),
        ),
    );
    const orphans = await databases.open();
    if (orphans.length > 0) this.notice(`Dropped ${plural(orphans.length, 'database')} that a killed run had left.`);
    const command = variables.WARDEN_POSTGRES_SETUP?.trim();
    await databases.makeTemplate(command ? (url) => this.setUp(command, url) : undefined);
    this.databases = databases;
  }

  private async setUp(command: string, url: string): Promise<void> {
    const { logs, run, timeoutMs } = this.options;
    const environment = this.environmentWith({ DATABASE_URL: url, ...libpqVariables(url, this.variables) });
    const running = this.run(command, environment, { log: logPath(logs, 'service-postgres-setup', run), timeoutMs });
    const interrupt = (): void => this.supervisor.interrupt(running.shell, 'SIGTERM');
    this.interruption.signal.addEventListener('abort', interrupt);
    if (this.interruption.signal.aborted) interrupt();
    const status = await running.exited;
    await running.stop();
    if (status === 0 && !running.hasRecordedFailure()) return;
    const how = status === undefined ? 'did not finish' : `failed with status ${status}`;
    throw new UserError(
      `WARDEN_POSTGRES_SETUP ${how}, so there are no sandboxes and no plan ran.\n${indent(running.tail(), '  ')}`.trimEnd(),
    );
  }
}

function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
