// What the recent results of one assertion mean.
import { OWN_FAILURES } from '../events/failures.ts';
import type { RunRecord } from '../events/run-record.ts';
import type { Status } from '../events/status.ts';
import { type Mark, positionOf, statusOf } from './recent.ts';

export const CHANGES = [
  'regressions',
  'new_failures',
  'still_red',
  'flaky',
  'vanished',
  'newly_skipped',
  'newly_green',
] as const;
export type ChangeKind = (typeof CHANGES)[number];

/** The results that warden itself records, and only when something is wrong. Their absence is no pass. */
export const OWN_RESULT: RegExp = new RegExp(`^(${Object.keys(OWN_FAILURES).join('|')}|_withheld|_no_bash)$`);

export interface Landmark {
  run: string;
  commit: string | null;
  dirty: boolean | null;
}

export interface Change {
  plan: string;
  name: string;
  /** The status is null for an assertion that has vanished. */
  status: Status | null;
  detail: string;
  file: string | null;
  line: number | null;
  section: string | null;
  /** The run that the assertion is compared with, and its status there. */
  previous: { run: string; status: Status } | null;
  /** The assertion's statuses in its last runs, or in this run's attempts, oldest first. */
  recent: Status[];
  /** For a failure: the last run in which it passed, and the first after that in which it failed. */
  last_green?: Landmark | null;
  first_red?: Landmark | null;
}

/** The kind of change that the last mark shows, with the mark that it is compared with. */
export function classify(marks: readonly Mark[]): [ChangeKind, Mark | undefined] | undefined {
  const status = statusOf(marks.at(-1) as Mark);
  const previous = marks.at(-2);
  if (status === 'fail') {
    // A skip in between does not hide whether the assertion passed or failed before.
    const before = decided(marks).at(-2);
    return before === undefined
      ? ['new_failures', previous]
      : [statusOf(before) === 'pass' ? 'regressions' : 'still_red', before];
  }
  if (previous === undefined || statusOf(previous) === status) return undefined;
  return [status === 'pass' ? 'newly_green' : 'newly_skipped', previous];
}

/**
 * Whether an assertion both passed and failed on the same code. Outside git only the plan's own text is known, and in
 * an older trail not even that. There it takes two changes of status, since one may be a real break.
 */
export function hasFlipped(
  marks: readonly Mark[],
  plan: string,
  recordAt: (position: number) => RunRecord | undefined,
): boolean {
  const results = decided(marks);
  if (results.every((mark) => statusOf(mark) === statusOf(results[0] as Mark))) return false;
  const seen = new Map<string, { status: Status; flips: number }>();
  return results.some((mark) => {
    const run = recordAt(positionOf(mark));
    if (run?.changed_during_run) return false;
    const identity = `${run?.code} ${run?.plans.find(({ name }) => name === plan)?.digest}`;
    const before = seen.get(identity);
    const flips = before ? before.flips + Number(before.status !== statusOf(mark)) : 0;
    seen.set(identity, { status: statusOf(mark), flips });
    return flips >= (run?.code ? 1 : 2);
  });
}

/** The last pass before the final run of failures, and the first of those failures. */
export function turningPoint(marks: readonly Mark[]): [green: Mark | undefined, red: Mark | undefined] {
  const results = decided(marks);
  const at = results.findLastIndex((mark) => statusOf(mark) === 'pass');
  return at < 0 ? [undefined, undefined] : [results[at], results[at + 1]];
}

function decided(marks: readonly Mark[]): Mark[] {
  return marks.filter((mark) => statusOf(mark) !== 'skip');
}
