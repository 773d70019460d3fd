import { type Counts, noCounts, type Status } from '../events/status.ts';
import { type AssertRecord, scanAsserts } from '../trail/records.ts';
import type { OnDamage } from '../trail/scan.ts';
import {
  CHANGES,
  type Change,
  type ChangeKind,
  classify,
  hasFlipped,
  type Landmark,
  OWN_RESULT,
  turningPoint,
} from './changes.ts';
import { ByPlanAndName, type Keeping, keepRecent, type Mark, markOf, positionOf, statusOf } from './recent.ts';
import type { Timeline } from './timeline.ts';

/** How many of an assertion's runs are looked at, the last one included. */
const REMEMBERED: Keeping<Mark> = { limit: 10, runOf: positionOf, choose: Math.max };
const GRID_RUNS = 30;
/** A result with one of these names says that none of its plan ran. */
const NOT_RUN = /^_(withheld|no_bash|service)$/;

export interface AssertionHistory {
  counts: Counts;
  changes: Record<ChangeKind, Change[]>;
  /** The last run's failures and skips. */
  notPassed: AssertRecord[];
  /** Each plan's counts in the latest runs. */
  grid: { runs: string[]; plans: Map<string, (Counts | undefined)[]> };
}

/** A plan of the last run, in the runs before it. */
interface PlanHistory {
  /** The plan's worst result in each run. */
  runs: Mark[];
  /** The position of the plan's latest earlier run. `lacking` has that run's assertions which the last run lacks. */
  previous: number;
  lacking: Map<string, AssertRecord>;
}

/** Compares the timeline's last run with those before it, in two passes over a trail of any size. */
export class AssertionComparer {
  private readonly history: AssertionHistory;
  /** Most assertions only ever pass, and need no more than a place in the map. */
  private readonly marks = new ByPlanAndName<Mark[] | undefined>();
  private readonly failedOrSkipped = new ByPlanAndName<AssertRecord>();
  private readonly plans = new Map<string, PlanHistory>();
  /** The records of the plans that were flaky in the last run, from all their attempts. */
  private readonly attempts = new Map<string, AssertRecord[]>();
  private readonly firstInGrid: number;

  constructor(
    private readonly folder: string,
    private readonly timeline: Timeline,
    private readonly mask: (text: string) => string,
  ) {
    this.firstInGrid = Math.max(0, timeline.runs.length - GRID_RUNS);
    this.history = {
      counts: noCounts(),
      changes: Object.fromEntries(CHANGES.map((kind) => [kind, [] as Change[]])) as Record<ChangeKind, Change[]>,
      notPassed: [],
      grid: { runs: timeline.runs.slice(this.firstInGrid), plans: new Map() },
    };
  }

  compare(onDamage: OnDamage): AssertionHistory {
    const { last, lastRecord } = this.timeline;
    const flaky = new Set(lastRecord?.plans.flatMap((plan) => (plan.flaky ? plan.name : [])));
    const readLast = (record: AssertRecord): void => {
      if (record.run !== last) return;
      if (flaky.has(record.plan)) this.attempts.getOrInsert(`${record.plan}\0${record.name}`, []).push(record);
      if (!record.superseded) this.readLast(record);
    };
    scanAsserts(this.folder, readLast, { containing: last });
    scanAsserts(this.folder, (record) => this.readAny(record), { onDamage });
    this.findRetried();
    for (const [plan, name, marks] of this.marks) if (marks) this.findChanges(plan, name, marks);
    this.findVanished();
    return this.history;
  }

  private readLast(record: AssertRecord): void {
    const { plan, name, status } = record;
    this.history.counts[status]++;
    this.marks.set(plan, name, undefined);
    if (!this.plans.has(plan)) this.plans.set(plan, { runs: [], previous: -1, lacking: new Map() });
    if (status === 'pass') return;
    record.detail = this.mask(record.detail);
    this.history.notPassed.push(record);
    if (this.failedOrSkipped.get(plan, name)?.status !== 'fail') this.failedOrSkipped.set(plan, name, record);
  }

