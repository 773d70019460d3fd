// Extensions outlast a restore: an administrator may have installed one that the restoring role cannot.
import pg from 'pg';
import { UserError } from '../../base/errors.ts';
import type { Database } from '../../base/postgres/connect.ts';
import type { Contents } from './contents.ts';

const WANTED = `
  select name, a.name is not null or e.oid is not null as available, n.nspname as schema,
    array(select nspname::text from pg_depend d join pg_namespace s on (d.classid, d.objid) = (s.tableoid, s.oid)
      where d.refobjid = e.oid and d.deptype = 'e') as owns
  from unnest($1::name[]) name left join pg_available_extensions a using (name)
    left join pg_extension e on e.extname = name left join pg_namespace n on n.oid = e.extnamespace`;

/** pg_dump writes the rows that users add to such tables as PostGIS's spatial_ref_sys. */
const CLEAR_USER_ROWS = `
  select format('delete from %I.%I %s', nspname, relname, condition) as sql
  from pg_extension, unnest(extconfig, extcondition) as config (id, condition)
    join pg_class c on c.oid = id join pg_namespace n on n.oid = relnamespace
  where relkind = 'r' and (nspname, relname) in (select * from unnest($1::name[], $2::name[]))`;

export interface ExtensionPlan {
  /** Schemas that belong to the dump's extensions, and so are the dump's too. */
  schemas: string[];
  /** The SQL that makes room for the dump's extensions and their rows. */
  statements: string[];
}

/** Refuses a dump whose extensions this database cannot give it. */
export async function planExtensions(database: Database, contents: Contents): Promise<ExtensionPlan> {
  const wanted = await database.query<{ name: string; available: boolean; schema: string | null; owns: string[] }>(
    WANTED,
    [[...contents.extensions.keys()]],
  );
  const missing = wanted.filter(({ available }) => !available).map(({ name }) => withProject(name));
  if (missing.length > 0)
    throw new UserError(
      `the dump needs the extension ${missing.join(' and the extension ')}, which this PostgreSQL server lacks; install it there, or use an image that has it`,
    );

  const targets = [...contents.targets.values()];
  const clearing = await database.query<{ sql: string }>(CLEAR_USER_ROWS, [
    targets.map(({ schema }) => schema),
    targets.map(({ name }) => name),
  ]);
  const statements = clearing.map(({ sql }) => sql);
  for (const { name, schema } of wanted) {
    const home = contents.extensions.get(name);
    if (!schema || !home || schema === home) continue;
    if (!contents.schemas.has(schema))
      throw new UserError(
        `the dump needs the extension ${name} in the schema ${home}, and it is installed in ${schema}; move it with ALTER EXTENSION … SET SCHEMA`,
      );
    statements.push(`drop extension if exists ${pg.escapeIdentifier(name)} cascade`);
  }
  return { schemas: wanted.flatMap(({ owns }) => owns), statements };
}

/** `pg_dump --schema` and `--table` write no CREATE EXTENSION, so a missing one shows only as a missing type. */
export function adviceOnMissingType(message: string): string {
  const type = /^type "(?:.*\.)?(\w+)(?:\[\])?" does not exist$/.exec(message)?.[1];
  return type ? `. If it comes from an extension, such as ${withProject(type)}, run CREATE EXTENSION first` : '';
}

/** pgvector is packaged under another name than it is created by. */
function withProject(extension: string): string {
  return extension === 'vector' ? 'vector (pgvector)' : extension;
}
