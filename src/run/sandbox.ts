import { messageOf } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { Teardown } from '../base/teardown.ts';
import { addressAt, libpqVariables, reservePort } from '../services/address.ts';
import { ADDRESS_VARIABLE, type ServiceName } from '../services/catalog.ts';
import type { Databases } from '../services/databases.ts';
import { type Host, Service, ServiceDown } from '../services/service.ts';
import type { SandboxSpec } from './job.ts';
import type { JobEnvironment } from './job-environment.ts';

/** What a sandbox is made from. */
export interface Supplies {
  /** With the shared addresses. */
  variables: Variables;
  databases?: Databases;
  /** Throws if a shared service that it stands on is down. */
  requireShared(services: readonly ServiceName[]): Promise<void>;
  environmentWith(addresses: Variables): JobEnvironment;
  hostIn(environment: JobEnvironment, owner: string): Host;
}

/** A database, and the services wired to it, for one job or one chain. */
export class Sandbox {
  /** Its database's URL, once there is one. */
  databaseUrl?: string;
  addresses: Variables = {};
  /** Set before `close`, to leave its database on the server. */
  keepsDatabase = false;
  private readonly teardown = new Teardown();
  private readonly services: Service[] = [];
  private cloning?: Promise<void>;
  private opening?: Promise<JobEnvironment>;

  constructor(
    private readonly spec: Pick<SandboxSpec, 'name' | 'services'>,
    private readonly supplies: Supplies,
  ) {}

  /** Starts on its database, and perhaps on its services, before they are needed. A failure waits for `open`. */
  prepare(withServices: boolean): void {
    (withServices ? this.start() : this.clone()).catch(() => {});
  }

  async open(): Promise<JobEnvironment> {
    const environment = await this.start();
    for (const service of this.services) await service.confirm();
    return environment;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.cloning, this.opening]);
    await this.teardown.unwind();
  }

  private clone(): Promise<void> {
    this.cloning ??= this.spec.services.includes('postgres') ? this.makeDatabase() : Promise.resolve();
    return this.cloning;
  }

  private async makeDatabase(): Promise<void> {
    await this.supplies.requireShared(['postgres']);
    const databases = this.supplies.databases as Databases;
    this.teardown.defer(
      () =>
        this.databaseUrl && (this.keepsDatabase ? databases.keep(this.databaseUrl) : databases.drop(this.databaseUrl)),
    );
    this.databaseUrl = await databases.clone().catch((error: unknown) => {
      throw new ServiceDown(`its database could not be made: ${messageOf(error)}`);
    });
  }

  private start(): Promise<JobEnvironment> {
    this.opening ??= this.startServices();
    return this.opening;
  }

  private async startServices(): Promise<JobEnvironment> {
    const { supplies, spec, teardown } = this;
    await this.clone();
    const { variables } = supplies;
    const names = spec.services.filter((service) => service !== 'postgres');
    const url = this.databaseUrl;
    const addresses: Variables = url ? { DATABASE_URL: url, ...libpqVariables(url, variables) } : {};
    for (const name of names) {
      const { port, release } = await reservePort();
      teardown.defer(release);
      addresses[ADDRESS_VARIABLE[name]] = addressAt(name, port, variables);
    }
    this.addresses = addresses;
    // Plans that run side by side must not drive one browser.
    const environment = supplies.environmentWith({
      ...addresses,
      AGENT_BROWSER_SESSION: `warden-${Math.random().toString(36).slice(2, 10)}`,
    });
    for (const name of names) {
      const service = new Service(name, supplies.hostIn(environment, spec.name));
      this.services.push(service);
      teardown.defer(() => service.stop());
      await service.start();
    }
    return environment;
  }
}
