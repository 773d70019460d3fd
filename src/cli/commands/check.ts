import { checkCorpus, HAS_DECLARATIONS } from '../../citations/corpus/check.ts';
import { CorpusUnavailable } from '../../citations/corpus/types.ts';
import { openContext } from '../common/context.ts';
import type { GlobalOptions } from '../common/define.ts';
import { reporting } from '../common/reporting.ts';
import { type CorpusFlag, corpusFile, withCorpusIfAny } from '../measuring/corpus.ts';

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
