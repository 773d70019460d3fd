import { messageOf } from '../base/errors.ts';
import { carries } from '../plans/tiers.ts';
import { type ServiceSpec, settingName } from '../services/graph.ts';
import type { Service } from '../services/service.ts';
import { keepDown, type Stack } from '../services/stack.ts';
import { isBare, type Job } from './job.ts';
import type { JobEnvironment } from './job-environment.ts';
import { socketsOf } from './process/processes.ts';
import type { Sandbox } from './sandbox.ts';
import type { Stage } from './stage.ts';

/** One attempt's hold on its environment and its services. */
export class Lease {
  /** The services that it uses, and that warden has a start command for. */
  private readonly used: { stack: Stack; service: Service }[];
  private readonly refusalsBefore: number;
  /** The plans that have used its services before it, outside its own chain. */
  readonly earlierPlans: string[];

  /** `bootMs` is the time that was spent on bringing up a sandbox for it. */
  constructor(
    private readonly job: Job,
    readonly environment: JobEnvironment,
    private readonly stage: Stage,
    private readonly sandbox: Sandbox | undefined,
    readonly bootMs: number,
  ) {
    const from = (stack: Stack | undefined, specs: readonly ServiceSpec[]): Lease['used'] =>
      specs.flatMap(({ name }) => {
        const service = stack?.get(name);
        return stack && service ? { stack, service } : [];
      });
    this.used = [...from(stage.stack, job.sharedServices), ...from(sandbox?.stack, sandbox?.spec.services ?? [])];
    this.refusalsBefore = sandbox?.seal?.box?.refusals() ?? 0;
    const served = sandbox && !isBare(sandbox.spec) ? [...sandbox.served] : [];
    this.earlierPlans = served.filter((id) => !job.sandbox?.members.some(({ plan }) => plan.id === id));
    sandbox?.served.add(job.plan.id);
  }

  get services(): Service[] {
    return this.used.map(({ service }) => service);
  }

  /** Whether its sandbox has refused a connection or a host name since it began. */
  get wasRefused(): boolean {
    return (this.sandbox?.seal?.box?.refusals() ?? 0) > this.refusalsBefore;
  }

  /** From now on, the sandbox's doors hold connections to this plan's labels. */
  watchDoors(trespassed: (service: ServiceSpec) => void): void {
    const { job, sandbox, stage, environment } = this;
    if (!sandbox?.seal) return;
    sandbox.seal.visitor = {
      carries: (label) => carries(job.plan, label),
      trespassed,
      isServiceSocket: (inode) => socketsOf(stage.supervisor.commandsIn(environment.enclosure)).has(inode),
    };
  }

  /** Why each service that has died since the plan began is gone. */
  async deaths(): Promise<string[]> {
    const running = this.used.filter(({ service }) => service.state !== 'paused');
    const downs = await Promise.all(running.map(({ stack, service }) => stack.require([service.spec]).catch(keepDown)));
    return downs.flatMap((down) => down?.message ?? []);
  }

  /** For `warden_service`. Returns what went wrong, if anything did. */
  async control(action: string, name: string): Promise<string | undefined> {
    const service = this.services.find(({ spec }) => spec.name === name.toLowerCase());
    if (!service) {
      const names = this.services.map(({ spec }) => spec.name).join(', ') || 'none';
      return `${name} is not a service of this plan's that has a start command (${settingName(name, 'START')}); it has ${names}`;
    }
    if (service.state === 'found')
      return `${service.spec.title} was up before the run, so it is not warden's to ${action}`;
    if (this.sandbox?.spec.hasDatabase && name === 'postgres')
      return 'every sandbox uses this Postgres; name the plan in WARDEN_SHARED';
    try {
      // A plan may have killed it on purpose, and now wants it back.
      const isDead = action === 'start' && (await service.confirm().catch(keepDown));
      if (action !== 'start' || isDead) await service.stop('paused');
      if (action !== 'stop' && service.state === 'paused') await service.start();
      return undefined;
    } catch (error) {
      await service.stop('paused');
      return messageOf(keepDown(error));
    }
  }
}
