import { bootstrap, type Estimate, type Statistic } from '../../base/stats/bootstrap.ts';
import { compareText } from '../../base/text.ts';

export const FIGURES = ['recall', 'precision', 'strict_precision'] as const;
export type Figure = (typeof FIGURES)[number];
export type Figures = Record<Figure, Estimate>;

const COUNTS = ['judged', 'supported', 'citations', 'irrelevant', 'earned', 'unjudged'] as const;
/**
 * `earned` counts the citations of supported sections that are not irrelevant. `unjudged` counts the citations of the
 * unresolved sections that the gate takes as unsupported.
 */
export type Counts = Record<(typeof COUNTS)[number], number>;

const FORMULAS: Record<Figure, Statistic> = {
  recall: ([judged = 0, supported = 0]) => supported / judged,
  precision: ([, , citations = 0, irrelevant = 0]) => 1 - irrelevant / citations,
  strict_precision: ([, , citations = 0, , earned = 0, unjudged = 0]) => earned / (citations + unjudged),
};

/** The counts of one judged section. */
export function countsOf(supported: boolean, irrelevant: readonly boolean[]): Counts {
  const idle = irrelevant.filter(Boolean).length;
  return {
    judged: 1,
    supported: Number(supported),
    citations: irrelevant.length,
    irrelevant: idle,
    earned: supported ? irrelevant.length - idle : 0,
    unjudged: 0,
  };
}

export function noCounts(): Counts {
  return { judged: 0, supported: 0, citations: 0, irrelevant: 0, earned: 0, unjudged: 0 };
}

/** Sections' counts, summed by wiki. */
export class WikiCounts {
  readonly totals: Counts = noCounts();
  private readonly byWiki = new Map<string, Counts>();
  private estimated?: Figures;

  add(wiki: string, added: Counts): void {
    this.estimated = undefined;
    const counts = this.byWiki.get(wiki) ?? noCounts();
    this.byWiki.set(wiki, counts);
    for (const name of COUNTS) {
      counts[name] += added[name];
      this.totals[name] += added[name];
    }
  }

  /** The figures are pooled over all wikis. The wikis are sorted, so the intervals do not depend on corpus order. */
  figures(): Figures {
    if (this.estimated) return this.estimated;
    const wikis = [...this.byWiki].sort(([a], [b]) => compareText(a, b));
    const clusters = wikis.map(([, counts]) => COUNTS.map((name) => counts[name]));
    this.estimated = bootstrap(clusters, FORMULAS);
    return this.estimated;
  }

  /** Gives the figures without their intervals, which saves the bootstrap. */
  values(): Record<Figure, number> {
    const sums = Float64Array.from(COUNTS, (name) => this.totals[name]);
    const { recall, precision, strict_precision } = FORMULAS;
    return { recall: recall(sums), precision: precision(sums), strict_precision: strict_precision(sums) };
  }
}
