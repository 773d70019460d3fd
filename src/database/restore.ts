import { UserError } from '../base/errors.ts';
import { displayPath } from '../base/files.ts';
import type { Database } from './connect.ts';
import { openDump } from './dump.ts';
import { markRestored, requireWipeable } from './guard.ts';
import { Replay } from './replay.ts';

/** Replaces `public`, and any schema that the dump creates, in one transaction. Returns the number of tables. */
export async function restoreDump(database: Database, path: string, allowWipe: string | undefined): Promise<number> {
  const dump = openDump(path);
  await database.connect();
  // Closing the connection before the commit is what rolls everything back.
  try {
    await database.query("begin; set local lock_timeout = '30s'");
    const name = await requireWipeable(database, allowWipe);
    await database.query(
      'drop schema if exists public cascade; create schema public; grant usage on schema public to public',
    );
    const replay = new Replay(database, name, displayPath(path));
    await replay.run(dump);
    if (replay.tables === 0) throw new UserError(`${displayPath(path)} creates no table, so it is no dump of a corpus`);
    await markRestored(database);
    // The embedded database has one session, which would keep the dump's settings.
    await database.query('reset all; commit');
    return replay.tables;
  } finally {
    await database.close();
  }
}
