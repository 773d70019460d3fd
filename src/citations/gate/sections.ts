// A measurement's sections and their scores, read back from its judgments.

import type { JudgmentRecord, Measurements, UnresolvedPlace } from '../../records/trail/judgments.ts';
import type { OnDamage } from '../../records/trail/scan.ts';
import { type Counts, countsOf, noCounts } from '../alce/counts.ts';
import { citationsOf, isIdle } from '../alce/score.ts';
import type { Place } from '../corpus/types.ts';

export interface Section extends Place {
  /** `statement` and `sources` are hashes of the section's texts. Both are empty if it is unresolved. */
  statement: string;
  sources: string;
  counts: Counts;
  /** The share of its sources that are not irrelevant. A source that it cites twice counts once. */
  relevantShare: number;
}

export interface StoredSections {
  judged: Section[];
  /** Unresolved sections are scored as unsupported. Measurements before 0.3.0 do not name them. */
  unresolved: Section[];
  /** The texts of sections that got no verdict. Only the bash plan bound a floor with any. */
  unanswered: Set<string>;
}

export function textsOf({ statement, sources }: Pick<Section, 'statement' | 'sources'>): string {
  return statement + sources;
}

export function isUnresolved({ statement }: Section): boolean {
  return statement === '';
}

/** The measurement must be finished: only then do a section's judgments stand together. */
export function readSections(
  measurements: Measurements,
  id: string,
  onDamage?: OnDamage,
  alsoVisit?: (record: JudgmentRecord) => void,
): StoredSections {
  const judged: Section[] = [];
  const unanswered = new Set<string>();
  let records: JudgmentRecord[] = [];
  const closeSection = (): void => {
    const [recall, ...citations] = records;
    records = [];
    if (recall?.kind !== 'recall') return;
    const section = sectionOf(recall, citations);
    if (recall.verdict === 'ERROR') unanswered.add(textsOf(section));
    else judged.push(section);
  };
  const visit = (record: JudgmentRecord): void => {
    if (record.kind === 'recall') closeSection();
    records.push(record);
    alsoVisit?.(record);
  };
  measurements.scan(id, visit, onDamage);
  closeSection();
  return { judged, unanswered, unresolved: (measurements.info(id)?.unresolved ?? []).map(asUnsupported) };
}

function sectionOf(recall: JudgmentRecord, records: readonly JudgmentRecord[]): Section {
  const citations = citationsOf(records);
  const irrelevant = citations.map(({ rest }) => isIdle(rest));
  const bySource = new Map(citations.map(({ alone, rest }) => [alone.premise_sha256, isIdle(rest)]));
  return {
    wiki: recall.wiki,
    anchor: recall.anchor,
    statement: recall.hypothesis_sha256,
    sources: recall.premise_sha256,
    counts: countsOf(recall.verdict === 'SUPPORTED', irrelevant),
    relevantShare: [...bySource.values()].filter((idle) => !idle).length / (bySource.size || 1),
  };
}

function asUnsupported({ wiki, anchor, sources }: UnresolvedPlace): Section {
  const counts = { ...noCounts(), judged: 1, unjudged: sources };
  return { wiki, anchor, statement: '', sources: '', counts, relevantShare: 1 };
}
