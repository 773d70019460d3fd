// Decides when a measurement may become the floor. A dry run and a real one share these rules.

import type { Corpus } from '../corpus/types.ts';
import { LEXICAL } from '../judge/core/settings.ts';
import type { MeasurementRequest } from '../measuring/request.ts';

export const FEWEST_JUDGED = 5;

export interface Coverage {
  /** The number of declarations in the whole corpus. */
  total: number;
  sampled: number;
  unresolved: number;
  truncated: number;
}

export interface FloorRequest extends MeasurementRequest {
  rebind: boolean;
}

/** CR-25 tolerates up to 20% of unresolved declarations, and the same share of failed calls. */
export function isOverAFifth(part: number, whole: number): boolean {
  return part * 5 > whole;
}

/** Says which caps left part of the corpus unjudged, and how to lift them. */
export function describeTruncation(
  { caps, needsRestore }: MeasurementRequest,
  { total, sampled, truncated }: Coverage,
): string | undefined {
  const bitten = [
    sampled < total && [`${sampled}/${total} declarations sampled`, 'WARDEN_CR25_MAX_DECLS=all'],
    truncated > 0 && [`${truncated} citation-truncated at ${caps.citations}`, 'WARDEN_CR25_MAX_CITATIONS=all'],
  ].filter((cap) => cap !== false);
  if (bitten.length === 0) return undefined;
  // A command outside the plan would not measure the seed dump.
  const orFlag = needsRestore ? '' : ', or pass --all';
  return `caps truncated the dataset (${bitten.map(([what]) => what).join(', ')}); set ${bitten.map(([, fix]) => fix).join(' and ')}${orFlag}`;
}

/** Says why a complete measurement with this coverage would be only advisory, if it would. */
export function obstacleTo(request: FloorRequest, corpus: Corpus, coverage: Coverage): string | undefined {
  if (request.needsRestore && !corpus.isRestored)
    return `WARDEN_SEED_DUMP names the corpus, and warden has not restored ${corpus.description}; restore and measure in one run: warden run --destructive 16-corpus-evals 26-cr-25`;
  const judged = coverage.sampled - coverage.unresolved;
  const truncation = describeTruncation(request, coverage);
  if (judged < FEWEST_JUDGED)
    return `only ${judged} declarations judged (<${FEWEST_JUDGED}), a corpus too thin for a floor; ${truncation ?? 'restore the full seed'}`;
  if (isOverAFifth(coverage.unresolved, coverage.sampled))
    return `${coverage.unresolved}/${coverage.sampled} declarations are unresolved (>20%)`;
  if (truncation) return truncation;
  if (request.settings.model === LEXICAL && !request.rebind)
    return 'the lexical baseline binds a floor only under --rebind';
  return undefined;
}
