import { messageOf } from '../../base/errors.ts';
import type { Variables } from '../../base/settings.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import type { Journal } from '../fakes/journal.ts';
import { isBare, type Job } from '../jobs/job.ts';
import type { Outputs } from '../outputs/outputs.ts';
import { type ServiceSpec, settingName } from '../services/graph.ts';
import type { JobEnvironment } from '../services/job-environment.ts';
import type { Service } from '../services/service.ts';
import { keepDown, type ServiceStack } from '../services/stack.ts';
import type { Sandbox } from './sandbox.ts';

/** One attempt's hold on its environment and its services. */
export class Lease {
  /** The services that the attempt uses and that warden has a start command for. */
  private readonly used: { stack: ServiceStack; service: Service }[];
  private refusalsBefore: number;
  /** What the fakes have got during the attempt. */
  journal?: Journal;
  /** Called before `warden_service` starts a service again. */
  beforeStart?: () => void;
  /** The plans that used the sandbox before this one, not counting its own chain. */
  readonly earlierPlans: string[];

  /** `bootMs` is the time that was spent on bringing up a sandbox for this attempt. */
  constructor(
    job: Job,
    readonly environment: JobEnvironment,
    private readonly place: { sandbox?: Sandbox; sharedStack: ServiceStack; discarded: Set<string> },
    readonly bootMs: number,
  ) {
    const { sandbox, sharedStack } = place;
    const from = (stack: ServiceStack | undefined, specs: readonly ServiceSpec[]): Lease['used'] =>
      specs.flatMap(({ name }) => {
        const service = stack?.get(name);
        return stack && service ? { stack, service } : [];
      });
    this.used = [...from(sharedStack, job.sharedServices), ...from(sandbox?.stack, sandbox?.spec.services ?? [])];
    this.refusalsBefore = environment.machine.refusals();
    const served = sandbox && !isBare(sandbox.spec) ? [...sandbox.served] : [];
    this.earlierPlans = served.filter((id) => !job.sandbox?.members.some(({ plan }) => plan.id === id));
    // What was asked for during the boot still counts for the sandbox's first plan.
    if (sandbox?.served.size) environment.machine.unknownHosts.clear();
    sandbox?.served.add(job.plan.id);
  }

  /** The sandbox's outputs, or undefined if the plan works on the real files. */
  get outputs(): Outputs | undefined {
    return this.place.sandbox?.outputs;
  }

  get services(): Service[] {
    return this.used.map(({ service }) => service);
  }

  unknownHostsUntil(time: number): string[] {
    return [...this.environment.machine.unknownHosts].flatMap(([host, at]) => (at <= time ? host : []));
  }

  /** Whether the sandbox has refused a connection since the last call. */
  takeRefusals(): boolean {
    const before = this.refusalsBefore;
    this.refusalsBefore = this.environment.machine.refusals();
    return this.refusalsBefore > before;
  }

  /** The plan hears what goes wrong around it until another plan takes over, so also after its own end. */
  reportTo(emit: ResultSink): void {
    const { sandbox } = this.place;
    if (sandbox) sandbox.emit = emit;
    for (const service of this.services) service.reportTo(emit);
    this.journal = this.environment.fakes?.restart(emit);
  }

  /** A call that comes after the plan's end still gets the plan's answers, but fails nothing. */
  endFaking(): void {
    if (this.journal) this.journal.emit = undefined;
  }

  /** Checks each service, so that any death is reported to the plan now. */
  async checkServices(): Promise<void> {
    await Promise.all(this.used.map(({ stack, service }) => stack.check(service)));
  }

  /** Keeps the sandbox from being reused by a later plan. */
  spoil(): void {
    if (this.place.sandbox) this.place.sandbox.isSpoilt = true;
  }

  /** Marks a file for removal when the sandbox closes or, without a sandbox, when the run ends. */
  discard(path: string): void {
    (this.place.sandbox ?? this.place).discarded.add(path);
  }

  /** Stops, starts or restarts a service for `warden_service`. Returns what went wrong, if anything did. */
  async control(action: string, name: string, variables: Variables): Promise<string | undefined> {
    const found = this.used.find(({ service }) => service.spec.name === name.toLowerCase());
    if (!found) {
      const names = this.services.map(({ spec }) => spec.name).join(', ') || 'none';
      return `${name} is not a service of this plan's that has a start command (${settingName(name, 'START')}); it has ${names}`;
    }
    const { stack, service } = found;
    if (service.state === 'found') return `${service.spec.title} was up before the run, so warden will not ${action}`;
    if (action !== 'stop') this.beforeStart?.();
    return stack.control(service, action, variables).then(
      // The readiness checks were refused while the service started, and those refusals are not the plan's.
      () => void this.takeRefusals(),
      (error: unknown) => messageOf(keepDown(error)),
    );
  }
}
