import { readSummary, type StoredSummary } from '../trail/summary.ts';
import { type AssertionHistory, compareAssertions } from './assertions.ts';
import { Damage } from './damage.ts';
import { findMoves, type Move, readSeries, type Series } from './observations.ts';
import { Timeline } from './timeline.ts';

const FOR_CHARTS = { limit: 60, others: 200 };
const FOR_MOVES = { limit: 2, others: 0 };

/** One run, seen against the runs before it. */
export interface Comparison extends AssertionHistory {
  run: string;
  passed: boolean;
  summary?: StoredSummary;
  /** Plans that the summary marks as failed, though no assertion of theirs failed. */
  failedSilently: string[];
  series: Series[];
  moved: Move[];
  damage: Damage;
}

export interface CompareOptions {
  withTrends: boolean;
  /** Applied to every detail, value and note that is kept. */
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
  const assertions = compareAssertions(folder, timeline, mask, damage.add);
  const series = readSeries(folder, timeline, withTrends ? FOR_CHARTS : FOR_MOVES, damage.add);
  for (const one of series) {
    one.note = mask(one.note);
    for (const reading of one.readings) reading.value = mask(reading.value);
  }
  const summary = readSummary(folder, run);
  const failedPlans = new Set(assertions.notPassed.flatMap((record) => (record.status === 'fail' ? record.plan : [])));
  const failedSilently =
    summary?.plans.filter(({ id, status }) => status === 'FAIL' && !failedPlans.has(id)).map(({ id }) => id) ?? [];
  const passed = failedPlans.size + failedSilently.length === 0 && !summary?.stopped;
  return { ...assertions, run, passed, summary, failedSilently, series, moved: findMoves(series, run), damage };
}
