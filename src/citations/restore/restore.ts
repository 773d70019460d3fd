import { codeOf, messageOf, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import type { Database } from '../../base/postgres/connect.ts';
import { listSome } from '../../base/text.ts';
import { readContents } from './contents.ts';
import { openDump } from './dump.ts';
import { planExtensions } from './extensions.ts';
import { markRestored, requireWipeable } from './guard.ts';
import { LockWatch } from './lock-watch.ts';
import { Outside } from './outside.ts';
import { Replay } from './replay.ts';
import { screen } from './screen.ts';
import { lockTables, wipe } from './wipe.ts';

const LOCK_NOT_AVAILABLE = '55P03';
const OUT_OF_SHARED_MEMORY = '53200';

export interface RestoreOptions {
  /** The name of a database that may be wiped whatever it holds. */
  allowWipe?: string;
  lockSeconds: number;
  note(text: string): void;
}

/** Replaces `public`, and any schema that the dump creates, in one transaction. Returns the number of tables. */
export async function restoreDump(database: Database, path: string, options: RestoreOptions): Promise<number> {
  const { allowWipe, lockSeconds, note } = options;
  const locks = new LockWatch(database, (holders) =>
    note(`Waiting up to ${lockSeconds}s for a lock held by ${listSome(holders, 5)}`),
  );
  let isCommitting = false;
  try {
    const dump = openDump(path);
    await database.connect();
    await database.query(`begin isolation level read committed; set local lock_timeout = ${lockSeconds * 1000};
      set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0; set local jit = off`);
    await locks.start();
    // A second restore would otherwise miss the tables that the first is making.
    await database.query("select pg_advisory_xact_lock(hashtext('warden db restore'))");
    const name = await requireWipeable(database, allowWipe);
    const source = displayPath(path);
    const tables = await replace(database, () => screen(dump(), source, name), source);
    isCommitting = true;
    // The embedded database has one session, which would keep the dump's settings.
    await database.query('reset all; commit');
    return tables;
  } catch (error) {
    const outcome =
      isCommitting && database.lost ? 'The restore may have been committed.' : 'The database is as it was.';
    throw new UserError(`${explain(error, lockSeconds, locks.holders)}\n${outcome}`);
  } finally {
    locks.stop();
    // Closing the connection before the commit is what rolls everything back.
    await database.close();
  }
}

function explain(error: unknown, lockSeconds: number, holders: string[]): string {
  const cause = ((error as Error).cause ?? error) as { hint?: string };
  if (codeOf(cause) === LOCK_NOT_AVAILABLE)
    return `gave up after waiting ${lockSeconds}s for a lock held by ${listSome(holders, 5) || 'another connection'}; end that connection, or raise WARDEN_LOCK_TIMEOUT`;
  // One transaction locks every table that it drops or makes, and the server's hint names the setting for that.
  return messageOf(error) + (codeOf(cause) === OUT_OF_SHARED_MEMORY && cause.hint ? `. ${cause.hint}` : '');
}

async function replace(database: Database, read: () => ReturnType<typeof screen>, source: string): Promise<number> {
  const contents = await readContents(read());
  if (contents.tables === 0) throw new UserError(`${source} creates no table, so it is no dump of a corpus`);
  await lockTables(database, contents);
  const extensions = await planExtensions(database, contents);
  for (const schema of extensions.schemas) contents.schemas.add(schema);
  const rows = await database.query<{ nspname: string }>('select nspname from pg_namespace');
  const existing = new Set(rows.map(({ nspname }) => nspname));

  const outside = new Outside(database, contents);
  await outside.record(existing);
  await wipe(database, contents);
  await database.query(extensions.statements.join(';'));
  await outside.requireSchemasIntact();

  if (!existing.has('public')) await database.query('create schema public; grant usage on schema public to public');
  // The marker is written before the replay, so that the dump's event triggers do not fire on it.
  await markRestored(database);
  await new Replay(database, existing.add('public'), source).run(read());
  await outside.requireAllIntact();
  return contents.tables;
}
