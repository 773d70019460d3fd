import { asNumber } from '../../base/text.ts';
import { type ObservationRecord, scanObservations } from '../trail/records.ts';
import type { OnDamage } from '../trail/scan.ts';
import { ByPlanAndName, type Keeping, keepRecent } from './recent.ts';
import type { Timeline } from './timeline.ts';

export interface Reading {
  run: string;
  value: string;
}

export interface Series {
  plan: string;
  name: string;
  /** What sets the series apart from others of that name, such as the judge that gave its readings. */
  label?: string;
  /** The note of the latest reading. */
  note: string;
  /** The readings are ordered oldest first. */
  readings: Reading[];
}

export interface Move {
  plan: string;
  name: string;
  series: string | null;
  value: string;
  note: string;
  previous: Reading;
  /** The difference from the previous value, if both are numbers. */
  change: number | null;
}

/** The last run's observations, and up to `others` of earlier runs, each with its `limit` latest readings. */
export function readSeries(
  folder: string,
  timeline: Timeline,
  { limit, others }: { limit: number; others: number },
  onDamage: OnDamage,
): Series[] {
  const all = new ByPlanAndName<Series>();
  const open = ({ plan, name, series: label }: ObservationRecord): Series =>
    all.get(plan, keyOf(name, label)) ??
    all.set(plan, keyOf(name, label), { plan, name, label, note: '', readings: [] });
  scanObservations(folder, (record) => void (record.run === timeline.last && !record.superseded && open(record)), {
    containing: timeline.last,
  });
  const keeping: Keeping<Reading> = { limit, runOf: ({ run }) => run, choose: (_, later) => later };
  let room = others;
  const read = (record: ObservationRecord): void => {
    const position = timeline.positionOf(record.run);
    if (position === undefined || record.superseded) return;
    const series =
      all.get(record.plan, keyOf(record.name, record.series)) ??
      (room > 0 && asNumber(record.value) !== undefined && room-- ? open(record) : undefined);
    if (!series) return;
    const reading = { run: timeline.runs[position] as string, value: record.value };
    keepRecent(series.readings, reading, keeping);
    if (series.readings.at(-1) === reading) series.note = record.note;
  };
  scanObservations(folder, read, { onDamage });
  return Array.from(all, ([, , series]) => series);
}

export function keyOf(name: string, series: string | undefined): string {
  return series ? `${name}\0${series}` : name;
}

export function findMoves(all: readonly Series[], run: string): Move[] {
  // A path that holds the run's id differs every time, and says nothing.
  const timeless = (reading: Reading): string | number =>
    asNumber(reading.value) ?? reading.value.replaceAll(reading.run, '');
  return all.flatMap(({ plan, name, label, note, readings }) => {
    const [previous, latest] = readings.slice(-2);
    if (!previous || latest?.run !== run || timeless(previous) === timeless(latest)) return [];
    const from = asNumber(previous.value);
    const to = asNumber(latest.value);
    const change = from === undefined || to === undefined ? null : Number((to - from).toPrecision(10));
    return [{ plan, name, series: label ?? null, value: latest.value, note, previous, change }];
  });
}
