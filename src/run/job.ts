import { Analysis } from '../plans/bash/analyze.ts';
import type { Codebase } from '../plans/bash/codebase.ts';
import { Reach } from '../plans/bash/reach.ts';
import type { Plan } from '../plans/plan.ts';
import { extractScript, type Script } from '../plans/script.ts';
import { carries } from '../plans/tiers.ts';
import { SERVICE_LABEL, SERVICES, type ServiceName } from '../services/catalog.ts';
import type { Claims } from './schedule.ts';

/** What a job, or a chain of jobs, gets for itself. */
export interface SandboxSpec {
  /** The id of its first plan. */
  name: string;
  /** `postgres` means a database of its own. Each of the others is started for it. */
  services: ServiceName[];
  members: Job[];
}

/** A selected plan, and its place in the run. */
export class Job implements Claims {
  /** It is destructive, and the user has not allowed that. */
  isWithheld = false;
  readonly isDestructive: boolean;
  /** The services that its labels name. */
  readonly services: ServiceName[];
  readonly phase: string;
  locks: string[] = [];
  runsAlone = false;
  sandbox?: SandboxSpec;
  /** Why it gets no sandbox, in a run that has them. */
  sharedBecause?: string;
  private extracted?: Script;
  private analysed?: Reach;

  constructor(
    readonly plan: Plan,
    private readonly codebase: Codebase,
  ) {
    this.isDestructive = carries(plan, 'destructive');
    this.services = SERVICES.filter((service) => carries(plan, SERVICE_LABEL[service]));
    this.phase = plan.phase;
  }

  /** Read on first use, which in a serial run is while the plan before it runs. */
  get script(): Script {
    this.extracted ??= extractScript(this.plan.body);
    return this.extracted;
  }

  get reach(): Reach {
    this.analysed ??= new Reach(new Analysis(this.script.code), this.codebase);
    return this.analysed;
  }

  get hasBash(): boolean {
    return this.script.blocks.length + this.script.problems.length > 0;
  }

  get hasCodeToRun(): boolean {
    return !this.isWithheld && this.hasBash;
  }

  /** The services that it uses together with other plans. */
  get sharedServices(): ServiceName[] {
    return this.services.filter((service) => !this.sandbox?.services.includes(service));
  }
}
