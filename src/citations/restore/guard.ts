import { UserError } from '../../base/errors.ts';
import type { Database } from '../../base/postgres/connect.ts';
import { SANDBOX_CLUSTER } from '../../base/postgres/connection.ts';
import { shellQuote } from '../../base/text.ts';

export const MARKER = 'warden_restored';
/** A marker that a dump carried into another database, on this server or another, counts for nothing. */
const IDENTITY = `
  select concat_ws(' ', datname, oid, system_identifier) as identity
  from pg_database, pg_control_system() where datname = current_database()`;

const MAY_MARK = `
  select from pg_namespace where nspname = '${MARKER}' and pg_has_role(nspowner, 'usage')
  union all select where to_regnamespace('${MARKER}') is null and has_database_privilege(current_database(), 'create')`;

const READ_MARKER = `select obj_description(to_regnamespace('${MARKER}'), 'pg_namespace') as marker`;

const INSPECT = `
  with objects as (
    select oid, relnamespace as namespace from pg_class where relkind in ('r', 'p', 'v', 'm', 'S', 'f')
    union all select oid, pronamespace from pg_proc
  )
  select current_database() as name, current_setting('cluster_name') = '${SANDBOX_CLUSTER}' as sandboxed,
    not exists (select from pg_largeobject_metadata) and not exists (
      select from objects o join pg_namespace n on n.oid = o.namespace
      where n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
        and not exists (select from pg_depend d where d.objid = o.oid and d.deptype = 'e')
    ) as empty`;

/** Refuses a database that may hold someone's data, and returns its name otherwise. */
export async function requireWipeable(database: Database, allowed: string | undefined): Promise<string> {
  const [{ name = '', empty, sandboxed } = {}] = await database.query<{
    name?: string;
    empty?: boolean;
    sandboxed?: boolean;
  }>(INSPECT);
  if (empty || sandboxed || /_(ci|test)$/.test(name) || allowed === name) return name;
  if (await wasRestored(database)) return name;
  throw new UserError(
    `refusing to wipe ${database.description}: it holds data, has no mark of a restore on this server, and its name does not end in _ci or _test. ` +
      `If it may be wiped, set WARDEN_ALLOW_WIPE=${shellQuote(name)}`,
  );
}

export async function wasRestored(database: Database): Promise<boolean> {
  const [{ marker } = {}] = await database.query<{ marker?: string | null }>(READ_MARKER);
  return Boolean(marker) && marker === (await identityOf(database));
}

/** A role that may not write the marker still restores, and the next restore needs another reason. */
export async function markRestored(database: Database): Promise<void> {
  const identity = await identityOf(database);
  if (!identity || (await database.query(MAY_MARK)).length === 0) return;
  await database.query(`do $$ begin if to_regnamespace('${MARKER}') is null then create schema ${MARKER}; end if; end $$;
    comment on schema ${MARKER} is ${database.client.escapeLiteral(identity)}`);
}

/** Identifies the database and its server, or returns undefined if the server hides its identifier. */
async function identityOf(database: Database): Promise<string | undefined> {
  const allowed = await database.query("select where has_function_privilege('pg_control_system()', 'execute')");
  return allowed.length > 0 ? (await database.query<{ identity: string }>(IDENTITY))[0]?.identity : undefined;
}
