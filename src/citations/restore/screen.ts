// Decides which parts of a dump are run, which are left out, and which make it unfit to restore.
import { UserError } from '../../base/errors.ts';
import { shorten } from '../../base/text.ts';
import { MARKER } from './guard.ts';
import { NAME, starting, unquote } from './names.ts';
import type { Piece } from './sql-script.ts';

export type Runnable = Exclude<Piece, { kind: 'command' }>;

const LEFT_OUT = starting(
  [
    // The restore is one transaction, as one user, in UTF-8, with its own limit on waiting.
    String.raw`(begin|start transaction|commit|end|grant|revoke|alter default privileges)\b`,
    String.raw`(re)?set (session |local )?(role|session authorization|client_encoding|lock_timeout)\b`,
    String.raw`alter .*\sowner to ${NAME}\s*$`,
    // Older servers lack this setting.
    String.raw`set transaction_timeout\b`,
    // These objects outlast a restore, and may have another owner.
    'comment on (extension |schema "?public"? )',
    `(create|comment on) schema "?${MARKER}"?( |$)`,
    // A subscription would tie this database to the replication slot of the one that was dumped.
    '(create|alter|comment on) subscription ',
  ].join('|'),
);
/** What `pg_dump --clean` starts with, to remove objects that the wipe has removed already. */
const CLEANING = starting(
  [
    'drop ',
    String.raw`alter (foreign table|table|view|domain) .*\sdrop\s`,
    String.raw`select pg_catalog\.lo_unlink\(`,
    // pg_dump writes such a stand-in view to break a cycle among views.
    String.raw`create or replace view ${NAME}\.${NAME} as select null::`,
  ].join('|'),
);
const ABANDONING = starting(String.raw`(rollback|abort|prepare transaction)\b`);
const ABOUT_SERVER = starting('(?:create|alter|drop) (role|user(?! mapping )|group|tablespace|system) ');
const ABOUT_DATABASE = starting(`(?:create|drop|alter|comment on) database (?:if exists )?(${NAME})`);

export async function* screen(
  dump: AsyncIterable<Piece[]>,
  source: string,
  databaseName: string,
): AsyncGenerator<Runnable[]> {
  let hasCreated = false;

  function isRunnable(piece: Piece): piece is Runnable {
    if (piece.kind !== 'statement' && piece.kind !== 'command') return true;
    const { kind, text, line } = piece;
    const refuse = (reason: string): never => {
      throw new UserError(`${source}:${line}: ${reason}`);
    };
    const database = kind === 'command' ? connectsTo(text, refuse) : ABOUT_DATABASE.exec(text)?.[1];
    if (database !== undefined && database !== databaseName && unquote(database) !== databaseName)
      refuse(
        `the dump connects to or changes another database, ${shorten(database, 80)}; make it with pg_dump and without --create`,
      );
    if (kind === 'command' || database) return false;
    if (ABANDONING.test(text)) refuse('a dump may not abandon the transaction that restores it');
    if (LEFT_OUT.test(text) || (!hasCreated && CLEANING.test(text))) return false;
    if (ABOUT_SERVER.test(text))
      refuse('the dump changes roles, tablespaces or settings of the whole server; make it with pg_dump');
    hasCreated ||= /^create\s/i.test(text);
    return true;
  }

  for await (const pieces of dump) yield pieces.filter(isRunnable);
}

/** The database that a psql command connects to, if any. */
function connectsTo(command: string, refuse: (reason: string) => never): string | undefined {
  const [, name = '', rest = ''] = /^\\(\w*)\s*(.*)/.exec(command) ?? [];
  if (/^(restrict|unrestrict|encoding|echo)$/.test(name) || /^\\set\s+ON_ERROR_STOP\b/.test(command)) return undefined;
  if (name !== 'c' && name !== 'connect') refuse(`the psql command \\${name} has no place in a dump`);
  return /^-reuse-previous=on "dbname='([^']*)'"$/.exec(rest)?.[1] ?? rest.replace(/;?\s*$/, '');
}
