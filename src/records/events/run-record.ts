// The facts of one run. `runs/<run>.json` holds them, and every summary and report is a view of them.
import * as z from 'zod/mini';
import type { Counts } from './status.ts';

const COUNTS = { passed: z.number(), failed: z.number(), skipped: z.number() };
const text = (): z.ZodMiniOptional<z.ZodMiniString> => z.optional(z.string());

export const PLAN_RECORD = z.object({
  name: z.string(),
  /** The plan's path from the project's root. */
  file: text(),
  outcome: z.enum(['pass', 'fail', 'skip', 'withheld', 'not-reached']),
  /** Why none of the plan ran. For a plan that only skipped, this is the name and detail of its first skip. */
  reason: text(),
  ...COUNTS,
  ms: z.number(),
  flaky: z.boolean(),
  /** An attempt is `superseded` if a retry has replaced it. */
  attempts: z.array(z.object({ ...COUNTS, ms: z.number(), superseded: z.optional(z.boolean()) })),
  /** A digest of the plan's text, the config and `lib/`. */
  digest: text(),
});

export const RUN_RECORD = z.object({
  run: z.string(),
  /** The command, if the run was made by a lone command or inside a plan. */
  command: text(),
  commit: z.nullable(z.string()),
  branch: z.nullable(z.string()),
  dirty: z.nullable(z.boolean()),
  /** Identifies the content of the tracked files outside `runs/`. */
  code: z.nullable(z.string()),
  /** Whether tracked files changed during the run, so that its results belong to no one commit. */
  changed_during_run: z.optional(z.boolean()),
  selection: z.object({ selectors: z.array(z.string()), exclude: z.array(z.string()), failed: z.boolean() }),
  /** `split` has every selected plan and its shard, so that a merge can tell what is missing. */
  shard: z.nullable(
    z.object({ index: z.number(), count: z.number(), split: z.array(z.tuple([z.string(), z.number()])) }),
  ),
  /** The shards' runs, for a run that `warden merge` made. */
  merged: z.optional(z.array(z.string())),
  jobs: z.number(),
  fail_on_skip: z.boolean(),
  fail_on_flaky: z.boolean(),
  /** Why the run ended before its last plan. */
  stopped: z.nullable(z.string()),
  ms: z.number(),
  /** What kept a parallel run from being faster. */
  held_back: z.optional(z.array(z.string())),
  /** The state keys that the run unset. */
  unset: z.optional(z.array(z.string())),
  notes: z.array(z.string()),
  plans: z.array(PLAN_RECORD),
});

export type RunRecord = z.infer<typeof RUN_RECORD>;
export type PlanRecord = z.infer<typeof PLAN_RECORD>;
export type NamedCounts = Pick<PlanRecord, 'passed' | 'failed' | 'skipped'>;

export function blankRecord(run: string): RunRecord {
  return {
    run,
    commit: null,
    branch: null,
    dirty: null,
    code: null,
    selection: { selectors: [], exclude: [], failed: false },
    shard: null,
    jobs: 1,
    fail_on_skip: false,
    fail_on_flaky: false,
    stopped: null,
    ms: 0,
    notes: [],
    plans: [],
  };
}

export function blankPlan(name: string): PlanRecord {
  return { name, outcome: 'not-reached', passed: 0, failed: 0, skipped: 0, ms: 0, flaky: false, attempts: [] };
}

export function namedCounts({ pass, fail, skip }: Counts): NamedCounts {
  return { passed: pass, failed: fail, skipped: skip };
}

export function countsOf(plans: readonly NamedCounts[]): Counts {
  const sum = (name: keyof NamedCounts): number => plans.reduce((total, plan) => total + plan[name], 0);
  return { pass: sum('passed'), fail: sum('failed'), skip: sum('skipped') };
}

/** Whether this plan turns its run red. */
export function failsRun({ outcome, skipped, flaky }: PlanRecord, run: RunRecord): boolean {
  return outcome === 'fail' || (run.fail_on_skip && skipped > 0) || (run.fail_on_flaky && flaky);
}

export function hasPassed(run: RunRecord): boolean {
  return run.stopped === null && !run.plans.some((plan) => failsRun(plan, run) || plan.outcome === 'not-reached');
}
