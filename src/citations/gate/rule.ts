// Decides whether a figure holds its floor.
import { chanceOfLead, upperShare } from '../../base/stats/binomial.ts';
import type { Estimate } from '../../base/stats/bootstrap.ts';
import {
  describeStanding,
  type Noise,
  ROUNDING,
  type Ruling,
  ruleOnBound,
  ruleOnDrop,
} from '../../base/stats/floors.ts';
import { fourDecimals } from '../../base/stats/format.ts';
import { type Difference, reachOf } from '../../base/stats/paired.ts';
import { Z } from '../../base/stats/quantiles.ts';
import { plural } from '../../base/text.ts';
import type { Figure } from '../alce/counts.ts';
import { hasBroken, isMended } from './changes.ts';
import type { Control } from './control.ts';
import { matchedDifference, ratioOf, wholeDifference } from './differences.ts';
import { type Match, type Matching, matchReplacements } from './matching.ts';
import { isUnresolved, type Section, textsOf } from './sections.ts';

const SIGNIFICANCE = 0.01;

export interface Terms {
  control: Pick<Control, 'pairs' | 'flips'>;
  margin?: number;
  /** Whether unchanged sections were judged anew too. */
  fresh: boolean;
}

/** The figure has to hold over the whole candidate, and over the sections that it shares with the floor. */
export function rulePaired(figure: Figure, matching: Matching, alsoCounted: readonly Section[], terms: Terms): Ruling {
  const { shared, removed } = matching;
  const noise = noiseIn(terms, shared.filter(isMended).length);
  const inScope = (scope: string, difference: Difference, share: number, isUnlikely: boolean = false): Ruling => {
    const description = scope + describeStanding(difference.after, difference.before, difference.change > -ROUNDING);
    const least = (reach: number): number => Math.max(-1, difference.change - reach);
    const reach = reachOf(difference, 'oneSided95');
    if (terms.margin !== undefined) return ruleOnBound(description, least(reach || 0), terms.margin);
    const isSignificant = isUnlikely || difference.change + reachOf(difference, 'oneSided99') < 0;
    // The size is scaled to all the floor's sections.
    return ruleOnDrop(
      { description, size: -difference.change * share, isSignificant, changeBound: least(reach) },
      noise,
    );
  };
  const overMatches = (scope: string, matches: readonly Match[]): Ruling =>
    inScope(
      `over the ${matches.length} sections ${scope}, `,
      matchedDifference(figure, matches),
      matches.length / (shared.length + removed.length),
      figure === 'recall' && chanceOfBreakage(matches, terms) < SIGNIFICANCE,
    );
  const replacements = figure === 'recall' ? matchReplacements(matching) : [];
  const whole = inScope('', wholeDifference(figure, matching, alsoCounted), 1);
  const rulings = [
    whole,
    ...(shared.length > 0 ? [overMatches('shared with the floor', shared)] : []),
    ...(replacements.length > 0
      ? [overMatches('shared, or replaced within a wiki', [...shared, ...replacements])]
      : []),
  ];
  return rulings.find(({ passed }) => !passed) ?? rulings.find(({ isWithinNoise }) => isWithinNoise) ?? whole;
}

export interface Unpaired {
  estimate: Estimate;
  floor: number;
  sections: readonly Section[];
  /** The candidate has the floor's own texts. */
  isSameCorpus: boolean;
}

/** Without the floor's judgments, only the figures can be compared, as they were saved: at four decimals. */
export function ruleUnpaired(
  figure: Figure,
  { estimate, floor, sections, isSameCorpus }: Unpaired,
  terms: Terms,
): Ruling {
  const value = Number(fourDecimals(estimate.value));
  const description = describeStanding(value, floor, value >= floor);
  const spread = spreadOf(figure, sections, terms);
  const least = isSameCorpus ? value - Z.oneSided95 * spread : Number(fourDecimals(estimate.lowerBound ?? 0));
  if (terms.margin !== undefined) return ruleOnBound(description, least - floor, terms.margin);
  const size = floor - value;
  const drop = { description, size, isSignificant: size > Z.oneSided99 * spread, changeBound: least - floor };
  return ruleOnDrop(drop, noiseIn(terms, 0));
}

/** A judge that repeats itself may still be moved by wording, and a mended section is the sign of that. */
function noiseIn({ control }: Terms, mended: number): Noise {
  const flips = `it flipped ${control.flips} of ${control.pairs} repeated pairs`;
  const signs = `(${flips}${mended > 0 ? `, and ${plural(mended, 'section')} mended` : ''})`;
  return {
    ruledOut: control.flips + mended === 0 ? `and the judge is steady ${signs}` : undefined,
    exceeded: `by more than the judge's flips explain ${signs}`,
    within: `within the judge's noise ${signs}`,
  };
}

/**
 * The chance that flips alone break this many more sections than they mend. Only sections that were judged anew can
 * flip, so this sees a few changed sections that all broke, which a test over all wikis takes for noise.
 */
function chanceOfBreakage(matches: readonly Match[], { control, fresh }: Terms): number {
  const mended = matches.filter(isMended).length;
  const lost = matches.filter(hasBroken).length - mended;
  if (lost <= 0 || control.pairs === 0) return 1;
  const anew = matches.filter(
    ({ before, after }) => !isUnresolved(after) && (fresh || textsOf(before) !== textsOf(after)),
  );
  const countSupported = (some: readonly Match[]): number =>
    some.filter(({ before }) => before.counts.supported).length;
  const recall = countSupported(matches) / matches.length;
  const couldBreak = countSupported(anew);
  const couldMend = anew.length - couldBreak;
  // New wording may unsettle a judge more than repetition does. The mended sections show by how much.
  const eachWay = Math.max(
    upperShare(control.flips, control.pairs) / 2,
    (mended + Math.sqrt(mended)) / (anew.length || 1),
  );
  const breaking = { trials: couldBreak, chance: eachWay / recall };
  // The chance of mending is capped at that of breaking. Otherwise a candidate could fail because noise mended too few.
  const mending = {
    trials: couldMend,
    chance: couldMend && Math.min(eachWay / (1 - recall), (breaking.chance * couldBreak) / couldMend),
  };
  return chanceOfLead(breaking, mending, lost);
}

/** The standard deviation that flips give the difference between two measurements of these sections. */
function spreadOf(figure: Figure, sections: readonly Section[], { control }: Terms): number {
  const weights = sections.map((section) => ratioOf(figure, section)[1]);
  // A flip moves recall by a section, precision by a citation, and strict precision by either's citations.
  const squares = weights.reduce((sum, weight) => sum + weight + (figure === 'strict_precision' ? weight ** 2 : 0), 0);
  const flipRate = control.flips && upperShare(control.flips, control.pairs);
  return Math.sqrt(flipRate * squares) / weights.reduce((sum, weight) => sum + weight, 0);
}
