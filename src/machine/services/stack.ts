import type { Variables } from '../../base/settings.ts';
import { timed } from '../../base/teardown.ts';
import type { ServiceSpec } from './graph.ts';
import { Service, ServiceDown, type ServiceHost } from './service.ts';

/** How each service's starts have gone in a run's sandboxes: `booted` if any succeeded, or else the failure. */
export type Boots = Map<string, ServiceDown | 'booted'>;

export interface StackOptions {
  /** A service that is up already is used as it is. */
  mayFind?: boolean;
  boots?: Boots;
  /** The services run beside the user's, on other ports. */
  isBesideUser?: boolean;
}

/** The services of one place: those that a run shares, or a sandbox's own. */
export class ServiceStack {
  /** Whether one of the services has died. */
  hasLostOne = false;
  private readonly services = new Map<string, Service>();
  /** Each service's start, by name. It resolves to undefined once the service is ready, or to why it is not. */
  private readonly starts = new Map<string, Promise<ServiceDown | undefined>>();

  constructor(
    private readonly host: ServiceHost,
    private readonly options: StackOptions,
  ) {}

  get(name: string): Service | undefined {
    return this.services.get(name);
  }

  /** Starts each service as soon as those it depends on are ready. A failure is thrown later, by `require`. */
  async bringUp(specs: readonly ServiceSpec[]): Promise<void> {
    await Promise.all(
      specs.flatMap((spec) => (spec.start ? this.starts.getOrInsertComputed(spec.name, () => this.start(spec)) : [])),
    );
  }

  /** Throws `ServiceDown` unless all these services are up. One that a plan left stopped or changed is started again. */
  async require(specs: readonly Pick<ServiceSpec, 'name'>[]): Promise<void> {
    for (const service of specs.flatMap(({ name }) => this.services.get(name) ?? [])) {
      if (Object.keys(service.plansVariables).length > 0) await this.control(service, 'stop', {});
      service.plansVariables = {};
      if (service.state === 'paused')
        this.starts.set(
          service.spec.name,
          service.start().then(() => undefined, keepDown),
        );
      const down = await this.check(service);
      if (down) throw down;
    }
  }

  /** Returns why a service is down, if it is. The plan that used it last is told of a death, once. */
  async check(service: Service): Promise<ServiceDown | undefined> {
    const { name } = service.spec;
    const known = await this.starts.get(name);
    const death = known ? undefined : await service.confirm().then(() => undefined, keepDown);
    if (death) {
      this.starts.set(name, Promise.resolve(death));
      this.hasLostOne = true;
      service.report({ what: death.message, isDeath: true });
    }
    return known ?? death;
  }

  /** Does `stop`, `start` or `restart` for a plan. If the service had died, that is reported first. */
  async control(service: Service, action: string, variables: Variables): Promise<void> {
    const isDead = await this.checkBeforeStop(service);
    Object.assign(service.plansVariables, variables);
    if (action !== 'start' || isDead || Object.keys(variables).length > 0) await service.stop('paused');
    this.starts.set(service.spec.name, Promise.resolve(undefined));
    if (action === 'stop' || service.state !== 'paused') return;
    await service.start().catch((error: unknown) => service.stop('paused').then(() => Promise.reject(error)));
  }

  /** Stops the chosen services, and those that are down, so that the next `bringUp` starts them anew. */
  async forget(isChosen: (spec: ServiceSpec) => boolean): Promise<void> {
    await this.checkAll();
    for (const [name, service] of [...this.services].toReversed()) {
      if (!isChosen(service.spec) && !(await this.starts.get(name))) continue;
      await timed(`stop ${service.spec.title}`, () => service.stop());
      this.services.delete(name);
      this.starts.delete(name);
    }
  }

  /** Reports any death to the plan that last used the service, and then stops reporting to those plans. */
  async checkAll(): Promise<void> {
    await Promise.allSettled(this.starts.values());
    // An interrupt from a terminal may have reached the services too.
    if (!this.host.signal.aborted)
      await Promise.allSettled(Array.from(this.services.values(), (one) => this.checkBeforeStop(one)));
    for (const service of this.services.values()) service.reportTo(undefined);
  }

  stop(): Promise<void> {
    return this.forget(() => true);
  }

  private async checkBeforeStop(service: Service): Promise<ServiceDown | undefined> {
    await service.settle();
    return this.check(service);
  }

  private async start(spec: ServiceSpec): Promise<ServiceDown | undefined> {
    const { host } = this;
    const { mayFind, boots } = this.options;
    const service = new Service(spec, host);
    this.services.set(spec.name, service);
    try {
      if (mayFind && (await service.isUp())) {
        service.state = 'found';
        const title = spec.title.charAt(0).toUpperCase() + spec.title.slice(1);
        host.notice(`${title} was already up, so warden uses it and leaves it running.`);
        return undefined;
      }
      await this.require(spec.after.map((name) => ({ name })));
      const earlier = boots?.get(spec.name);
      if (earlier instanceof ServiceDown) return earlier;
      if (!host.signal.aborted) await timed(`start ${spec.title}`, () => service.start());
      boots?.set(spec.name, 'booted');
      return undefined;
    } catch (error) {
      if (service.state === 'started' && !boots?.has(spec.name)) boots?.set(spec.name, keepDown(error));
      // A service that failed to start may have ignored its port. Its stop command would then stop the user's own.
      await service.stop('stopped', !this.options.isBesideUser);
      return keepDown(error);
    }
  }
}

export function keepDown(error: unknown): ServiceDown {
  if (error instanceof ServiceDown) return error;
  throw error;
}
