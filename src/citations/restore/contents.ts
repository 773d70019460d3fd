// A first reading of a dump, which tells what the restore must clear away and what it needs.
import { NAME, starting, unquote } from './names.ts';
import type { Runnable } from './screen.ts';

export interface Contents {
  tables: number;
  /** The schemas that the dump creates, and `public`. */
  schemas: Set<string>;
  /** Maps each extension to the schema that the dump puts it in, if the dump says. */
  extensions: Map<string, string | undefined>;
  /** Objects that belong to no schema, with the kind and name that DROP takes. */
  unscoped: { kind: string; name: string }[];
  largeObjects: string[];
  /** What the dump creates, alters or fills by a name with a schema, keyed by that name. */
  targets: Map<string, { schema: string; name: string }>;
}

const TABLE = starting('create (unlogged )?table ');
const SCHEMA = starting(String.raw`create schema (?:if not exists )?(${NAME})(?: authorization ${NAME})?\s*$`);
const EXTENSION = starting(`create extension (?:if not exists )?(${NAME})(?:(?: with)? schema (${NAME}))?`);
const LARGE_OBJECT = starting(String.raw`select (?:pg_catalog\.)?lo_(?:create|from_bytea)\('?(\d+)`);
/** Matches a change of the search path, after which a bare name can be in any schema on that path. */
const SEARCH_PATH = starting(
  String.raw`(?:set (?:session |local )?(?:search_path\s*(?:=|to )|schema )|select (?:pg_catalog\.)?set_config\('search_path',)(.*)`,
);
const SET_SEQUENCE = starting(String.raw`select (?:pg_catalog\.)?setval\('(${NAME})\.(${NAME})`);
const UNSCOPED = [
  `create (event trigger|publication|foreign data wrapper|access method) (${NAME})`,
  `create (server) (?:if not exists )?(${NAME})`,
  `create (?:or replace )?(?:trusted )?(?:procedural )?(language) (${NAME}) handler `,
  `create (user mapping) (?:if not exists )?(for ${NAME} server ${NAME})`,
  `create (?:or replace )?(transform) (for .+? language ${NAME})`,
  String.raw`create (cast)\s*(\(.+?\))\s*with`,
].map(starting);
const TARGET = starting(
  `(?:copy|insert into|update|delete from|truncate(?: table)?|create (?:unique |constraint )?(?:index|trigger|policy) .*?\\bon|` +
    '(?:create|alter)(?: or replace| unlogged| foreign| materialized)* (?:table|view|sequence|function|procedure|type|domain))' +
    String.raw`(?: if not exists| if exists| only)* (${NAME})\.(${NAME})`,
);

export async function readContents(dump: AsyncIterable<Runnable[]>): Promise<Contents> {
  const contents: Contents = {
    tables: 0,
    schemas: new Set(['public']),
    extensions: new Map(),
    unscoped: [],
    largeObjects: [],
    targets: new Map(),
  };
  for await (const pieces of dump)
    for (const piece of pieces) if (piece.kind === 'statement' || piece.kind === 'copy') take(piece.text, contents);
  return contents;
}

export function schemaCreatedBy(sql: string): string | undefined {
  const name = SCHEMA.exec(sql)?.[1];
  return name && unquote(name);
}

function take(sql: string, contents: Contents): void {
  if (TABLE.test(sql)) contents.tables++;
  const [, schema, name] = TARGET.exec(sql) ?? SET_SEQUENCE.exec(sql) ?? [];
  if (schema && name) {
    const key = `${schema}.${name}`;
    if (!contents.targets.has(key)) contents.targets.set(key, { schema: unquote(schema), name: unquote(name) });
    return;
  }
  for (const [word] of SEARCH_PATH.exec(sql)?.[1]?.matchAll(new RegExp(NAME, 'g')) ?? []) {
    const schema = unquote(word);
    if (schema !== 'pg_catalog') contents.targets.set(`${word}, through the dump's search_path`, { schema, name: '' });
  }
  const created = schemaCreatedBy(sql);
  if (created) contents.schemas.add(created);
  const [, extension, home] = EXTENSION.exec(sql) ?? [];
  if (extension) contents.extensions.set(unquote(extension), home && unquote(home));
  const oid = LARGE_OBJECT.exec(sql)?.[1];
  if (oid) contents.largeObjects.push(oid);
  for (const pattern of UNSCOPED) {
    const [, kind, identity] = pattern.exec(sql) ?? [];
    if (kind && identity) contents.unscoped.push({ kind: kind.toLowerCase().replace(/\s+/g, ' '), name: identity });
  }
}
