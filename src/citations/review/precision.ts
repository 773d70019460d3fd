// Estimates the two precisions as people would have judged them. It uses their labels where there are any, and
// elsewhere how often they agreed with the judge's verdict on that kind of judgment.

import type { Kind } from '../../records/trail/judgments.ts';
import type { HumanLabel } from '../../records/trail/labels.ts';
import { citationsOf, isIdle } from '../alce/score.ts';
import type { Verdict } from '../judge/core/types.ts';
import type { Item } from './frame.ts';
import { keyOf } from './labels.ts';

/** What is known of one answer: a person's label, or else the judge's verdict if the judge was asked. */
type Evidence = boolean | { kind: Kind; verdict?: Verdict };

/** What decides one citation's part in the precisions. */
export type CitationEvidence = Record<'recall' | 'alone' | 'rest', Evidence>;

interface Citation {
  wiki: string;
  known: CitationEvidence;
  /** `isIdle` and `isSupported` go by the judge's verdicts alone, without the labels. */
  isIdle: boolean;
  isSupported: boolean;
}

/** Gives the share of judgments of this kind and verdict that people find supported. */
export type SupportRate = (kind: Kind, verdict?: Verdict) => number;

export function* citationEvidence(
  items: readonly Item[],
  labels: ReadonlyMap<string, HumanLabel>,
): Generator<Citation> {
  const labelled = items.filter(({ id }) => (labels.get(id) ?? 'SKIPPED') !== 'SKIPPED');
  const byPair = new Map(labelled.map((item) => [keyOf(item), labels.get(item.id) === 'SUPPORTED']));
  const evidenceOf = (item: Item): Evidence => byPair.get(keyOf(item)) ?? { kind: item.kind, verdict: item.verdict };
  for (const section of sectionsOf(items)) {
    const recall = section.find(({ kind }) => kind === 'recall');
    if (!recall) continue;
    const citations = citationsOf(section);
    const alones = citations.map(({ alone }) => alone);
    const sufficient = alones.length === 2 ? alones : alones.filter(({ verdict }) => verdict === 'SUPPORTED');
    for (const { alone, rest: asked } of citations) {
      // The judge is not asked about the rest once a source is enough alone. Another source then speaks for them.
      const rest = asked ?? sufficient.find((other) => other !== alone);
      const unasked: Evidence = alones.length > 1 && { kind: 'precision_rest' };
      yield {
        wiki: alone.wiki,
        known: { recall: evidenceOf(recall), alone: evidenceOf(alone), rest: rest ? evidenceOf(rest) : unasked },
        isIdle: isIdle(asked),
        isSupported: recall.verdict === 'SUPPORTED',
      };
    }
  }
}

/** Computes both precisions from how many citations have each kind of evidence. A missing rate gives NaN. */
export function expectedPrecisions(
  kinds: readonly CitationEvidence[],
  counts: ArrayLike<number>,
  rateOf: SupportRate,
): { precision: number; strict_precision: number } {
  const chance = (evidence: Evidence): number =>
    typeof evidence === 'boolean' ? Number(evidence) : rateOf(evidence.kind, evidence.verdict);
  const both = (a: number, b: number): number => (a === 0 || b === 0 ? 0 : a * b);
  let citations = 0;
  let relevant = 0;
  let earned = 0;
  for (const [at, { recall, alone, rest }] of kinds.entries()) {
    const count = counts[at] ?? 0;
    const isRelevant = 1 - both(1 - chance(alone), chance(rest));
    citations += count;
    relevant += both(count, isRelevant);
    earned += both(count, both(chance(recall), isRelevant));
  }
  return { precision: relevant / citations, strict_precision: earned / citations };
}

/** Groups items by section. An unfinished measurement has them interleaved, and a section may be declared twice. */
function sectionsOf(items: readonly Item[]): Item[][] {
  const sections: Item[][] = [];
  const open = new Map<string, Item[]>();
  for (const item of items) {
    const key = `${item.wiki}\0${item.anchor}\0${item.hypothesis_sha256}`;
    if (item.kind !== 'recall') open.get(key)?.push(item);
    else open.set(key, sections[sections.push([item]) - 1] as Item[]);
  }
  return sections;
}
