import { failsRun, hasPassed, type RunRecord } from '../events/run-record.ts';
import { AssertionComparer, type AssertionHistory } from './assertions.ts';
import { Damage } from './damage.ts';
import { findMoves, type Move, readSeries, type Series } from './observations.ts';
import { Timeline } from './timeline.ts';

const FOR_CHARTS = { limit: 60, others: 200 };
const FOR_MOVES = { limit: 2, others: 0 };

/** One run, seen against the runs before it. */
export interface Comparison extends AssertionHistory {
  run: string;
  passed: boolean;
  record?: RunRecord;
  /** Plans that fail the run, though no assertion of theirs failed. */
  failedSilently: string[];
  series: Series[];
  moved: Move[];
  damage: Damage;
}

export interface CompareOptions {
  withTrends: boolean;
  /** Masks every detail, value and note that the comparison keeps. */
  mask(text: string): string;
}

export function compareRun(
  folder: string,
  wanted: string | undefined,
  { withTrends, mask }: CompareOptions,
): Comparison {
  const timeline = new Timeline(folder, wanted);
  const run = timeline.last;
  const damage = new Damage();
  const assertions = new AssertionComparer(folder, timeline, mask).compare(damage.add);
  const series = readSeries(folder, timeline, withTrends ? FOR_CHARTS : FOR_MOVES, damage.add);
  for (const one of series) {
    one.note = mask(one.note);
    for (const reading of one.readings) reading.value = mask(reading.value);
  }
  const record = timeline.lastRecord;
  const failedPlans = new Set(assertions.notPassed.flatMap(({ status, plan }) => (status === 'fail' ? plan : [])));
  const failedSilently =
    record?.plans.filter((plan) => failsRun(plan, record) && !failedPlans.has(plan.name)).map(({ name }) => name) ?? [];
  const passed = failedPlans.size === 0 && (!record || hasPassed(record));
  return { ...assertions, run, passed, record, failedSilently, series, moved: findMoves(series, run), damage };
}
