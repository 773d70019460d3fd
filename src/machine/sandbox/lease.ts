import { messageOf } from '../../base/errors.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import { isBare, type Job } from '../jobs/job.ts';
import type { Outputs } from '../outputs/outputs.ts';
import { type ServiceSpec, settingName } from '../services/graph.ts';
import type { JobEnvironment } from '../services/job-environment.ts';
import type { Service } from '../services/service.ts';
import { keepDown, type ServiceStack } from '../services/stack.ts';
import type { Sandbox } from './sandbox.ts';

export const REFUSED_NOTE =
  "Its sandbox refused a connection or a host name during a check that failed, if only a client's first try over IPv6. One of the home's services needs its label in the plan; any other address goes in WARDEN_REACH.";

/** One attempt's hold on its environment and its services. */
export class Lease {
  /** The services that it uses, and that warden has a start command for. */
  private readonly used: { stack: ServiceStack; service: Service }[];
  private refusalsBefore: number;
  /** Is called before `warden_service` starts a service again. */
  beforeStart?: () => void;
  /** The plans that have used its sandbox before it, outside its own chain. */
  readonly earlierPlans: string[];

  /** `bootMs` is the time that was spent on bringing up a sandbox for it. */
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
    sandbox?.served.add(job.plan.id);
  }

  /** Absent where the plan works on the real files. */
  get outputs(): Outputs | undefined {
    return this.place.sandbox?.outputs;
  }

  get services(): Service[] {
    return this.used.map(({ service }) => service);
  }

  /** Whether its sandbox has refused a connection or a host name since this was last asked. */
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
  }

  /** Looks at each service, so that the plan has heard all that there is to hear. */
  async checkServices(): Promise<void> {
    await Promise.all(this.used.map(({ stack, service }) => stack.check(service)));
  }

  /** No later plan gets its sandbox. */
  spoil(): void {
    if (this.place.sandbox) this.place.sandbox.isSpoilt = true;
  }

  /** Takes a file that is to be removed with its sandbox, or else when the run ends. */
  discard(path: string): void {
    (this.place.sandbox ?? this.place).discarded.add(path);
  }

  /** For `warden_service`. Returns what went wrong, if anything did. */
  async control(action: string, name: string): Promise<string | undefined> {
    const found = this.used.find(({ service }) => service.spec.name === name.toLowerCase());
    if (!found) {
      const names = this.services.map(({ spec }) => spec.name).join(', ') || 'none';
      return `${name} is not a service of this plan's that has a start command (${settingName(name, 'START')}); it has ${names}`;
    }
    const { stack, service } = found;
    if (service.state === 'found')
      return `${service.spec.title} was up before the run, so it is not warden's to ${action}`;
    if (action !== 'stop') this.beforeStart?.();
    return stack.control(service, action).then(
      // Asking whether it is ready has been refused many times.
      () => void this.takeRefusals(),
      (error: unknown) => messageOf(keepDown(error)),
    );
  }
}
