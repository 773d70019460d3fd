import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import { listSome } from '../../base/text.ts';
import type { Status } from '../events/status.ts';
import { type AssertRecord, type ObservationRecord, scanAsserts, scanObservations } from '../trail/records.ts';
import type { OnDamage } from '../trail/scan.ts';
import { keyOf } from './observations.ts';
import { ByPlanAndName, isWorse, type Keeping, keepRecent } from './recent.ts';

/** How many other names are kept for suggestions. The limit bounds the memory that a large trail takes. */
const MOST_NAMES = 20_000;

export type Point = { run: string; at: string } & (
  | { status: Status; detail: string }
  | { value: string; note: string }
);

/** One name in one plan, over time. */
export interface Trace {
  plan: string;
  name: string;
  kind: 'assertion' | 'observation';
  series?: string;
  points: Point[];
}

export interface Query {
  name: string;
  plan?: string;
  limit: number;
  mask(text: string): string;
}

/** The traces of a name, or of the only name that contains it. */
export function findTraces(folder: string, query: Query, onDamage?: OnDamage): Trace[] {
  const traces = new ByPlanAndName<Trace>();
  const others = new Set<string>();
  const keeping: Keeping<Point> = {
    limit: query.limit,
    runOf: ({ run }) => run,
    choose: (earlier, later) =>
      'status' in earlier && 'status' in later && isWorse(earlier.status, later.status) ? earlier : later,
  };
  const read = (kind: Trace['kind'], record: AssertRecord | ObservationRecord): void => {
    if (record.superseded) return;
    const { plan, name, run, at } = record;
    const series = 'value' in record ? record.series : undefined;
    const key = keyOf(kind, series);
    const trace = traces.get(plan, key) ?? traces.set(plan, key, { plan, name, kind, series, points: [] });
    const reading =
      'value' in record ? { value: record.value, note: record.note } : { status: record.status, detail: record.detail };
    keepRecent(trace.points, { run, ...reading, at }, keeping);
  };
  const isWanted = ({ plan, name }: { plan: string; name: string }): boolean => {
    if (query.plan !== undefined && plan !== query.plan) return false;
    if (name !== query.name && others.size < MOST_NAMES) others.add(name);
    return name === query.name;
  };
  scanAsserts(folder, (record) => void (isWanted(record) && read('assertion', record)), { onDamage });
  scanObservations(folder, (record) => void (isWanted(record) && read('observation', record)), { onDamage });
  const masked = (point: Point): Point =>
    'status' in point
      ? { ...point, detail: query.mask(point.detail) }
      : { ...point, value: query.mask(point.value), note: query.mask(point.note) };
  if (traces.plans.size > 0)
    return Array.from(traces, ([, , trace]) => ({ ...trace, points: trace.points.map(masked) }));

  const similar = [...others].filter((name) => name.toLowerCase().includes(query.name.toLowerCase()));
  if (similar.length === 1) return findTraces(folder, { ...query, name: similar[0] as string });
  const where = query.plan === undefined ? 'the trail' : `the plan ${query.plan}`;
  const hint = similar.length > 1 ? ` Names that contain it: ${listSome(similar, 10)}` : didYouMean(query.name, others);
  throw new UserError(`${where} has no assertion or observation named '${query.name}'.${hint}`);
}
