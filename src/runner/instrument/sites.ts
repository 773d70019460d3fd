import type { SyntaxNode } from 'unbash';
import type { Place } from '../../project/bash/codebase.ts';

/** Numbers the places that have probes, so that a probe can say where it is. */
export class Sites {
  private readonly numbers = new Map<SyntaxNode, number>();
  private readonly places: Place[] = [];

  /** Sites are numbered from 1. */
  numberOf(place: Place): number {
    return this.numbers.getOrInsertComputed(place.site.node, () => this.places.push(place));
  }

  at(number: number | undefined): Place | undefined {
    return this.places[(number ?? 0) - 1];
  }
}
