import type { Bytes } from '../base/text.ts';

export const STATUSES = ['pass', 'fail', 'skip'] as const;
export type Status = (typeof STATUSES)[number];
export const STATUS_SYMBOLS: Record<Status, string> = { pass: '✓', fail: '✗', skip: '-' };
export type Counts = Record<Status, number>;

export interface Result {
  status: Status;
  name: string;
  detail: string;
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

/** Ends the reason of a plan that `--failed` could not run, so that the next `--failed` takes it too. */
export const STILL_DUE = 'it is still due';

/** One plan's place in a run. It keeps changing until the run ends, as late results arrive. */
export interface PlanReport {
  readonly id: string;
  /** Absent for a lone command. */
  readonly path?: string;
  readonly log: string;
  readonly counts: Counts;
  stage: 'waiting' | 'running' | 'finished';
  /** Why none of it ran, if so. */
  skipped?: string;
  /** The command that runs it again. */
  readonly rerun?: string;
  ms: number;
}

export interface RunReport {
  readonly id: string;
  /** The lone command that made this run; absent for `warden run`. */
  readonly command?: string;
  readonly plans: readonly PlanReport[];
  readonly counts: Counts;
  /** What the user should know beside the results, such as plans left out. */
  readonly notices: readonly string[];
  readonly failOnSkip: boolean;
  /** Why the run ended before its last plan. */
  readonly stopped?: string;
  readonly passed: boolean;
  readonly summaryPath: string;
  readonly ms: number;
}

/** Every text in an event is masked already. */
export type RunEvent =
  | { type: 'notice'; text: string }
  | { type: 'plan-started'; plan: PlanReport }
  | { type: 'output'; plan: PlanReport; bytes: Bytes }
  | { type: 'result'; plan: PlanReport; result: Result }
  | { type: 'observation'; plan: PlanReport; observation: Observation }
  | { type: 'note' | 'progress'; plan: PlanReport; text: string }
  | { type: 'plan-finished'; plan: PlanReport }
  | { type: 'run-finished'; run: RunReport };

export type Reporter = (event: RunEvent) => void;

export function noCounts(): Counts {
  return { pass: 0, fail: 0, skip: 0 };
}

export function describeCounts({ pass, fail, skip }: Counts): string {
  return `${pass} passed, ${fail} failed, ${skip} skipped`;
}

export function outcomeOf({ counts, stage }: Pick<PlanReport, 'counts' | 'stage'>): Status | 'not-reached' {
  if (counts.fail > 0) return 'fail';
  if (stage !== 'finished') return 'not-reached';
  return counts.pass > 0 ? 'pass' : 'skip';
}
