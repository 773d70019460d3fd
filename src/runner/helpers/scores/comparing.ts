// Compares scores with their floor, item by item.

import { describeStanding, ROUNDING, type Ruling, ruleOnBound, ruleOnDrop } from '../../../base/stats/floors.ts';
import { fourDecimals } from '../../../base/stats/format.ts';
import { listSome, plural } from '../../../base/text.ts';
import type { ScoredItem, Scores } from '../../../records/trail/scores.ts';
import { type Change, changeOf, type Pair } from './figures.ts';
import { areSame, judgeName } from './reading.ts';

/** With fewer groups the test would let almost any drop pass as noise. */
const FEWEST_GROUPS = 10;
const NAMED = 20;

export type Verdict = Pick<Ruling, 'passed' | 'detail'>;

/** `bound` is the figure that state has for the floor. */
export function compareScores(floor: Scores, bound: string, now: Scores, margin?: number): Verdict {
  const byId = new Map(now.items.map((item) => [item.id, item]));
  const pairs = floor.items.flatMap((before): Pair | [] => {
    const after = byId.get(before.id);
    return after ? { before, after } : [];
  });
  const obstacle = whyNotComparable(floor, now, pairs, byId);
  if (obstacle) return { passed: false, detail: obstacle };
  const change = changeOf(floor.metric, pairs);
  if (Number(fourDecimals(change.before)) !== Number(bound))
    return {
      passed: false,
      detail: `state has a floor of ${bound}, and its items give ${fourDecimals(change.before)}`,
    };

  const merit = floor.metric === 'mean' ? scoreOf : overlapOf;
  const broke = pairs.filter(({ before, after }) => merit(after) < merit(before));
  const mended = pairs.filter(({ before, after }) => merit(after) > merit(before));
  const otherwise = pairs.filter(
    ({ before, after }) => merit(after) === merit(before) && !areSame(before.got, after.got),
  );
  const { passed, detail } = ruleOn(change, margin, broke.length, mended.length);
  const known = new Set(floor.items.map(({ id }) => id));
  const listed = (heading: string, items: readonly ScoredItem[]): string[] =>
    items.length > 0 ? [`${heading} (${items.length}): ${idsOf(items)}`] : [];
  const changes = Object.entries({ Broke: broke, Mended: mended, 'Other wrong labels': otherwise }).flatMap(
    ([heading, some]) => (passed ? [] : listed(heading, some.map(afterOf))),
  );
  const added = listed(
    'New, and not compared',
    now.items.filter(({ id }) => !known.has(id)),
  );
  return { passed, detail: [detail, ...changes, ...added].join('\n') };
}

function whyNotComparable(
  floor: Scores,
  now: Scores,
  pairs: readonly Pair[],
  byId: ReadonlyMap<string, ScoredItem>,
): string | undefined {
  if (floor.judge !== now.judge)
    return `the floor is from ${judgeName(floor.judge)}, and these scores are from ${judgeName(now.judge)}`;
  if (floor.metric !== now.metric) return `the floor's metric is ${floor.metric}, and not ${now.metric}`;
  const missing = floor.items.filter(({ id }) => !byId.has(id));
  if (missing.length > 0) return `${plural(missing.length, 'item')} of the floor went missing: ${idsOf(missing)}`;
  // Changing an item's right answer must not help, just as leaving the item out must not.
  const relabelled = pairs.filter(({ before, after }) => !areSame(before.expected, after.expected)).map(afterOf);
  if (relabelled.length === 0) return undefined;
  return `"expected" has changed since the floor for ${plural(relabelled.length, 'item')}: ${idsOf(relabelled)}`;
}

function ruleOn(change: Change, margin: number | undefined, broke: number, mended: number): Verdict {
  const { before, after, groups, least, most } = change;
  const description = describeStanding(after, before, after - before > -ROUNDING);
  if (margin !== undefined)
    return groups < 2
      ? { passed: false, detail: `${description}, but --margin needs at least two groups` }
      : ruleOnBound(description, least, margin);
  const counts = `(${broke} broke, ${mended} mended)`;
  const tooFew = `and with fewer than ${FEWEST_GROUPS} groups noise explains nothing`;
  return ruleOnDrop(
    { description, size: before - after, isSignificant: most < 0, changeBound: least },
    {
      ruledOut: mended === 0 ? 'and no item rose' : groups < FEWEST_GROUPS ? tooFew : undefined,
      exceeded: `by more than noise explains ${counts}`,
      within: `within the noise ${counts}`,
    },
  );
}

const scoreOf = ({ score }: ScoredItem): number => score;
const afterOf = ({ after }: Pair): ScoredItem => after;

/** Under macro-F1, an item with several labels can get better without getting them all right. */
function overlapOf({ expected = [], got = [] }: ScoredItem): number {
  const total = expected.length + got.length;
  return total === 0 ? 1 : (2 * got.filter((label) => expected.includes(label)).length) / total;
}

function idsOf(items: readonly ScoredItem[]): string {
  return listSome(
    items.slice(0, NAMED).map(({ id }) => id),
    NAMED,
    items.length,
  );
}
