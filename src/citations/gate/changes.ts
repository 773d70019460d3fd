// What changed between two measurements, section by section.
import { compareText, plural } from '../../base/text.ts';
import { type Place, placeOf } from '../corpus/types.ts';
import { earnedShare, type Match, type Matching, nameOf } from './matching.ts';

const SHOWN = 10;

export interface Changes {
  /** These sections were supported before, and are not now. */
  broke: Place[];
  mended: Place[];
  /** Sections are added and removed by name, so a renamed one is in both lists, and in `renamed`. */
  added: Place[];
  removed: Place[];
  renamed: (Place & { from: Place })[];
  /** These sections are still supported, but have a larger share of irrelevant citations. */
  weakened: Place[];
  repeated: Place[];
}

export function hasBroken({ before, after }: Match): boolean {
  return before.counts.supported > after.counts.supported;
}

export function isMended({ before, after }: Match): boolean {
  return before.counts.supported < after.counts.supported;
}

export function changesOf({ shared, added, removed, repeated }: Matching): Changes {
  const befores = [...shared.map(({ before }) => before), ...removed];
  const afters = [...shared.map(({ after }) => after), ...added, ...repeated];
  const namesBefore = new Set(befores.map(nameOf));
  const namesAfter = new Set(afters.map(nameOf));
  const where = (holds: (match: Match) => boolean): Place[] => placesOf(shared.filter(holds).map(({ after }) => after));
  return {
    broke: where(hasBroken),
    mended: where(isMended),
    added: placesOf(afters.filter((section) => !namesBefore.has(nameOf(section)))),
    removed: placesOf(befores.filter((section) => !namesAfter.has(nameOf(section)))),
    renamed: shared
      .filter(({ before, after }) => nameOf(before) !== nameOf(after))
      .map(({ before, after }) => ({ ...justPlace(after), from: justPlace(before) })),
    weakened: where(({ before, after }) => after.counts.supported > 0 && earnedShare(after) < earnedShare(before)),
    repeated: placesOf(repeated),
  };
}

export function describeChanges(changes: Changes): string {
  const { broke, mended, added, removed } = changes;
  const lists = Object.entries(changes).flatMap(([name, places]: [string, Place[]]) => {
    const shown = places.slice(0, SHOWN).map((place) => `  ${placeOf(place)}`);
    const more = places.length > SHOWN ? `, the first ${SHOWN}; --json has all` : '';
    return places.length > 0 ? [`${name[0]?.toUpperCase()}${name.slice(1)} (${places.length}${more}):`, ...shown] : [];
  });
  const counts = `${plural(broke.length, 'section')} broke, ${mended.length} mended, ${added.length} added, ${removed.length} removed.`;
  return [counts, ...lists].join('\n');
}

/** Returns the sections' places, sorted and without duplicates. */
function placesOf(sections: readonly Place[]): Place[] {
  return [...new Map(sections.map((section) => [nameOf(section), justPlace(section)]))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, place]) => place);
}

function justPlace({ wiki, anchor }: Place): Place {
  return { wiki, anchor };
}
