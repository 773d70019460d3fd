import { type Counts, noCounts, type Status } from '../events/types.ts';
import { type AssertRecord, scanAsserts } from '../trail/records.ts';
import type { OnDamage } from '../trail/scan.ts';
import { ByPlanAndName, type Keeping, keepRecent, type Mark, markOf, positionOf, statusOf } from './recent.ts';
import type { Timeline } from './timeline.ts';

/** How many of an assertion's runs are looked at, the last one included. */
const REMEMBERED: Keeping<Mark> = { limit: 10, runOf: positionOf, choose: Math.max };
const GRID_RUNS = 30;

export const CHANGES = ['regressions', 'new_failures', 'still_red', 'flaky', 'newly_skipped', 'newly_green'] as const;
export type ChangeKind = (typeof CHANGES)[number];

export interface Change {
  plan: string;
  name: string;
  status: Status;
  detail: string;
  /** The run that it is compared with, and its status there. */
  previous: { run: string; status: Status } | null;
  /** Its statuses in its last runs, oldest first. */
  recent: Status[];
}

export interface AssertionHistory {
  counts: Counts;
  changes: Record<ChangeKind, Change[]>;
  /** The last run's failures and skips. */
  notPassed: AssertRecord[];
  /** Each plan's counts in the latest runs. */
  grid: { runs: string[]; plans: Map<string, (Counts | undefined)[]> };
}

/** Compares the timeline's last run with those before it, in two passes over a trail of any size. */
export function compareAssertions(
  folder: string,
  timeline: Timeline,
  mask: (text: string) => string,
  onDamage: OnDamage,
): AssertionHistory {
  const { last, runs } = timeline;
  const counts = noCounts();
  const notPassed: AssertRecord[] = [];
  // Most assertions only ever pass, and need no more than a place in the map.
  const marks = new ByPlanAndName<Mark[] | undefined>();
  const failedOrSkipped = new ByPlanAndName<AssertRecord>();
  const readLast = (record: AssertRecord): void => {
    if (record.run !== last) return;
    const { plan, name, status } = record;
    counts[status]++;
    marks.set(plan, name, undefined);
    if (status === 'pass') return;
    record.detail = mask(record.detail);
    notPassed.push(record);
    if (failedOrSkipped.get(plan, name)?.status !== 'fail') failedOrSkipped.set(plan, name, record);
  };
  scanAsserts(folder, readLast, { containing: last });

  const firstInGrid = Math.max(0, runs.length - GRID_RUNS);
  const grid: AssertionHistory['grid'] = { runs: runs.slice(firstInGrid), plans: new Map() };
  const planRuns = new Map<string, Mark[]>([...marks.plans.keys()].map((plan) => [plan, []]));
  const readAny = ({ run, plan, name, status }: AssertRecord): void => {
    const position = timeline.positionOf(run);
    if (position === undefined) return;
    if (position >= firstInGrid) {
      const row = grid.plans.get(plan) ?? [];
      grid.plans.set(plan, row);
      const cell = row[position - firstInGrid] ?? noCounts();
      row[position - firstInGrid] = cell;
      cell[status]++;
    }
    const names = marks.plans.get(plan);
    if (!names) return;
    if (name !== '_withheld' && name !== '_no_bash')
      keepRecent(planRuns.get(plan) as Mark[], markOf(position, 'pass'), REMEMBERED);
    const known = names.get(name);
    if (known) keepRecent(known, markOf(position, status), REMEMBERED);
    else if (names.has(name) && (run !== last || failedOrSkipped.get(plan, name)))
      names.set(name, [markOf(position, status)]);
  };
  scanAsserts(folder, readAny, { onDamage });

  const changes = Object.fromEntries(CHANGES.map((kind) => [kind, [] as Change[]])) as Record<ChangeKind, Change[]>;
  for (const [plan, name, own] of marks) {
    if (!own) continue;
    // The runner's own results, such as `_exit`, are recorded only when something is wrong.
    if (name.startsWith('_'))
      for (const mark of planRuns.get(plan) ?? [])
        if (!own.some((other) => positionOf(other) === positionOf(mark))) keepRecent(own, mark, REMEMBERED);
    if (positionOf(own.at(-1) as Mark) !== runs.length - 1)
      keepRecent(own, markOf(runs.length - 1, 'pass'), REMEMBERED);
    const recent = own.map(statusOf);
    for (const [kind, compared] of classify(own)) {
      const previous =
        compared === undefined ? null : { run: runs[positionOf(compared)] as string, status: statusOf(compared) };
      changes[kind].push({
        plan,
        name,
        status: recent.at(-1) as Status,
        detail: failedOrSkipped.get(plan, name)?.detail ?? '',
        previous,
        recent,
      });
    }
  }
  return { counts, changes, notPassed, grid };
}

/** The kinds of change that the last mark shows, each with the mark that it is compared with. */
function classify(marks: readonly Mark[]): [ChangeKind, Mark | undefined][] {
  const status = statusOf(marks.at(-1) as Mark);
  const previous = marks.at(-2);
  const decided = marks.filter((mark) => statusOf(mark) !== 'skip');
  const flips = decided.filter((mark, index) => index > 0 && statusOf(mark) !== statusOf(decided[index - 1] as Mark));
  const found: [ChangeKind, Mark | undefined][] = flips.length >= 2 ? [['flaky', previous]] : [];
  if (status === 'fail') {
    // A skip in between does not hide what it was before.
    const before = decided.at(-2);
    found.push(
      before === undefined
        ? ['new_failures', previous]
        : [statusOf(before) === 'pass' ? 'regressions' : 'still_red', before],
    );
  } else if (previous !== undefined && statusOf(previous) !== status)
    found.push([status === 'pass' ? 'newly_green' : 'newly_skipped', previous]);
  return found;
}
