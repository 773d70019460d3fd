// What the sandboxes' PostgreSQL takes over from the user's own server. warden only ever reads there.

import { Database, Unreachable } from '../../../base/postgres/connect.ts';
import type { Locale } from '../../../base/postgres/locale.ts';
import { LOCALE_SQL } from '../../../base/postgres/locale.ts';
import { inDatabase } from '../../../base/postgres/url.ts';
import type { Variables } from '../../../base/settings.ts';

const NO_SUCH_DATABASE = '3D000';
const REFUSED_LOGIN = '28';

export interface Origin {
  major: number;
  /** The superuser that the server was made with. */
  admin: string;
  locale: Locale;
  /** The attributes of the role of `DATABASE_URL`, as `alter role` takes them. */
  attributes: string;
  /** False if the server lacks the database of `DATABASE_URL`. `owner` and `grants` are then those of `postgres`. */
  hasDatabase: boolean;
  owner: string;
  role: string;
  /** The built-in roles that `role` is a member of. */
  memberships: string[];
  /** The settings of the database, and those of `role` for every database. Each `setting` is `name=value`. */
  settings: { role: string | null; isOfDatabase: boolean; setting: string }[];
  grants: { role: string; privilege: string }[];
  /** The settings of the whole server that change what a query gives. */
  serverSettings: Record<string, string>;
  /** The database's extensions that the role of `DATABASE_URL` could not create by itself. */
  extensions: { name: string; schema: string }[];
}

const DESCRIBE = `
  select current_setting('server_version_num')::int / 10000 as major,
    (select rolname from pg_roles where oid = 10) as admin,
    ${LOCALE_SQL} as locale,
    concat(case when not rolsuper then 'no' end, 'superuser ', case when not rolinherit then 'no' end, 'inherit ',
      case when not rolreplication then 'no' end, 'replication ', case when not rolbypassrls then 'no' end, 'bypassrls ',
      'connection limit ', rolconnlimit) as attributes,
    datdba::regrole::text as owner, r.oid::regrole::text as role,
    array(select roleid::regrole::text from pg_auth_members where member = r.oid and roleid < 16384 and roleid <> 10) as memberships,
    array(select json_build_object('role', nullif(setrole, 0)::regrole::text, 'isOfDatabase', setdatabase <> 0, 'setting', setting)
      from pg_db_role_setting, unnest(setconfig) setting
      where setdatabase = d.oid or (setdatabase = 0 and setrole = r.oid)) as settings,
    array(select json_build_object('role', coalesce(nullif(grantee, 0)::regrole::text, 'public'), 'privilege', privilege_type)
      from aclexplode(datacl)) as grants,
    (select json_object_agg(name, setting) from pg_settings
      where name in ('TimeZone', 'DateStyle', 'IntervalStyle', 'default_text_search_config')) as "serverSettings",
    array(select json_build_object('name', extname, 'schema', extnamespace::regnamespace::text)
      from pg_extension e
      where e.oid >= 16384 and not rolsuper and not (has_database_privilege(d.oid, 'create') and exists (
        select from pg_available_extension_versions v
        where v.name = extname and v.version = extversion and (not v.superuser or (to_jsonb(v) ->> 'trusted')::bool)))
      order by e.oid) as extensions
  from pg_database d, pg_roles r where datname = current_database() and rolname = session_user`;

/** Describes the user's server, or says why it does not answer. */
export async function readOrigin(
  url: string,
  variables: Variables,
): Promise<Origin | { problem: string; isRefusal?: boolean }> {
  const describe = async (address: string): Promise<Origin> => {
    const database = new Database(address, variables);
    await database.connect();
    const [origin] = await database.query<Origin>(DESCRIBE).finally(() => database.close());
    return { ...(origin as Origin), hasDatabase: address === url };
  };
  const isNotMadeYet = (error: unknown): boolean =>
    error instanceof Unreachable && error.codes.includes(NO_SUCH_DATABASE);
  return describe(url)
    .catch((error: unknown) => (isNotMadeYet(error) ? describe(inDatabase(url, 'postgres')) : Promise.reject(error)))
    .catch((error: unknown) =>
      error instanceof Unreachable
        ? { problem: error.problem, isRefusal: error.codes.some((code) => code.startsWith(REFUSED_LOGIN)) }
        : Promise.reject(error),
    );
}
