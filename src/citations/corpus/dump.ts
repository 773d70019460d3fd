// Reads a corpus from a dump, with no server of the user's.

import { existsSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { Database } from '../../base/postgres/connect.ts';
import { startPrivatePostgres } from '../../machine/stores/postgres/private-server.ts';
import type { Home } from '../../project/home/locate.ts';
import type { SandboxOrigin } from '../../records/trail/judgments.ts';
import { restoreDump } from '../restore/restore.ts';
import { openDatabaseCorpus } from './database.ts';
import type { Corpus } from './types.ts';

/** `like` describes the server that the corpus was measured on, whose locale decides the order of the sources. */
export async function openDumpCorpus(path: string, home: Home, like: SandboxOrigin = {}): Promise<Corpus> {
  if (!existsSync(path)) throw new UserError(`${displayPath(path)} does not exist`);
  const server = await startPrivatePostgres(home, process.env, like);
  try {
    await restoreDump(new Database(server.url, {}), path, { lockSeconds: 1, note: () => {} });
    const corpus = await openDatabaseCorpus(server.url, {});
    return {
      ...corpus,
      description: `the dump ${displayPath(path)}`,
      close: () => corpus.close().finally(server.stop),
    };
  } catch (error) {
    await server.stop();
    throw error;
  }
}
