import { createHash, type Hash } from 'node:crypto';
import { Examples } from '../../base/examples.ts';
import { compareText } from '../../base/text.ts';
import { bootstrap, type Estimate } from '../../stats/bootstrap.ts';
import type { Declaration } from '../corpus/types.ts';
import type { Score } from './score.ts';

export const FIGURES = ['recall', 'precision', 'strict_precision'] as const;
export type Figure = (typeof FIGURES)[number];
export type Figures = Record<Figure, Estimate>;

const COUNTS = ['judged', 'supported', 'citations', 'irrelevant', 'earned', 'unresolved', 'unjudged'] as const;
/** `earned` counts the citations that are not irrelevant, on supported sections; `unjudged` those of unresolved ones. */
type Counts = Record<(typeof COUNTS)[number], number>;

/** A declaration without its texts, small enough to wait for the ones before it. */
export interface Outline extends Omit<Declaration, 'statement' | 'sources'> {
  /** How many citations it makes, dangling ones included. */
  cited: number;
  isTruncated: boolean;
  /** Identifies its texts. */
  fingerprint: string;
}

interface Place {
  wiki: string;
  anchor: string;
}

/** Everything that a measurement counts. It takes the declarations in the corpus's order. */
export class Tally {
  sampled = 0;
  /** Declarations that the citation cap cut short. */
  truncated = 0;
  dangling = 0;
  readonly totals: Counts = noCounts();
  readonly unresolved = new Examples<Place & { reason: string }>();
  readonly unsupported = new Examples<Place>();
  readonly idle = new Examples<Place & { index: number; signal?: string }>();
  private readonly byWiki = new Map<string, Counts>();
  private readonly texts: Hash = createHash('sha256');

  add(outline: Outline, score?: Score): void {
    const { wiki, anchor, unresolved } = outline;
    this.sampled++;
    this.dangling += outline.dangling.length;
    this.texts.update(`${JSON.stringify([wiki, anchor, outline.fingerprint])}\n`);
    if (unresolved) {
      this.unresolved.add({ wiki, anchor, reason: unresolved });
      this.count(wiki, { unresolved: 1, unjudged: outline.cited });
    } else if (outline.isTruncated) this.truncated++;
    if (score?.supported === undefined) return;

    if (!score.supported) this.unsupported.add({ wiki, anchor });
    const idle = score.irrelevant.flatMap((isIdle, index) => (isIdle ? [index] : []));
    for (const index of idle) this.idle.add({ wiki, anchor, index, signal: outline.sourceIds?.[index] });
    const citations = score.irrelevant.length;
    this.count(wiki, {
      judged: 1,
      supported: Number(score.supported),
      citations,
      irrelevant: idle.length,
      earned: score.supported ? citations - idle.length : 0,
    });
  }

  /** A short hash of the texts that were measured. */
  digest(): string {
    return this.texts.copy().digest('hex').slice(0, 16);
  }

  /** The figures, pooled over all wikis. `asUnsupported` of the unresolved sections count as unsupported. */
  figures(asUnsupported: number = 0): Figures {
    const weight = asUnsupported && asUnsupported / this.totals.unresolved;
    const wikis = [...this.byWiki]
      .filter(([, counts]) => counts.judged > 0 || weight > 0)
      .sort(([a], [b]) => compareText(a, b));
    const clusters = wikis.map(([, counts]) => COUNTS.map((name) => counts[name]));
    return bootstrap(clusters, {
      recall: ([judged = 0, supported = 0, , , , unresolved = 0]) => supported / (judged + weight * unresolved),
      precision: ([, , citations = 0, irrelevant = 0]) => 1 - irrelevant / citations,
      strict_precision: ([, , citations = 0, , earned = 0, , unjudged = 0]) => earned / (citations + weight * unjudged),
    });
  }

  private count(wiki: string, added: Partial<Counts>): void {
    const counts = this.byWiki.get(wiki) ?? noCounts();
    this.byWiki.set(wiki, counts);
    for (const name of COUNTS) {
      counts[name] += added[name] ?? 0;
      this.totals[name] += added[name] ?? 0;
    }
  }
}

function noCounts(): Counts {
  return { judged: 0, supported: 0, citations: 0, irrelevant: 0, earned: 0, unresolved: 0, unjudged: 0 };
}
