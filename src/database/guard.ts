import { UserError } from '../base/errors.ts';
import { shellQuote } from '../base/text.ts';
import type { Database } from './connect.ts';

const MARKER = 'warden_restored';
/** With the oid, a marker that a dump carried into another database counts for nothing. */
const IDENTITY = "(select datname || ' ' || oid from pg_database where datname = current_database())";

const INSPECT = `
  with objects as (
    select oid, relnamespace as namespace from pg_class where relkind in ('r', 'p', 'v', 'm', 'S', 'f')
    union all select oid, pronamespace from pg_proc
  )
  select current_database() as name,
    obj_description(to_regnamespace('${MARKER}'), 'pg_namespace') = ${IDENTITY} as restored,
    not exists (
      select from objects o join pg_namespace n on n.oid = o.namespace
      where n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
        and not exists (select from pg_depend d where d.objid = o.oid and d.deptype = 'e')
    ) as empty`;

/** Refuses a database that may hold someone's data, and returns its name otherwise. */
export async function requireWipeable(database: Database, allowed: string | undefined): Promise<string> {
  const [{ name = '', restored = false, empty = false } = {}] = await database.query<{
    name?: string;
    restored?: boolean;
    empty?: boolean;
  }>(INSPECT);
  if (empty || restored || /_(ci|test)$/.test(name) || allowed === name) return name;
  throw new UserError(
    `refusing to wipe ${database.description}: it holds data, warden has not restored it before, and its name does not end in _ci or _test. ` +
      `If it may be wiped, set WARDEN_ALLOW_WIPE=${shellQuote(name)}`,
  );
}

export async function markRestored(database: Database): Promise<void> {
  await database.query(`create schema if not exists ${MARKER}`);
  await database.query(`do $$ begin execute format('comment on schema ${MARKER} is %L', ${IDENTITY}); end $$`);
}
