import { compareText } from '../../base/text.ts';
import { correctedShare, kappa, rawAgreement, smoothed, type Table } from '../../stats/agreement.ts';
import { bootstrap, type Estimate, type Statistic } from '../../stats/bootstrap.ts';
import { KINDS, type Kind } from '../../trail/judgments.ts';
import type { HumanLabel } from '../../trail/labels.ts';
import type { Item } from './frame.ts';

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
  /** The judge's own recall. */
  recall: number;
  correctedRecall: Estimate;
}

/** A wiki's row of counts: a table for each kind, then the judge's recall verdicts, yes and no. */
const RECALL_VERDICTS = KINDS.length * 4;

export function measureAgreement(items: readonly Item[], labels: ReadonlyMap<string, HumanLabel>): Agreement {
  const byWiki = new Map<string, number[]>();
  const totals: number[] = Array(RECALL_VERDICTS + 2).fill(0);
  const disagreements: Item[] = [];
  const count = (wiki: string, column: number): void => {
    const row = byWiki.get(wiki) ?? totals.map(() => 0);
    byWiki.set(wiki, row);
    for (const counts of [row, totals]) (counts[column] as number)++;
  };
  for (const item of items) {
    const judgeSaidNo = Number(item.verdict === 'NOT_SUPPORTED');
    const label = labels.get(item.id);
    if (item.kind === 'recall') count(item.wiki, RECALL_VERDICTS + judgeSaidNo);
    if (!label || label === 'SKIPPED') continue;
    count(item.wiki, KINDS.indexOf(item.kind) * 4 + judgeSaidNo * 2 + Number(label === 'NOT_SUPPORTED'));
    if (label !== item.verdict) disagreements.push(item);
  }

  const kappaOf =
    (kinds: readonly Kind[]): Statistic =>
    (sums, random) =>
      kappa(smoothed(tableOf(sums, kinds), random));
  const clusters = [...byWiki].sort(([a], [b]) => compareText(a, b)).map(([, row]) => row);
  const estimates = bootstrap(clusters, {
    overall: kappaOf(KINDS),
    ...(Object.fromEntries(KINDS.map((kind) => [kind, kappaOf([kind])])) as Record<Kind, Statistic>),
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
    recall: yes / (yes + no),
    correctedRecall: estimates.corrected,
  };
}

function tableOf(counts: ArrayLike<number>, kinds: readonly Kind[]): Table {
  return [0, 1, 2, 3].map((cell) =>
    kinds.reduce((sum, kind) => sum + (counts[KINDS.indexOf(kind) * 4 + cell] ?? 0), 0),
  ) as Table;
}
