import { checkCorpus, HAS_DECLARATIONS } from '../../citations/corpus/check.ts';
import { CorpusUnavailable } from '../../citations/corpus/types.ts';
import { openContext } from '../context.ts';
import { type CorpusFlag, corpusFile, withCorpusIfAny } from '../corpus.ts';
import type { GlobalOptions } from '../define.ts';
import { reporting } from '../reporting.ts';

export function check(flags: GlobalOptions & CorpusFlag): Promise<number> {
  const context = openContext(flags, 'required');
  return withCorpusIfAny(context, { file: corpusFile(flags) }, (corpus) =>
    reporting(context, { command: 'citations check' }, (sink) =>
      corpus instanceof CorpusUnavailable
        ? sink.result('fail', HAS_DECLARATIONS, corpus.message)
        : checkCorpus(corpus, sink),
    ),
  );
}
