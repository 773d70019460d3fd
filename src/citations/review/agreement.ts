import { correctedShare, kappa, rawAgreement, smoothed, type Table } from '../../base/stats/agreement.ts';
import { bootstrap, type Estimate, type Statistic } from '../../base/stats/bootstrap.ts';
import type { Random } from '../../base/stats/random.ts';
import { compareText } from '../../base/text.ts';
import { KINDS, type Kind } from '../../records/trail/judgments.ts';
import type { HumanLabel } from '../../records/trail/labels.ts';
import type { Figure, Figures } from '../alce/counts.ts';
import type { Item } from './frame.ts';
import { type CitationEvidence, citationEvidence, expectedPrecisions } from './precision.ts';

/** The judge is the table's first rater, and the person its second. */
export interface Concordance {
  labelled: number;
  table: Table;
  agreement: number;
  kappa: Estimate;
}

export interface Agreement extends Concordance {
  judgments: number;
  /** The fewest labels that make 20%. */
  needed: number;
  byKind: Record<Kind, Concordance>;
  disagreements: Item[];
  hasBothVerdicts: boolean;
  /** These count the judge's verdicts on whole sections. */
  recallVerdicts: { yes: number; no: number };
  /** The judge's own figures, and the same as people would have judged them. */
  judged: Record<Figure, number>;
  corrected: Figures;
}

/**
 * A wiki's row of counts holds a table of four cells for each kind, then the judge's recall verdicts (yes and no), then
 * the citations by evidence. These are the columns at which the last two parts start.
 */
const RECALL_VERDICTS = KINDS.length * 4;
const CITATIONS = RECALL_VERDICTS + 2;

export function measureAgreement(items: readonly Item[], labels: ReadonlyMap<string, HumanLabel>): Agreement {
  const byWiki = new Map<string, number[]>();
  const totals: number[] = Array(CITATIONS).fill(0);
  const disagreements: Item[] = [];
  const count = (wiki: string, column: number): void => {
    const row = byWiki.get(wiki) ?? [];
    byWiki.set(wiki, row);
    for (const counts of [row, totals]) counts[column] = (counts[column] ?? 0) + 1;
  };
  for (const item of items) {
    const judgeSaidNo = Number(item.verdict === 'NOT_SUPPORTED');
    const label = labels.get(item.id);
    if (item.kind === 'recall') count(item.wiki, RECALL_VERDICTS + judgeSaidNo);
    if (!label || label === 'SKIPPED') continue;
    count(item.wiki, KINDS.indexOf(item.kind) * 4 + judgeSaidNo * 2 + Number(label === 'NOT_SUPPORTED'));
    if (label !== item.verdict) disagreements.push(item);
  }
  const columns = new Map<string, number>();
  const evidence: CitationEvidence[] = [];
  const judgesOwn = { citations: 0, relevant: 0, earned: 0 };
  for (const { wiki, known, isIdle, isSupported } of citationEvidence(items, labels)) {
    const key = JSON.stringify(known);
    if (!columns.has(key)) columns.set(key, CITATIONS + evidence.push(known) - 1);
    count(wiki, columns.get(key) as number);
    judgesOwn.citations++;
    judgesOwn.relevant += Number(!isIdle);
    judgesOwn.earned += Number(!isIdle && isSupported);
  }

  const precisions = (sums: Float64Array, random?: Random): ReturnType<typeof expectedPrecisions> => {
    const tables = KINDS.map((kind) => smoothed(tableOf(sums, [kind]), random));
    return expectedPrecisions(evidence, sums.subarray(CITATIONS), (kind, verdict) => {
      const table = tables[KINDS.indexOf(kind)] as Table;
      const [yes, no] = verdict
        ? [Number(verdict === 'SUPPORTED'), Number(verdict !== 'SUPPORTED')]
        : [table[0] + table[1], table[2] + table[3]];
      return correctedShare(table, yes, no);
    });
  };
  const kappaOf =
    (kinds: readonly Kind[]): Statistic =>
    (sums, random) =>
      kappa(smoothed(tableOf(sums, kinds), random));
  const clusters = [...byWiki]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, row]) => totals.map((_, column) => row[column] ?? 0));
  const estimates = bootstrap(clusters, {
    overall: kappaOf(KINDS),
    ...(Object.fromEntries(KINDS.map((kind) => [kind, kappaOf([kind])])) as Record<Kind, Statistic>),
    precision: (sums, random) => precisions(sums, random).precision,
    strict_precision: (sums, random) => precisions(sums, random).strict_precision,
    corrected: (sums, random) =>
      correctedShare(
        smoothed(tableOf(sums, ['recall']), random),
        sums[RECALL_VERDICTS] ?? 0,
        sums[RECALL_VERDICTS + 1] ?? 0,
      ),
  });
  const concordance = (kinds: readonly Kind[], estimate: Estimate): Concordance => {
    const table = tableOf(totals, kinds);
    return {
      labelled: table.reduce((sum, cell) => sum + cell),
      table,
      agreement: rawAgreement(table),
      kappa: estimate,
    };
  };
  const [yes = 0, no = 0] = totals.slice(RECALL_VERDICTS);
  return {
    ...concordance(KINDS, estimates.overall),
    judgments: items.length,
    needed: Math.ceil(items.length / 5),
    byKind: Object.fromEntries(KINDS.map((kind) => [kind, concordance([kind], estimates[kind])])) as Record<
      Kind,
      Concordance
    >,
    disagreements,
    hasBothVerdicts: items.some(({ verdict }) => verdict !== items[0]?.verdict),
    recallVerdicts: { yes, no },
    judged: {
      recall: yes / (yes + no),
      precision: judgesOwn.relevant / judgesOwn.citations,
      strict_precision: judgesOwn.earned / judgesOwn.citations,
    },
    corrected: {
      recall: estimates.corrected,
      precision: estimates.precision,
      strict_precision: estimates.strict_precision,
    },
  };
}

function tableOf(counts: ArrayLike<number>, kinds: readonly Kind[]): Table {
  return [0, 1, 2, 3].map((cell) =>
    kinds.reduce((sum, kind) => sum + (counts[KINDS.indexOf(kind) * 4 + cell] ?? 0), 0),
  ) as Table;
}
