import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { isDirectory } from '../../base/files.ts';
import { realPath } from '../../base/links.ts';
import type { Variables } from '../../base/settings.ts';
import { Teardown, timed } from '../../base/teardown.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import { noteSandbox } from '../../records/trail/sandbox-files.ts';
import { trustedBundle } from '../addresses/certificate.ts';
import { PortForwards } from '../addresses/port-forwards.ts';
import type { Fakes } from '../fakes/fakes.ts';
import { variablesFor } from '../fakes/trust.ts';
import type { SandboxSpec } from '../jobs/job.ts';
import type { Mirror } from '../outputs/mirror.ts';
import { Outputs } from '../outputs/outputs.ts';
import type { Faking } from '../services/faking.ts';
import { hasAddress, isStore, ownStoreOf, type ServiceSpec } from '../services/graph.ts';
import type { JobEnvironment } from '../services/job-environment.ts';
import { ServiceDown } from '../services/service.ts';
import type { Shells } from '../services/shells.ts';
import { type Boots, ServiceStack } from '../services/stack.ts';
import type { SavedStore, Store, StorePlace, StoreSite } from '../stores/interface/store.ts';
import type { Interior, InteriorRequest } from './interior.ts';
import type { Layers } from './layers.ts';
import { openSealed } from './sealed.ts';
import type { Sealing, Snapshot } from './snapshot.ts';
import { openUnsealed } from './unsealed.ts';

export interface SandboxOptions extends Pick<InteriorRequest, 'journal' | 'isInteractive' | 'isForSetUp'> {
  shells: Shells;
  faking: Faking;
  snapshot: Snapshot;
  boots?: Boots;
}

export interface OpenSandbox {
  sandbox: Sandbox;
  environment: JobEnvironment;
}

interface Inside {
  environment: JobEnvironment;
  stack: ServiceStack;
  /** The sandbox's services, in which its own stores have warden's start commands. */
  services: ServiceSpec[];
}

/** Files, stores and services that start as the snapshot has them, and are thrown away when the sandbox closes. */
export class Sandbox {
  readonly layers: Layers;
  /** The variables that the sandbox sets, over every other setting. */
  variables: Variables = {};
  stack?: ServiceStack;
  fakes?: Fakes;
  private readonly sites = new Map<Store, StoreSite>();
  /** Absent if the sandbox works on the real files. */
  outputs?: Outputs;
  isStarting = false;
  /** How long the sandbox took to bring up. */
  bootMs = 0;
  /** The ids of the plans that have run here, in order. */
  readonly served = new Set<string>();
  /** The sandbox may not be reused by another plan. */
  isSpoilt = false;
  /** Is told of each connection to one of the home's stores that the sandbox does not hold. */
  emit?: ResultSink;
  /** Files to remove before the sandbox closes, since they may be in a real folder. */
  readonly discarded = new Set<string>();
  private readonly teardown = new Teardown();
  private isDiscarded = false;
  private building?: Promise<Inside>;
  private booting?: Promise<Inside>;

  constructor(
    readonly spec: Omit<SandboxSpec, 'members'>,
    private readonly options: SandboxOptions,
  ) {
    this.layers = options.snapshot.newLayers(options.isForSetUp);
  }

  /** Starts the stores early and, if asked, the project's programs. A failure is thrown later, by `open`. */
  prepare(withPrograms: boolean): Promise<unknown> | undefined {
    if (withPrograms ? this.booting : this.building) return undefined;
    return (withPrograms ? this.boot() : this.build()).catch(() => {});
  }

  /** Throws `ServiceDown` unless all its services are there. */
  async open(): Promise<JobEnvironment> {
    const { environment, stack, services } = await this.boot();
    await stack.require(services);
    return environment;
  }

  /** Where one of the sandbox's own stores runs. It is known only once the sandbox is open. */
  siteOf(store: Store): StoreSite {
    return this.sites.get(store) as StoreSite;
  }

  /** Stops its services, and leaves what it has written in `layers`. */
  async stop(): Promise<void> {
    await Promise.allSettled([this.building, this.booting]);
    await timed(`stop the sandbox of ${this.spec.name}`, () => this.teardown.unwind());
  }

  async close(): Promise<void> {
    this.isDiscarded = true;
    await this.stop().finally(() => this.options.snapshot.storage.discard(basename(this.layers.dir)));
  }

