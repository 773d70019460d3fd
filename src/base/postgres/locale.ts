import * as z from 'zod/mini';

/** A PostgreSQL database's locale, which decides how it orders text. */
export const LOCALE = z.object({
  encoding: z.string(),
  collate: z.string(),
  ctype: z.string(),
  /** `c` is the system's library, `i` is ICU, and `b` is PostgreSQL's own. */
  provider: z.nullish(z.string()),
  /** The name of the locale under ICU or PostgreSQL's own provider. */
  name: z.nullish(z.string()),
});
export type Locale = z.infer<typeof LOCALE>;

/** SQL that gives the locale of `d`, which is a row of pg_database in any version of PostgreSQL. */
export const LOCALE_SQL = `
  json_build_object('encoding', pg_encoding_to_char(d.encoding), 'collate', d.datcollate, 'ctype', d.datctype,
    'provider', to_jsonb(d) ->> 'datlocprovider',
    'name', coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale'))`;
