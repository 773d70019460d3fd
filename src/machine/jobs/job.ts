import { Analysis } from '../../project/bash/analyze.ts';
import { CallGraph } from '../../project/bash/call-graph.ts';
import type { Codebase } from '../../project/bash/codebase.ts';
import type { Plan } from '../../project/plans/plan.ts';
import { extractScript, type Script } from '../../project/plans/script.ts';
import { carries } from '../../project/vocabulary/tiers.ts';
import { type ServiceSpec, withEarlier } from '../services/graph.ts';
import type { Store } from '../stores/interface/store.ts';
import type { Claims } from './order.ts';

export type Isolation = 'none' | 'sealed' | 'unsealed';

/** Describes the sandbox that a job, or a chain of jobs, gets for itself. */
export interface SandboxSpec {
  /** The id of the first plan that runs in the sandbox. */
  name: string;
  /** Sandboxes of one kind hold the same things, so one can stand in for another. */
  kind: string;
  /** The services that start inside the sandbox. `shared` are those outside that `WARDEN_REACH` lets it use. */
  services: ServiceSpec[];
  shared: ServiceSpec[];
  usesModel: boolean;
  isSealed: boolean;
  members: Job[];
}

/** A bare sandbox has no service of its own. */
export function isBare({ services }: Pick<SandboxSpec, 'services'>): boolean {
  return services.length === 0;
}

/** Whether a job's sandbox has this store. */
export function holds({ sandbox }: Job, store: Store): boolean {
  return sandbox?.services.some((service) => service.store === store) ?? false;
}

/** A selected plan, and its place in the run. */
export class Job implements Claims {
  /** The plan is destructive and the user has not allowed that, so it is skipped. */
  isWithheld = false;
  readonly isDestructive: boolean;
  /** The services that the plan's labels ask for. */
  readonly services: ServiceSpec[];
  readonly phase: string;
  locks: string[] = [];
  runsAlone = false;
  sandbox?: SandboxSpec;
  /** Why the job gets no sandbox, in a run that has sandboxes. */
  sharedBecause?: string;
  /** How the plan might reach out of a sandbox that is not sealed. */
  suspicion?: string;
  private extracted?: Script;
  private analysed?: CallGraph;

  constructor(
    readonly plan: Plan,
    private readonly codebase: Codebase,
    private readonly graph: readonly ServiceSpec[],
  ) {
    this.isDestructive = carries(plan, 'destructive');
    this.services = graph.filter(({ label }) => carries(plan, label));
    this.phase = plan.phase;
  }

  /** The script is extracted on first use, which in a serial run is while the previous plan runs. */
  get script(): Script {
    this.extracted ??= extractScript(this.plan.body);
    return this.extracted;
  }

  get callGraph(): CallGraph {
    this.analysed ??= new CallGraph(new Analysis(this.script.code), this.codebase);
    return this.analysed;
  }

  get hasBash(): boolean {
    return this.script.blocks.length + this.script.problems.length > 0;
  }

  get hasCodeToRun(): boolean {
    return !this.isWithheld && this.hasBash;
  }

  /** The services that the job uses together with other plans. */
  get sharedServices(): ServiceSpec[] {
    return this.sandbox?.shared ?? withEarlier(this.services, this.graph);
  }
}
