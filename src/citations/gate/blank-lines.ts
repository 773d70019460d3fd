// A render may leave out the blank line that stood under the section's heading in the wiki. Its text is still the floor's.

import { hypothesisSha256Of, withOtherBlankLines } from '../alce/questions.ts';
import type { Corpus, Declaration } from '../corpus/types.ts';
import type { StoredSections } from './sections.ts';

/** Gives such a statement the floor's own bytes, so that its pairs keep their verdicts. */
export function withFloorsBlankLines(corpus: Corpus, floor: StoredSections | undefined): Corpus {
  if (!floor) return corpus;
  const known = new Set(floor.judged.map(({ statement }) => statement));
  const isKnown = (statement: string): boolean => known.has(hypothesisSha256Of(statement));
  async function* read(wanted?: number): AsyncGenerator<Declaration> {
    for await (const declaration of corpus.read(wanted)) {
      const statement = withOtherBlankLines(declaration.statement).find(isKnown);
      yield statement === undefined ? declaration : { ...declaration, statement };
    }
  }
  return Object.assign(Object.create(corpus), { read });
}