  private build(): Promise<Inside> {
    this.building ??= this.counted('make', async () => {
      const { spec, teardown } = this;
      const { shells, faking, boots } = this.options;
      this.fakes = spec.isSealed ? await faking.make(spec.usesModel) : shells.outside.fakes;
      const interior = await this.openInterior();
      const { machine } = interior;
      teardown.defer(() => shells.supervisor.leave(machine));
      this.outputs = interior.mirror && this.outputsThrough(interior.mirror);
      // A service may write a report as it is stopped.
      teardown.defer(() => this.outputs?.copyOut());
      teardown.defer(() => {
        for (const path of [...this.discarded].map((one) => machine.pathOf(one)))
          if (!isDirectory(path)) rmSync(path, { force: true });
      });
      this.variables = { ...interior.variables, ...this.trustVariables() };
      const forTools = {
        // Plans that run side by side must not drive one browser.
        AGENT_BROWSER_SESSION: `warden-${Math.random().toString(36).slice(2, 10)}`,
        // A failure would name npm's registry as a host that the app lacks.
        npm_config_update_notifier: 'false',
      };
      const environment = { ...shells.environmentIn(machine, { ...this.variables, ...forTools }), fakes: this.fakes };
      const services = spec.services.map((service) => this.withOwnStart(service, interior, environment));
      const stack = new ServiceStack(shells.hostIn(environment, spec.name), { boots, isBesideUser: !spec.isSealed });
      this.stack = stack;
      // If nothing needs their data, a sealed sandbox's stores are not stopped in order: they end with the box.
      teardown.defer(() => stack.forget(({ origin }) => !(origin && spec.isSealed && this.isDiscarded)));
      await stack.bringUp(services.filter((_, at) => ownStoreOf(spec.services[at] as ServiceSpec)));
      return { environment, stack, services };
    });
    return this.building;
  }

  private boot(): Promise<Inside> {
    this.booting ??= this.build().then(async (inside) => {
      await this.counted('start the services in', async () => {
        if (this.fakes) await this.options.faking.giveStandingAnswers(inside.environment);
        await inside.stack.bringUp(inside.services);
      });
      return inside;
    });
    return this.booting;
  }

  /** Has the sandbox's programs trust the certificates of its fakes and its stores. */
  private trustVariables(): Variables {
    const { outside } = this.options.shells;
    const { certificate } = this.options.snapshot.contents;
    const forFakes = this.fakes ? variablesFor(this.fakes, outside, certificate) : {};
    if (!certificate || forFakes.NODE_EXTRA_CA_CERTS) return forFakes;
    const trusted = trustedBundle(outside.workspace, [certificate], outside.variables.NODE_EXTRA_CA_CERTS);
    return { ...forFakes, NODE_EXTRA_CA_CERTS: trusted };
  }

  private async openInterior(): Promise<Interior> {
    const { spec, layers, teardown } = this;
    const { shells, snapshot, journal, isInteractive, isForSetUp } = this.options;
    const environment = shells.outside;
    const request: InteriorRequest = {
      environment,
      spec,
      snapshot,
      layers,
      teardown,
      journal,
      isInteractive,
      isForSetUp,
      fakes: this.fakes,
      lacking: environment.graph.filter(
        (one) =>
          isStore(one) &&
          hasAddress(one, environment.variables) &&
          !spec.services.some(({ name }) => name === one.name),
      ),
      trespassed: ({ title, label }) => this.emit?.({ type: 'trespass', title, label }),
    };
    try {
      const interior = await (snapshot.sealing ? openSealed(request, snapshot.sealing) : openUnsealed(request));
      const forwards = new PortForwards();
      teardown.defer(() => forwards.close());
      await forwards.open(interior.forwards, interior.machine);
      return interior;
    } catch (error) {
      throw error instanceof UserError ? error : new ServiceDown(`its sandbox could not be made: ${messageOf(error)}`);
    }
  }

  /** Gives a store that warden starts itself its start command. Any other service is returned unchanged. */
  private withOwnStart(
    service: ServiceSpec,
    { places, machine }: Interior,
    { variables }: JobEnvironment,
  ): ServiceSpec {
    const store = ownStoreOf(service);
    if (!store) return service;
    const { contents, isSealed } = this.options.snapshot;
    const place = places.get(store.name) as StorePlace;
    const url = variables[store.address] ?? '';
    const site = { ...place, machine, variables, url, isSealed, certificate: contents.certificate };
    this.sites.set(store, site);
    const starting = store.startIn(site, contents.stores[store.name] as SavedStore);
    return { ...service, ...starting, after: [], ready: undefined, stop: undefined, origin: "the sandbox's own" };
  }

  private outputsThrough(mirror: Mirror): Outputs {
    const { shells, snapshot, journal } = this.options;
    const { run, notice } = shells.options;
    const paths = (snapshot.sealing as Sealing).outputs;
    const written = mirror.sourceOf(paths.runs);
    if (journal && written) noteSandbox(journal, written);
    const isHidden = (path: string): boolean => this.layers.hasEarlierWriteTo(path);
    const { deliveries } = snapshot;
    const isDiscarded = (path: string): boolean => [...this.discarded].some((one) => realPath(one) === path);
    return new Outputs(mirror, { paths, deliveries, isHidden, isDiscarded, run, notice }, this.spec.name);
  }

  private async counted<T>(verb: string, work: () => Promise<T>): Promise<T> {
    const startedAt = Date.now();
    this.isStarting = true;
    return timed(`${verb} the sandbox of ${this.spec.name}`, work).finally(() => {
      this.isStarting = false;
      this.bootMs += Date.now() - startedAt;
    });
  }
}
