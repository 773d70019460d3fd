// Finds each of the floor's sections in the candidate, however it was renamed or repeated.
import type { Place } from '../corpus/types.ts';
import { isUnresolved, type Section, textsOf } from './sections.ts';

export interface Match {
  before: Section;
  after: Section;
}

export interface Matching {
  shared: Match[];
  added: Section[];
  removed: Section[];
  /** Sections of the candidate that only repeat another, and are not counted. */
  repeated: Section[];
  /** Unresolved sections of the candidate that the floor did not judge either. */
  unresolved: Section[];
}

type KeyOf = (section: Section) => string;

export const nameOf = ({ wiki, anchor }: Place): string => `${wiki}\0${anchor}`;
const nameAndTextsOf: KeyOf = (section) => `${nameOf(section)}\0${textsOf(section)}`;

export function matchSections(floor: readonly Section[], candidate: readonly Section[]): Matching {
  const sides = new Sides(floor, candidate);
  const floorTexts = new Set(floor.map(textsOf));
  sides.pairBy(nameAndTextsOf);
  const pasted = findPasted(floor, sides);

  // A copy elsewhere does not excuse a section that was changed where it stood.
  const changedInPlace = new Set([...sides.after].filter((section) => !floorTexts.has(textsOf(section))).map(nameOf));
  sides.pairBy(textsOf, (before) => !changedInPlace.has(nameOf(before)));
  sides.pairBy(
    nameOf,
    () => true,
    (after) => !pasted.has(after),
  );
  sides.followTwins();

  const repeated = sides.dropRepeats();
  sides.pairBy((section) => section.statement);
  sides.pairBy((section) => section.sources);
  const left = [...sides.after];
  return {
    shared: sides.matches,
    added: left.filter((section) => !isUnresolved(section)),
    removed: [...sides.before],
    repeated,
    unresolved: left.filter(isUnresolved),
  };
}

/** Finds the candidate's supported sections that are copies of another, pasted over a section of the floor. */
function findPasted(floor: readonly Section[], { matches, after }: Sides): Set<Section> {
  const intactTexts = new Set(matches.map((match) => textsOf(match.after)));
  const floorSources = new Set(floor.map(({ sources }) => sources));
  const byName = new Map(floor.map((section) => [nameOf(section), section]));
  const changes = [...after].flatMap((section) => {
    const before = byName.get(nameOf(section));
    return before && section.counts.supported > 0 ? { before, after: section } : [];
  });
  const pasted = [...Map.groupBy(changes, (change) => textsOf(change.after))].flatMap(([texts, copies]) => {
    if (intactTexts.has(texts)) return copies;
    // Of several copies, the one in the place of the floor's best section is taken for the original.
    const original = textsOf((copies.toSorted((a, b) => worstFirst(b.before, a.before))[0] as Match).before);
    // A near copy has a new statement, and exactly the sources of another section.
    const isNearCopy = ({ before, after: now }: Match): boolean =>
      before.counts.supported === 0 &&
      now.statement !== before.statement &&
      now.sources !== before.sources &&
      floorSources.has(now.sources);
    return copies.filter((copy) => textsOf(copy.before) !== original || isNearCopy(copy));
  });
  return new Set(pasted.map((copy) => copy.after));
}

/**
 * Pairs the sections that left a wiki with those that joined it, like with like first. A section whose name,
 * statement and sources have all changed can be followed in no other way.
 */
export function matchReplacements({ removed, added }: Matching): Match[] {
  const sides = new Sides(removed, added);
  sides.pairBy(({ wiki, counts }) => `${wiki}\0${counts.supported}`);
  sides.pairBy(({ wiki }) => wiki);
  return sides.matches;
}

/** The share of a section's sources that count towards strict precision. */
export function earnedShare({ counts, relevantShare }: Section): number {
  return counts.supported * relevantShare;
}

function worstFirst(a: Section, b: Section): number {
  return (
    Number(isUnresolved(a)) - Number(isUnresolved(b)) ||
    a.counts.supported - b.counts.supported ||
    earnedShare(a) - earnedShare(b)
  );
}

/** The sections of each side that have no partner yet. */
class Sides {
  readonly before: Set<Section>;
  readonly after: Set<Section>;
  readonly matches: Match[] = [];

  constructor(before: readonly Section[], after: readonly Section[]) {
    this.before = new Set(before);
    this.after = new Set(after);
  }

  /** Where several sections share a key, the floor's best is paired with the candidate's worst, so no loss is hidden. */
  pairBy(
    keyOf: KeyOf,
    takesBefore: (section: Section) => boolean = () => true,
    takesAfter: (section: Section) => boolean = () => true,
  ): void {
    const candidates = Map.groupBy([...this.after].filter(takesAfter), keyOf);
    for (const [key, group] of Map.groupBy([...this.before].filter(takesBefore), keyOf)) {
      const afters = (key && candidates.get(key)?.sort(worstFirst).slice(0, group.length)) || [];
      const befores = group.sort(worstFirst).slice(group.length - afters.length);
      for (const [at, before] of befores.entries()) this.pair(before, afters[at] as Section);
    }
  }

  /** A section that the floor has twice needs to appear only once in the candidate. */
  followTwins(): void {
    if (this.before.size === 0) return;
    const partners = new Map(this.matches.map(({ before, after }) => [nameAndTextsOf(before), after]));
    for (const before of this.before) {
      const after = partners.get(nameAndTextsOf(before));
      if (after) this.pair(before, after);
    }
  }

  /**
   * Takes out the candidate's sections whose texts or name are counted already. A second version under one name
   * stands in for the first if it is worse, so that a good version cannot cover for it.
   */
  dropRepeats(): Section[] {
    if (this.after.size === 0) return [];
    const texts = new Set(this.matches.map(({ after }) => textsOf(after)));
    const matchesByName = new Map(this.matches.map((match) => [nameOf(match.after), match]));
    const names = new Set(matchesByName.keys());
    const repeats: Section[] = [];
    for (const section of [...this.after].filter((left) => !isUnresolved(left)).sort(worstFirst)) {
      const name = nameOf(section);
      const match = matchesByName.get(name);
      const isCopy = texts.has(textsOf(section));
      if (isCopy || names.has(name)) {
        this.after.delete(section);
        repeats.push(section);
        if (match && !isCopy && worstFirst(section, match.after) < 0) match.after = section;
      }
      texts.add(textsOf(section));
      names.add(name);
    }
    return repeats;
  }

  private pair(before: Section, after: Section): void {
    this.matches.push({ before, after });
    this.before.delete(before);
    this.after.delete(after);
  }
}
