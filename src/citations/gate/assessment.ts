// Holds a measured candidate to the floor. It makes no call and writes nothing.

import type { Ruling } from '../../base/stats/floors.ts';
import type { WikiCounts } from '../alce/counts.ts';
import { FIGURES, type Figure } from '../alce/counts.ts';
import { type Baseline, countSections } from './baseline.ts';
import { type Changes, changesOf } from './changes.ts';
import { type Matching, matchSections, nameOf } from './matching.ts';
import { rulePaired, ruleUnpaired, type Terms } from './rule.ts';
import { isUnresolved, type Section, type StoredSections, textsOf } from './sections.ts';

export interface Assessment {
  /** Is absent if the floor's judgments cannot be used. */
  changes?: Changes;
  /** These counts leave out repeated sections, and take some unresolved ones as unsupported. */
  counts: WikiCounts;
  countedAsUnsupported: number;
  /** Only the figures that decide the gate have a ruling. */
  rulings: Partial<Record<Figure, Ruling>>;
}

/** `digest` identifies the candidate's texts. */
export function assess(baseline: Baseline, candidate: StoredSections, digest: string, terms: Terms): Assessment {
  const { floor, sections: floors } = baseline;
  const matching = floors ? matchWithFloor(floors, candidate, terms.fresh) : withoutRepeats(baseline, candidate);
  const excess = excessUnresolved(baseline, candidate, matching.unresolved);
  const sections = [...matching.shared.map(({ after }) => after), ...matching.added, ...excess];
  const counts = countSections(sections);
  const isSameCorpus = digest === floor.provenance.corpus;
  const ruleOn = (figure: Figure): Ruling =>
    floors
      ? rulePaired(figure, matching, excess, terms)
      : ruleUnpaired(
          figure,
          { estimate: counts.figures()[figure], floor: Number(floor.values[figure]), sections, isSameCorpus },
          terms,
        );
  // Mending a section can lower plain precision, so that figure decides only if the floor has no strict precision.
  const spared: Figure = floor.values.strict_precision ? 'precision' : 'strict_precision';
  return {
    changes: floors && changesOf(matching),
    counts,
    countedAsUnsupported: sections.filter(isUnresolved).length,
    rulings: Object.fromEntries(
      FIGURES.filter((figure) => figure !== spared).map((figure) => [figure, ruleOn(figure)]),
    ),
  };
}

/**
 * The bash plan left some pairs without a verdict and asked others twice. So that its own corpus still equals its
 * floor, an unchanged section keeps the floor's whole score, and one that the floor could not judge is left out.
 */
function matchWithFloor(floor: StoredSections, { judged, unresolved }: StoredSections, fresh: boolean): Matching {
  const comparable = judged.filter((section) => !floor.unanswered.has(textsOf(section)));
  const matching = matchSections(floor.judged, [...comparable, ...unresolved]);
  for (const match of fresh ? [] : matching.shared) {
    const { before, after } = match;
    if (textsOf(before) === textsOf(after)) match.after = { ...before, wiki: after.wiki, anchor: after.anchor };
  }
  return matching;
}

/** A candidate of the floor's exact size may keep some repeats, since the floor's figures counted them too. */
function withoutRepeats({ floor }: Baseline, { judged, unresolved }: StoredSections): Matching {
  const matching = matchSections([], [...judged, ...unresolved]);
  const mayBeTheFloors =
    judged.length === Number(floor.provenance.n_decl) && matching.repeated.length * 2 <= judged.length;
  return mayBeTheFloors ? { ...matching, added: judged, repeated: [] } : matching;
}

/** Returns the unresolved sections beyond the share that the floor itself left out. */
function excessUnresolved(baseline: Baseline, candidate: StoredSections, unmatched: readonly Section[]): Section[] {
  const floorSize = Number(baseline.floor.provenance.n_decl);
  // With no record of the share, only a corpus of the floor's exact size is taken to have had it.
  const leftOut = baseline.unresolved ?? (candidate.judged.length === floorSize ? unmatched.length : 0);
  const size = candidate.judged.length + candidate.unresolved.length;
  const allowed = Math.floor((size * leftOut) / (floorSize + leftOut));
  // A smaller candidate is not blamed for the very sections that the floor left out.
  const floorsOwn = new Set(baseline.sections?.unresolved.map(nameOf));
  const others = unmatched.filter((section) => !floorsOwn.has(nameOf(section)));
  return others.slice(Math.max(0, allowed - (unmatched.length - others.length)));
}
