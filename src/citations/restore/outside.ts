// Keeps a restore from changing anything outside the schemas that it replaces.
import { UserError } from '../../base/errors.ts';
import type { Database } from '../../base/postgres/connect.ts';
import { listSome } from '../../base/text.ts';
import type { Contents } from './contents.ts';
import { unquote } from './names.ts';

/**
 * Lists all that a cascade could remove, except the inner parts of other objects. A trigger, a default and the like
 * count as in their table's schema. `schema` is null for an object that has none, such as a cast.
 */
const CENSUS = `
  select * from (
    select o.type || ' ' || o.identity as name, case
        when classid in ('pg_publication_rel'::regclass, to_regclass('pg_publication_namespace'))
          then case when a.object_args[1] = any($2) then a.object_names[1] end
        when classid in ('pg_trigger'::regclass, 'pg_rewrite'::regclass, 'pg_attrdef'::regclass, 'pg_policy'::regclass)
          then a.object_names[1]
        when classid in ('pg_amop'::regclass, 'pg_amproc'::regclass) then a.object_names[2]
        else (parse_ident(o.schema))[1]
      end as schema
    from (
      select classid, objid, objsubid from pg_depend where objid >= 16384
      group by 1, 2, 3 having not bool_or(deptype in ('i', 'e'))
      union select 'pg_class'::regclass::oid, attrelid, attnum from pg_attribute where attgenerated <> ''
    ) d, pg_identify_object(classid, objid, objsubid) o, pg_identify_object_as_address(classid, objid, objsubid) a
  ) objects
  where name is not null and (schema is null or schema <> all($1) and schema !~ '^pg_(toast|temp_)')
  order by length(name), name`;

/** Finds child tables in the replaced schemas whose parents are outside. Dropping one takes rows from its parent. */
const CHILDREN = `
  select format('the rows of %I.%I that are in %I.%I', pn.nspname, p.relname, cn.nspname, c.relname) as name
  from pg_inherits join pg_class c on c.oid = inhrelid join pg_namespace cn on cn.oid = c.relnamespace
    join pg_class p on p.oid = inhparent join pg_namespace pn on pn.oid = p.relnamespace
  where p.relkind in ('r', 'p', 'f') and cn.nspname = any($1) and pn.nspname <> all($1)`;

/** The columns that may point to a large object. */
const POINTERS = `
  with recursive pointers as (
    select 'oid'::regtype::oid as type
    union select t.oid from pg_type t join pointers on type in (typbasetype, typelem)
  )
  select format('%I.%I', nspname, relname) as "table", quote_ident(attname) as "column",
    format(case typcategory when 'A' then 'unnest(t.%I)' else 't.%I' end, attname) as "values"
  from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace
    join pg_type t on t.oid = atttypid
  where t.oid in (table pointers) and attnum > 0 and relkind = 'r' and c.oid >= 16384
    and nspname <> all($1) and nspname !~ '^pg_'`;

interface Entry {
  name: string;
  schema: string | null;
}

/** Notes what is outside before the wipe, and refuses to go on once any of it is gone. */
export class Outside {
  private before: Entry[] = [];
  private readonly schemas: string[];

  constructor(
    private readonly database: Database,
    private readonly contents: Contents,
  ) {
    this.schemas = [...contents.schemas];
  }

  async record(existingSchemas: ReadonlySet<string>): Promise<void> {
    const { targets, schemas } = this.contents;
    const strays = [...targets].filter(([, { schema }]) => existingSchemas.has(schema) && !schemas.has(schema));
    const children = await this.database.query<Entry>(CHILDREN, [this.schemas]);
    this.refuse(
      'change',
      strays.map(([name]) => name),
    );
    this.refuse('remove', [...children.map(({ name }) => name), ...(await this.largeObjectsInUse())]);
    this.before = await this.census();
  }

  /** Runs after the wipe. Objects with no schema are not checked yet, since the dump may bring them back. */
  requireSchemasIntact(): Promise<void> {
    return this.requirePresent(this.before.filter(({ schema }) => schema !== null));
  }

  requireAllIntact(): Promise<void> {
    return this.requirePresent(this.before);
  }

  private async requirePresent(entries: Entry[]): Promise<void> {
    if (entries.length === 0) return;
    const present = new Set((await this.census()).map(({ name }) => name));
    this.refuse(
      'remove',
      entries.map(({ name }) => name).filter((name) => !present.has(name)),
    );
  }

  private census(): Promise<Entry[]> {
    const publications = this.contents.unscoped.filter(({ kind }) => kind === 'publication');
    return this.database.query(CENSUS, [this.schemas, publications.map(({ name }) => unquote(name))]);
  }

  private async largeObjectsInUse(): Promise<string[]> {
    const { largeObjects } = this.contents;
    if (largeObjects.length === 0) return [];
    const inUse: string[][] = [];
    for (const { table, column, values } of await this.database.query<Record<string, string>>(POINTERS, [
      this.schemas,
    ])) {
      const rows = await this.database.query<{ oid: number }>(
        `select oid from pg_largeobject_metadata where oid = any($1) and oid in (select ${values} from ${table} t)`,
        [largeObjects],
      );
      inUse.push(rows.map(({ oid }) => `large object ${oid} of ${table}.${column}`));
    }
    return inUse.flat();
  }

  private refuse(verb: 'change' | 'remove', names: string[]): void {
    if (names.length === 0) return;
    const advice =
      verb === 'change'
        ? 'Make a dump that creates that schema, or leaves it out'
        : 'Drop or detach that first, or make a dump that includes it';
    throw new UserError(
      `refusing to restore: it would ${verb} what is outside the schemas it replaces (${listSome(this.schemas, 5)}): ${listSome(names, 20)}. ${advice}`,
    );
  }
}
