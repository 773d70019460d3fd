import { createHash, type Hash } from 'node:crypto';
import { Examples } from '../../base/examples.ts';
import type { UnresolvedPlace } from '../../records/trail/judgments.ts';
import type { Declaration, Place } from '../corpus/types.ts';
import { countsOf, type Figures, WikiCounts } from './counts.ts';
import type { Score } from './score.ts';

/** A declaration without its texts, small enough to wait for the ones before it. */
export interface Outline extends Omit<Declaration, 'statement' | 'sources'> {
  /** The number of sources that the declaration cites. */
  cited: number;
  isTruncated: boolean;
  /** The hashes of the declaration's sources and statement. */
  fingerprint: string;
}

/** Everything that a measurement counts. It takes the declarations in the corpus's order. */
export class Tally {
  sampled = 0;
  /** The number of declarations that the citation cap cut short. */
  truncated = 0;
  dangling = 0;
  private readonly counts = new WikiCounts();
  readonly totals = this.counts.totals;
  readonly unresolved = new Examples<Place & { reason: string }>();
  readonly unresolvedPlaces: UnresolvedPlace[] = [];
  readonly unsupported = new Examples<Place>();
  readonly idle = new Examples<Place & { index: number; signal?: string }>();
  private readonly texts: Hash = createHash('sha256');

  add(outline: Outline, score?: Score): void {
    const { wiki, anchor, unresolved } = outline;
    this.sampled++;
    this.dangling += outline.dangling.length;
    this.texts.update(`${JSON.stringify([wiki, anchor, outline.fingerprint])}\n`);
    if (unresolved) {
      this.unresolved.add({ wiki, anchor, reason: unresolved });
      this.unresolvedPlaces.push({ wiki, anchor, sources: outline.cited });
    } else if (outline.isTruncated) this.truncated++;
    if (score?.supported === undefined) return;

    if (!score.supported) this.unsupported.add({ wiki, anchor });
    const idle = score.irrelevant.flatMap((isIdle, index) => (isIdle ? [index] : []));
    for (const index of idle) this.idle.add({ wiki, anchor, index, signal: outline.sourceIds?.[index] });
    this.counts.add(wiki, countsOf(score.supported, score.irrelevant));
  }

  /** A short hash of the texts that were measured. */
  digest(): string {
    return this.texts.copy().digest('hex').slice(0, 16);
  }

  figures(): Figures {
    return this.counts.figures();
  }
}
