import { type Enclosure, THIS_MACHINE } from '../base/enclosure.ts';
import { messageOf, UserError } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { Teardown } from '../base/teardown.ts';
import { connectionOf } from '../database/url.ts';
import type { Seal } from '../sandbox/seal.ts';
import { SEALED_VARIABLE } from '../sandbox/sealing.ts';
import { addressAt, libpqVariables, reservePort } from '../services/address.ts';
import { ServiceDown } from '../services/service.ts';
import { Stack } from '../services/stack.ts';
import type { SandboxSpec } from './job.ts';
import type { JobEnvironment } from './job-environment.ts';
import type { Stage } from './stage.ts';

/** A database and the services wired to it, in a box if it is sealed. */
export class Sandbox {
  /** The URL of its database from outside, once there is one. */
  databaseUrl?: string;
  /** The variables that it sets. */
  addresses: Variables = {};
  /** Set before `close`, to leave its database on the server. */
  keepsDatabase = false;
  /** How long it took to bring up. */
  bootMs = 0;
  /** The plans that have run in it, in order. */
  readonly served = new Set<string>();
  seal?: Seal;
  stack?: Stack;
  private readonly teardown = new Teardown();
  private cloning?: Promise<void>;
  private opening?: Promise<JobEnvironment>;

  /** With `template`, it leads to that database, and makes no copy. */
  constructor(
    readonly spec: Omit<SandboxSpec, 'members'>,
    private readonly stage: Stage,
    private readonly options: { template?: string; isInteractive?: boolean } = {},
  ) {}

  /** Starts on its database, and perhaps on its services, before they are needed. A failure waits for `open`. */
  prepare(withServices: boolean): void {
    (withServices ? this.start() : this.clone()).catch(() => {});
  }

  async open(): Promise<JobEnvironment> {
    const environment = await this.start();
    await this.stack?.require(this.spec.services);
    return environment;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.cloning, this.opening]);
    await this.teardown.unwind();
  }

  private clone(): Promise<void> {
    this.databaseUrl ??= this.options.template;
    this.cloning ??=
      this.spec.hasDatabase && !this.databaseUrl ? this.timed(() => this.makeDatabase()) : Promise.resolve();
    return this.cloning;
  }

  private async makeDatabase(): Promise<void> {
    const { databases } = await this.stage.requireTemplate();
    this.teardown.defer(
      () =>
        this.databaseUrl && (this.keepsDatabase ? databases.keep(this.databaseUrl) : databases.drop(this.databaseUrl)),
    );
    this.databaseUrl = await databases.clone().catch((error: unknown) => {
      throw new ServiceDown(`its database could not be made: ${messageOf(error)}`);
    });
  }

  private start(): Promise<JobEnvironment> {
    this.opening ??= this.clone().then(() => this.timed(() => this.startServices()));
    return this.opening;
  }

  private async startServices(): Promise<JobEnvironment> {
    const { stage, spec } = this;
    const enclosure = spec.isSealed ? await this.openBox() : THIS_MACHINE;
    this.addresses = spec.isSealed ? this.sealedVariables() : await this.movedAddresses();
    // Plans that run side by side must not drive one browser.
    const session = { AGENT_BROWSER_SESSION: `warden-${Math.random().toString(36).slice(2, 10)}` };
    const environment = stage.environmentWith({ ...this.addresses, ...session }, enclosure);
    const stack = new Stack(stage.hostIn(environment, spec.name), false);
    this.stack = stack;
    this.teardown.defer(() => stack.stop());
    await stack.bringUp(spec.services);
    return environment;
  }

  private async openBox(): Promise<Enclosure> {
    const { stage, spec, databaseUrl } = this;
    const { Seal } = await import('../sandbox/seal.ts');
    const server = stage.template?.server;
    const database =
      databaseUrl && server ? { server, name: connectionOf(databaseUrl, stage.variables).database } : undefined;
    const seal = new Seal(stage.shared.environment, stage.graph, {
      ...spec,
      database,
      isInteractive: this.options.isInteractive,
    });
    this.seal = seal;
    this.teardown.defer(() => seal.close());
    const box = await seal.open().catch((error: unknown) => {
      throw error instanceof UserError ? error : new ServiceDown(`its sandbox could not be made: ${messageOf(error)}`);
    });
    this.teardown.defer(() => stage.supervisor.leave(box));
    return box;
  }

  /** Every address stays as it is configured. */
  private sealedVariables(): Variables {
    const { variables } = this.stage;
    return { ...(this.databaseUrl && libpqVariables(variables.DATABASE_URL ?? '', variables)), [SEALED_VARIABLE]: '1' };
  }

  private async movedAddresses(): Promise<Variables> {
    const { variables } = this.stage;
    const url = this.databaseUrl;
    const addresses: Variables = url ? { DATABASE_URL: url, ...libpqVariables(url, variables) } : {};
    for (const service of this.spec.services.filter(({ address }) => variables[address])) {
      const { port, release } = await reservePort();
      this.teardown.defer(release);
      addresses[service.address] = addressAt(service, port, variables);
    }
    return addresses;
  }

  private async timed<T>(work: () => Promise<T>): Promise<T> {
    const startedAt = Date.now();
    try {
      return await work();
    } finally {
      this.bootMs += Date.now() - startedAt;
    }
  }
}
