import { resolve } from 'node:path';
import { type Corpus, CorpusUnavailable } from '../citations/corpus/types.ts';
import { withDatabase } from '../database/embedded.ts';
import type { Context } from './context.ts';

export interface CorpusFlag {
  corpus?: string;
}

export function corpusFile({ corpus }: CorpusFlag): string | undefined {
  if (corpus === '') throw new CorpusUnavailable('--corpus needs the name of a file');
  return corpus && resolve(corpus);
}

/** Runs `work` on the file, or else on the database. With no corpus, `work` is given the reason instead. */
export function withCorpusIfAny<T>(
  context: Context,
  file: string | undefined,
  work: (corpus: Corpus | CorpusUnavailable) => Promise<T>,
): Promise<T> {
  const using = async (opening: Promise<Corpus>): Promise<T> => {
    const corpus = await opening.catch((error: unknown) =>
      error instanceof CorpusUnavailable ? error : Promise.reject(error),
    );
    try {
      return await work(corpus);
    } finally {
      if (!(corpus instanceof CorpusUnavailable)) await corpus.close();
    }
  };
  const { home, workspace } = context;
  if (file)
    return using(
      import('../citations/corpus/file.ts').then(({ openFileCorpus }) =>
        openFileCorpus(file, workspace.path('corpus.jsonl')),
      ),
    );
  return withDatabase(process.env, home.root, workspace, async (url) =>
    using((await import('../citations/corpus/database.ts')).openDatabaseCorpus(url)),
  );
}

/** `advice` says how to get a database's corpus back, if there is none. */
export function withCorpus<T>(
  context: Context,
  file: string | undefined,
  work: (corpus: Corpus) => Promise<T>,
  advice?: string,
): Promise<T> {
  return withCorpusIfAny(context, file, (corpus) => {
    if (!(corpus instanceof CorpusUnavailable)) return work(corpus);
    throw advice && !file ? new CorpusUnavailable(`${corpus.problem}.\n${advice}`) : corpus;
  });
}
