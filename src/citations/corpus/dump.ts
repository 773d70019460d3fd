// Reads a corpus from a dump, with no server of the user's.

import { existsSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { Database } from '../../database/connect.ts';
import { restoreDump } from '../../database/restore.ts';
import type { Home } from '../../home/locate.ts';
import { startPrivatePostgres } from '../../sandbox/stores/private-postgres.ts';
import type { SandboxOrigin } from '../../trail/judgments.ts';
import { openDatabaseCorpus } from './database.ts';
import type { Corpus } from './types.ts';

/** `like` is the server that the corpus was measured on, since its locale decides the order of the sources. */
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
