import { getOrAdd } from '../base/groups.ts';
import type { ServiceSpec } from './graph.ts';
import { type Host, Service, ServiceDown } from './service.ts';

/** The services of one place: those that a run shares, or a sandbox's own. */
export class Stack {
  private readonly services = new Map<string, Service>();
  /** Settles when the service is ready, or with why it is not. */
  private readonly starts = new Map<string, Promise<ServiceDown | undefined>>();

  /** With `mayFind`, a service that is up already is used as it is. */
  constructor(
    private readonly host: Host,
    private readonly mayFind: boolean,
  ) {}

  get(name: string): Service | undefined {
    return this.services.get(name);
  }

  /** Starts each as soon as those before it are ready. A failure waits for `require`. */
  async bringUp(specs: readonly ServiceSpec[]): Promise<void> {
    await Promise.all(
      specs.flatMap((spec) => (spec.start ? getOrAdd(this.starts, spec.name, () => this.start(spec)) : [])),
    );
  }

  /** Throws `ServiceDown` unless all of these are there. One that a plan left stopped is started again. */
  async require(specs: readonly Pick<ServiceSpec, 'name'>[]): Promise<void> {
    for (const { name } of specs) {
      const service = this.services.get(name);
      if (service?.state === 'paused')
        this.starts.set(
          name,
          service.start().then(() => undefined, keepDown),
        );
      const down = await this.starts.get(name);
      if (down) throw down;
      await service?.confirm().catch((error: unknown) => {
        this.starts.set(name, Promise.resolve(keepDown(error)));
        throw error;
      });
    }
  }

  /** Stops the chosen services, and those that are down, so that the next `bringUp` starts them anew. */
  async forget(isChosen: (spec: ServiceSpec) => boolean): Promise<void> {
    for (const [name, service] of [...this.services].toReversed()) {
      if (!isChosen(service.spec) && !(await this.require([service.spec]).catch(keepDown))) continue;
      await service.stop();
      this.services.delete(name);
      this.starts.delete(name);
    }
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.starts.values());
    for (const [name, service] of this.services) {
      const death = service.lateDeath();
      if (death && !(await this.starts.get(name)?.catch(() => true))) this.host.notice(`Warning: ${death}`);
    }
    await this.forget(() => true);
  }

  private async start(spec: ServiceSpec): Promise<ServiceDown | undefined> {
    const { host } = this;
    const service = new Service(spec, host);
    this.services.set(spec.name, service);
    try {
      if (this.mayFind && (await service.isUp())) {
        service.state = 'found';
        const title = spec.title.charAt(0).toUpperCase() + spec.title.slice(1);
        host.notice(`${title} was already up, so warden uses it and leaves it running.`);
        return undefined;
      }
      await this.require(spec.after.map((name) => ({ name })));
      if (!host.signal.aborted) await service.start();
      return undefined;
    } catch (error) {
      await service.stop();
      return keepDown(error);
    }
  }
}

export function keepDown(error: unknown): ServiceDown {
  if (error instanceof ServiceDown) return error;
  throw error;
}
