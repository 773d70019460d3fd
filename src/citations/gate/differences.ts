// How a figure differs between the floor and the candidate, over each scope that the gate looks at.
import { type Difference, type PairedTerms, pairedDifference } from '../../base/stats/paired.ts';
import type { Figure } from '../alce/counts.ts';
import { earnedShare, type Match, type Matching } from './matching.ts';
import { isUnresolved, type Section } from './sections.ts';

type Ratio = [top: number, bottom: number];
type Row = [wiki: string, before: Ratio, after: Ratio];

const NOTHING: Ratio = [0, 0];

/** Compares a figure over all that each side counts. `alsoCounted` are unresolved sections taken as unsupported. */
export function wholeDifference(
  figure: Figure,
  { shared, added, removed }: Matching,
  alsoCounted: readonly Section[] = [],
): Difference {
  return differenceOf([
    ...shared.map(({ before, after }): Row => [before.wiki, ratioOf(figure, before), ratioOf(figure, after)]),
    ...removed.map((section): Row => [section.wiki, ratioOf(figure, section), NOTHING]),
    ...[...added, ...alsoCounted].map((section): Row => [section.wiki, NOTHING, ratioOf(figure, section)]),
  ]);
}

/** Compares a figure over matched sections. Each keeps its weight in the floor, so more citations add no weight. */
export function matchedDifference(figure: Figure, matches: readonly Match[]): Difference {
  const shareOf = (section: Section): number =>
    ({ recall: section.counts.supported, precision: section.relevantShare, strict_precision: earnedShare(section) })[
      figure
    ];
  return differenceOf(
    matches
      .filter(({ after }) => figure !== 'precision' || !isUnresolved(after))
      .map(({ before, after }): Row => {
        const [, weight] = ratioOf(figure, before);
        return [before.wiki, [weight * shareOf(before), weight], [weight * shareOf(after), weight]];
      }),
  );
}

export function ratioOf(figure: Figure, { counts }: Section): Ratio {
  if (figure === 'recall') return [counts.supported, counts.judged];
  if (figure === 'precision') return [counts.citations - counts.irrelevant, counts.citations];
  return [counts.earned, counts.citations + counts.unjudged];
}

function differenceOf(rows: readonly Row[]): Difference {
  const byWiki = new Map<string, PairedTerms>();
  for (const [wiki, before, after] of rows) {
    const [a, b, c, d] = byWiki.get(wiki) ?? [0, 0, 0, 0];
    byWiki.set(wiki, [a + before[0], b + before[1], c + after[0], d + after[1]]);
  }
  return pairedDifference([...byWiki.values()]);
}