  private readAny(record: AssertRecord): void {
    const { run, plan, name, status } = record;
    const position = this.timeline.positionOf(run);
    if (position === undefined || record.superseded) return;
    if (position >= this.firstInGrid) this.addToGrid(plan, position - this.firstInGrid, status);
    const names = this.marks.plans.get(plan);
    const own = this.plans.get(plan);
    if (!names || !own) return;
    const isLast = run === this.timeline.last;
    const known = names.get(name);
    if (known) keepRecent(known, markOf(position, status), REMEMBERED);
    else if (names.has(name) && (!isLast || this.failedOrSkipped.get(plan, name)))
      names.set(name, [markOf(position, status)]);
    if (name[0] === '_' && NOT_RUN.test(name)) return;
    keepRecent(own.runs, markOf(position, status), REMEMBERED);
    if (isLast || position < own.previous) return;
    if (position > own.previous) own.lacking.clear();
    own.previous = position;
    if (!known && !names.has(name)) own.lacking.set(name, record);
  }

  private addToGrid(plan: string, column: number, status: Status): void {
    const { plans } = this.history.grid;
    const row = plans.get(plan) ?? [];
    plans.set(plan, row);
    row[column] ??= noCounts();
    row[column][status]++;
  }

  private findChanges(plan: string, name: string, all: Mark[]): void {
    const { timeline } = this;
    const lastPosition = timeline.runs.length - 1;
    const own = this.plans.get(plan) as PlanHistory;
    const isOwnResult = OWN_RESULT.test(name);
    if (positionOf(all.at(-1) as Mark) !== lastPosition) keepRecent(all, markOf(lastPosition, 'pass'), REMEMBERED);
    // One of warden's own results counts as new again if the plan has run without it in between.
    const marks = isOwnResult && positionOf(all.at(-2) ?? 0) < own.previous ? all.slice(-1) : all;
    const record = this.failedOrSkipped.get(plan, name);
    const change = (compared: Mark | undefined): Change => ({
      ...changeOf({ plan, name, detail: '', ...record }),
      status: statusOf(marks.at(-1) as Mark),
      previous:
        compared === undefined
          ? null
          : { run: timeline.runs[positionOf(compared)] as string, status: statusOf(compared) },
      recent: marks.map(statusOf),
    });
    const found = classify(marks);
    if (found) {
      const [green, red] = turningPoint(isOwnResult ? own.runs : marks);
      const landmarks =
        record?.status === 'fail' ? { last_green: this.landmark(green), first_red: this.landmark(red) } : {};
      this.history.changes[found[0]].push({ ...change(found[1]), ...landmarks });
    }
    const wasRetried = this.attempts.get(`${plan}\0${name}`)?.some(({ status }) => status === 'fail');
    if (!wasRetried && hasFlipped(marks, plan, (position) => timeline.recordAt(position)))
      this.history.changes.flaky.push(change(marks.at(-2)));
  }

  private findRetried(): void {
    // An edit between two attempts may be what changed the result.
    if (this.timeline.lastRecord?.changed_during_run) return;
    for (const records of this.attempts.values()) {
      const failure = records.find(({ status }) => status === 'fail');
      if (!failure) continue;
      const recent = records.map(({ status }) => status);
      this.history.changes.flaky.push({
        ...changeOf(failure),
        detail: this.mask(failure.detail),
        status: recent.at(-1) as Status,
        recent,
      });
    }
  }

  private findVanished(): void {
    const lastPosition = this.timeline.runs.length - 1;
    const unfinished = new Set(
      this.timeline.lastRecord?.plans.flatMap((plan) => (plan.outcome === 'not-reached' ? plan.name : [])),
    );
    for (const [plan, { runs, lacking }] of this.plans) {
      const hasRun = positionOf(runs.at(-1) ?? -1) === lastPosition || this.marks.plans.get(plan)?.has('_no_bash');
      if (!hasRun || unfinished.has(plan) || this.marks.plans.get(plan)?.has('_interrupted')) continue;
      for (const { run, status, ...record } of lacking.values())
        if (!OWN_RESULT.test(record.name))
          this.history.changes.vanished.push({
            ...changeOf(record),
            detail: '',
            previous: { run, status },
            recent: [status],
          });
    }
  }

  private landmark(mark: Mark | undefined): Landmark | null {
    if (mark === undefined) return null;
    const { commit = null, dirty = null, changed_during_run } = this.timeline.recordAt(positionOf(mark)) ?? {};
    return { run: this.timeline.runs[positionOf(mark)] as string, commit: changed_during_run ? null : commit, dirty };
  }
}

function changeOf({
  plan,
  name,
  detail,
  file,
  line,
  section,
}: Pick<AssertRecord, 'plan' | 'name' | 'detail' | 'file' | 'line' | 'section'>): Change {
  return {
    plan,
    name,
    status: null,
    detail,
    file: file ?? null,
    line: Number(line) || null,
    section: section || null,
    previous: null,
    recent: [],
  };
}
