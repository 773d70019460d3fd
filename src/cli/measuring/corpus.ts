import { resolve } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { withDatabase } from '../../base/postgres/embedded.ts';
import type { SandboxedMeasurement } from '../../citations/corpus/sandboxed.ts';
import { reopenCorpus } from '../../citations/corpus/sandboxed.ts';
import { type Corpus, CorpusUnavailable } from '../../citations/corpus/types.ts';
import type { Home } from '../../project/home/locate.ts';
import type { Context } from '../common/context.ts';

export interface CorpusFlag {
  corpus?: string;
}

export function corpusFile({ corpus }: CorpusFlag): string | undefined {
  if (corpus === '') throw new CorpusUnavailable('--corpus needs the name of a file');
  return corpus && resolve(corpus);
}

/** Says where a command finds its corpus. If no field is set, the corpus is the database. */
export interface CorpusSource {
  file?: string;
  sandboxed?: SandboxedMeasurement;
  seedDump?: 'only' | 'if there is no other';
}

/** Runs `work` on the corpus, or gives it the reason why there is none. */
export function withCorpusIfAny<T>(
  context: Context,
  { file, sandboxed, seedDump }: CorpusSource,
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
      import('../../citations/corpus/file.ts').then(({ openFileCorpus }) =>
        openFileCorpus(file, workspace.path('corpus.jsonl')),
      ),
    );
  if (seedDump === 'only') return using(openSeedDump(home));
  return withDatabase(process.env, home.root, workspace, async (url) => {
    if (sandboxed) return using(reopenCorpus(sandboxed, home, url));
    const { openDatabaseCorpus } = await import('../../citations/corpus/database.ts');
    const orSeedDump = (error: unknown): Promise<Corpus> =>
      seedDump && process.env.WARDEN_SEED_DUMP && error instanceof CorpusUnavailable
        ? openSeedDump(home)
        : Promise.reject(error);
    return using(openDatabaseCorpus(url).catch(orSeedDump));
  });
}

export function withCorpus<T>(
  context: Context,
  source: CorpusSource,
  work: (corpus: Corpus) => Promise<T>,
): Promise<T> {
  return withCorpusIfAny(context, source, (corpus) =>
    corpus instanceof CorpusUnavailable ? Promise.reject(corpus) : work(corpus),
  );
}

async function openSeedDump(home: Home): Promise<Corpus> {
  const dump = process.env.WARDEN_SEED_DUMP;
  if (!dump) throw new UserError('WARDEN_SEED_DUMP is not set, so there is no dump to read');
  const { openDumpCorpus } = await import('../../citations/corpus/dump.ts');
  return openDumpCorpus(resolve(home.root, dump), home);
}
