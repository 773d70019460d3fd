import type { Bytes } from '../../base/text.ts';
import type { Evidence, LateEvidence } from './evidence.ts';
import type { RunRecord } from './run-record.ts';
import type { Counts, Status } from './status.ts';

export interface Result {
  status: Status;
  name: string;
  detail: string;
  expected?: string;
  actual?: string;
  /** Whether this result is the skip of a known failure. */
  isKnown?: boolean;
  /** Text to show after the detail and the difference between the values. */
  remark?: string;
  evidence?: readonly Evidence[];
  lateEvidence?: LateEvidence;
  /** The sizes that the services' logs had when the request began which this check has read. */
  since?: readonly number[];
  /** The working folder of the shell that failed, against which the paths in its message are read. */
  folder?: string;
  /** The `file:line` of a failure that the runner found. */
  place?: string;
  /** Lines of the plan's markdown on the call stack, innermost first. */
  lines?: readonly number[];
}

export interface Observation {
  name: string;
  value: string;
  note: string;
  /** Readings of one name share a trend only if they share this, such as the judge that gave them. */
  series?: string;
}

/** What a command reports through. It does not know whether a plan is around it. */
export interface Sink {
  readonly run: string;
  result(status: Status, name: string, detail: string): void;
  observe(name: string, value: string, note: string, series?: string): void;
  /** Text for the person watching. It reaches the log and never the trail. */
  note(text: string): void;
  progress(text: string): void;
  failedDestructivePlan(): string | undefined;
}

/** One try of a plan. */
export interface AttemptReport {
  /** Whether a retry has replaced this attempt. */
  superseded?: boolean;
  counts: Counts;
  ms: number;
}

/** One plan's place in a run. It keeps changing until the run ends, as late results arrive. */
export interface PlanReport {
  readonly id: string;
  /** The plan's file. A lone command has none. */
  readonly path?: string;
  /** Where the plan's log is once the run has ended. */
  readonly log: string;
  /** Where the plan's log is while the run lasts. */
  readonly draftLog: string;
  /** The counts over all attempts, except those that a retry has replaced. */
  counts: Counts;
  readonly attempts: AttemptReport[];
  stage: 'waiting' | 'running' | 'finished';
  /** Why the plan was skipped whole, if it was. */
  skipped?: string;
  isWithheld?: boolean;
  /** Gives the command that runs the plan again. */
  readonly rerun?: () => string;
  ms: number;
}

export type Outcome = Status | 'not-reached';

/** Every text in an event is masked already. */
export type RunEvent =
  | { type: 'notice'; text: string }
  | { type: 'plan-started'; plan: PlanReport }
  /** With `replaces`, the results of the attempt before no longer count. */
  | { type: 'attempt-started'; plan: PlanReport; replaces: boolean }
  | { type: 'output'; plan: PlanReport; bytes: Bytes }
  | { type: 'result'; plan: PlanReport; result: Result }
  /** This evidence belongs to the whole plan, and not to one of its results. */
  | { type: 'evidence'; plan: PlanReport; evidence: readonly Evidence[] }
  | { type: 'observation'; plan: PlanReport; observation: Observation }
  | { type: 'note' | 'progress'; plan: PlanReport; text: string }
  | { type: 'plan-finished'; plan: PlanReport }
  | { type: 'run-finished'; run: RunRecord; plans: readonly PlanReport[]; summaryPath?: string };

export type Reporter = (event: RunEvent) => void;

/** A plan is flaky if some of its attempts failed and some did not. */
export function isFlaky({ attempts }: Pick<PlanReport, 'attempts'>): boolean {
  return attempts.some(({ counts }) => counts.fail > 0) && attempts.some(({ counts }) => counts.fail === 0);
}

export function outcomeOf({ counts, stage }: Pick<PlanReport, 'counts' | 'stage'>): Outcome {
  if (counts.fail > 0) return 'fail';
  if (stage !== 'finished') return 'not-reached';
  return counts.pass > 0 ? 'pass' : 'skip';
}
