import type { Database } from '../../base/postgres/connect.ts';
import type { Contents } from './contents.ts';

/** Routines go first, and take with them any event trigger that would write to a dropped table. */
const DROPS = `
  select format('drop %s if exists %s cascade',
    case when d.classid = 'pg_proc'::regclass then 'routine' else replace(o.type, ' object', '') end, o.identity) as sql
  from pg_depend d join pg_namespace n on (d.refclassid, d.refobjid) = (n.tableoid, n.oid),
    pg_identify_object(d.classid, d.objid, 0) o
  where n.nspname = any($1) and d.deptype = 'n' and d.objid >= 16384 and d.classid <> 'pg_extension'::regclass
    and not exists (
      select from pg_depend part
      where (part.classid, part.objid, part.objsubid) = (d.classid, d.objid, 0) and part.deptype in ('i', 'e')
    )
  order by d.classid <> 'pg_proc'::regclass, d.objid desc`;

const LOCKS = `
  select format('lock table only %I.%I', nspname, relname) as sql
  from pg_class c join pg_namespace n on n.oid = relnamespace
  where nspname = any($1) and relkind in ('r', 'p') and has_table_privilege(c.oid, 'truncate')
  order by c.oid desc`;

/** Waits for whoever uses the tables that will go. What they commit meanwhile must be seen before anything is dropped. */
export async function lockTables(database: Database, { schemas }: Contents): Promise<void> {
  const locks = await database.query<{ sql: string }>(LOCKS, [[...schemas]]);
  await database.query(locks.map(({ sql }) => sql).join(';'));
}

/**
 * Clears the way for a dump. Schemas are emptied and not dropped, so they keep their owners, grants,
 * default privileges and extensions.
 */
export async function wipe(database: Database, { schemas, unscoped, largeObjects }: Contents): Promise<void> {
  const isTrigger = ({ kind }: { kind: string }): number => Number(kind === 'event trigger');
  const named = unscoped
    .toSorted((a, b) => isTrigger(b) - isTrigger(a))
    .map(({ kind, name }) => `drop ${kind} if exists ${name}${kind === 'user mapping' ? '' : ' cascade'}`);
  const inSchemas = await database.query<{ sql: string }>(DROPS, [[...schemas]]);
  await database.query([...named, ...inSchemas.map(({ sql }) => sql)].join(';'));
  await database.query('select lo_unlink(oid) from pg_largeobject_metadata where oid = any($1)', [largeObjects]);
}
