import { Examples } from '../../base/examples.ts';
import { listSome, plural } from '../../base/text.ts';
import type { Sink } from '../../records/events/types.ts';
import { type Corpus, describeUnresolved, placeOf } from './types.ts';

export const HAS_DECLARATIONS = 'the corpus has citation declarations';
const SHOWN = 20;

/** The integrity gate: it reads the corpus as the measurement does, and tolerates nothing. */
export async function checkCorpus(corpus: Corpus, sink: Sink): Promise<void> {
  const unresolved = new Examples<string>();
  const dangling = new Examples<string>();
  let citations = 0;
  for await (const declaration of corpus.read()) {
    citations += declaration.sources.length;
    for (const id of declaration.dangling) dangling.add(`${id} (cited by ${placeOf(declaration)})`);
    if (declaration.unresolved) unresolved.add(describeUnresolved({ ...declaration, reason: declaration.unresolved }));
  }
  const report = (name: string, found: Examples<string>, allGood: string): void => {
    if (found.count === 0) sink.result('pass', name, allGood);
    else sink.result('fail', name, `${found.count} found: ${listSome(found.first, SHOWN, found.count)}`);
  };
  sink.result(
    'pass',
    HAS_DECLARATIONS,
    `${plural(corpus.declarations, 'declaration')} in ${plural(corpus.wikis, 'wiki')}`,
  );
  report('every anchor resolves to a section', unresolved, plural(corpus.declarations, 'anchor'));
  report('no signal id dangles', dangling, plural(citations, 'citation'));
}
