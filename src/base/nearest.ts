import { distance } from 'fastest-levenshtein';

/** The candidate that `typed` most likely meant, whole or as its beginning. */
export function nearest(typed: string, candidates: Iterable<string>): string | undefined {
  const wanted = typed.toLowerCase().slice(0, 200);
  let best: string | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const text = candidate.toLowerCase();
    const edits = text.includes(wanted)
      ? 0.5
      : Math.min(distance(wanted, text), distance(wanted, text.slice(0, wanted.length)) + 0.25);
    if (edits < least) {
      best = candidate;
      least = edits;
    }
  }
  return best;
}

export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const best = nearest(typed, candidates);
  return best ? ` Did you mean ${best}?` : '';
}
