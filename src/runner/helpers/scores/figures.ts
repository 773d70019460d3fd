// Works out the mean or the macro-F1 of some items, and how far that figure could vary from one data set to the next.

import { wilsonBound } from '../../../base/stats/binomial.ts';
import { bootstrap, type Estimate, type Interval } from '../../../base/stats/bootstrap.ts';
import { type PairedTerms, pairedDifference, reachOf } from '../../../base/stats/paired.ts';
import { Z } from '../../../base/stats/quantiles.ts';
import { seededRandom } from '../../../base/stats/random.ts';
import type { Metric, ScoredItem, Scores } from '../../../records/trail/scores.ts';
import { labelsIn } from './reading.ts';

/** The bootstrap's time grows with its rows and columns. Groups beyond this many cells share rows, chosen by chance. */
const MOST_CELLS = 50_000;
const ROWS = { fewest: 200, most: 2000 };
const SEED = 18;

export interface Pair {
  before: ScoredItem;
  after: ScoredItem;
}

export interface Change {
  before: number;
  after: number;
  groups: number;
  /** These are the one-sided 95% bounds of the change. They are NaN with a single group. */
  least: number;
  most: number;
}

/** A figure is made from sums, to which each item adds its part. */
interface Measure {
  width: number;
  add(item: ScoredItem, sums: number[], offset: number): void;
  of(sums: ArrayLike<number>, offset: number): number;
}

const MEAN: Measure = {
  width: 2,
  add({ score }, sums, offset) {
    (sums[offset] as number) += score;
    (sums[offset + 1] as number)++;
  },
  of: (sums, offset) => (sums[offset] as number) / (sums[offset + 1] as number),
};

/** Each label has two sums: how often it is right, and how often it is expected or given. */
function macroF1(labels: readonly string[]): Measure {
  const columns = new Map(labels.map((label, at) => [label, 2 * at]));
  return {
    width: 2 * labels.length,
    add({ expected = [], got = [] }, sums, offset) {
      for (const label of [...expected, ...got]) (sums[offset + (columns.get(label) as number) + 1] as number)++;
      for (const label of got)
        if (expected.includes(label)) (sums[offset + (columns.get(label) as number)] as number)++;
    },
    of(sums, offset) {
      const scores = labels.map(
        (_, at) => (2 * (sums[offset + 2 * at] as number)) / (sums[offset + 2 * at + 1] as number),
      );
      const present = scores.filter(Number.isFinite);
      return present.reduce((sum, score) => sum + score, 0) / present.length;
    },
  };
}

/** A bootstrap gives two of two a bound of 1, so Wilson's bounds are taken where they are wider. */
export function estimateOf({ metric, items }: Scores): Estimate {
  const measure = measureOf(metric, items);
  const rows = rowsOf(
    groupsOf(items, (item) => item),
    measure.width,
    (item, row) => measure.add(item, row, 0),
  );
  const { value, interval, lowerBound } = bootstrap(rows, { figure: (sums) => measure.of(sums, 0) }).figure;
  if (!interval || lowerBound === undefined) return { value };
  const wilson = (z: number): number => wilsonBound(value * items.length, items.length, z);
  const wider: Interval = [Math.min(interval[0], wilson(-Z.twoSided95)), Math.max(interval[1], wilson(Z.twoSided95))];
  return { value, interval: wider, lowerBound: Math.min(lowerBound, wilson(-Z.oneSided95)) };
}

/** Pairs belong to the groups that they had in the floor, so that new groups cannot hide a drop. */
export function changeOf(metric: Metric, pairs: readonly Pair[]): Change {
  const groups = groupsOf(pairs, ({ before }) => before);
  return { groups: groups.length, ...(metric === 'mean' ? changeOfMean(groups) : changeOfMacroF1(groups)) };
}

function changeOfMean(groups: readonly Pair[][]): Omit<Change, 'groups'> {
  const termsOf = (group: readonly Pair[]): PairedTerms => {
    const sum = (side: keyof Pair): number => group.reduce((total, pair) => total + pair[side].score, 0);
    return [sum('before'), group.length, sum('after'), group.length];
  };
  const difference = pairedDifference(groups.map(termsOf));
  const { before, after, change } = difference;
  const reach = reachOf(difference, 'oneSided95');
  return { before, after, least: Math.max(-1, change - reach), most: change + reach };
}

/** Macro-F1 is no ratio of sums, so its change needs a bootstrap that draws both sides together. */
function changeOfMacroF1(groups: readonly Pair[][]): Omit<Change, 'groups'> {
  const { width, add, of } = macroF1(labelsIn(groups.flat().flatMap(({ before, after }) => [before, after])));
  const rows = rowsOf(groups, 2 * width, ({ before, after }, row) => {
    add(before, row, 0);
    add(after, row, width);
  });
  const { before, after, rise, drop } = bootstrap(rows, {
    before: (sums) => of(sums, 0),
    after: (sums) => of(sums, width),
    rise: (sums) => of(sums, width) - of(sums, 0),
    drop: (sums) => of(sums, 0) - of(sums, width),
  });
  const [least, most] = [rise.lowerBound ?? Number.NaN, -(drop.lowerBound ?? Number.NaN)];
  return { before: before.value, after: after.value, least, most };
}

function measureOf(metric: Metric, items: readonly ScoredItem[]): Measure {
  return metric === 'mean' ? MEAN : macroF1(labelsIn(items));
}

/** An item without a group is a group by itself. */
function groupsOf<Member>(members: readonly Member[], itemOf: (member: Member) => ScoredItem): Member[][] {
  return [...Map.groupBy(members, (member) => itemOf(member).group ?? member).values()];
}

function rowsOf<Member>(
  groups: readonly Member[][],
  width: number,
  add: (member: Member, row: number[]) => void,
): number[][] {
  const room = Math.min(ROWS.most, Math.max(ROWS.fewest, Math.floor(MOST_CELLS / width)));
  const rows = Array.from({ length: Math.min(groups.length, room) }, (): number[] => Array(width).fill(0));
  const random = seededRandom(SEED);
  const shuffled = groups.map((group) => ({ group, rank: random() })).sort((a, b) => a.rank - b.rank);
  for (const [at, { group }] of shuffled.entries())
    for (const member of group) add(member, rows[at % rows.length] as number[]);
  return rows;
}
