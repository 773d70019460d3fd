// What it takes for a new database to be like another.
import pg from 'pg';
import { codeOf, messageOf, UserError } from '../base/errors.ts';
import { listSome } from '../base/text.ts';
import type { Database } from '../database/connect.ts';

/** Over this, copying a template's files is faster than PostgreSQL's default of logging each page. */
const LARGE_TEMPLATE = 200e6;

/** What `CREATE DATABASE … TEMPLATE` leaves behind: settings for the database, and grants on it. */
export interface Trimmings {
  settings: { role: string | null; setting: string }[];
  grants: { role: string; privilege: string }[];
}

/** The options of CREATE DATABASE that give the encoding and the locale of this one, if it exists. */
export async function localeOf(connection: Database, name: string): Promise<string> {
  const [found] = await connection.query<{ row: Record<string, string | null>; encoding: string }>(
    'select to_jsonb(d) as row, pg_encoding_to_char(encoding) as encoding from pg_database d where datname = $1',
    [name],
  );
  if (!found) return '';
  const { datcollate, datctype, datlocprovider, daticulocale, datlocale, daticurules } = found.row;
  const provider = { c: 'libc', i: 'icu', b: 'builtin' }[datlocprovider ?? ''];
  const options = {
    encoding: found.encoding,
    lc_collate: datcollate,
    lc_ctype: datctype,
    locale_provider: provider,
    [`${provider}_locale`]: datlocale ?? daticulocale,
    icu_rules: daticurules,
  };
  return Object.entries(options)
    .map(([option, value]) => (value ? ` ${option} ${connection.client.escapeLiteral(value)}` : ''))
    .join('');
}

export async function strategyFor(connection: Database, template: string): Promise<string> {
  const [found] = await connection.query<{ large: boolean }>(
    `select pg_database_size(oid) > $2 and current_setting('server_version_num')::int >= 150000 as large from pg_database
     where datname = $1 and has_database_privilege(oid, 'connect')`,
    [template, LARGE_TEMPLATE],
  );
  return found?.large ? ' strategy file_copy' : '';
}

export async function whyNotCopied(connection: Database, name: string, error: unknown): Promise<UserError> {
  const advice = 'set WARDEN_POSTGRES_SETUP to a command that builds the template';
  if (codeOf(error) === '42501')
    return new UserError(
      `cannot copy the database ${name} for the sandboxes, since this role does not own it. Connect as its owner, or ${advice}`,
    );
  if (codeOf(error) !== '55006')
    return new UserError(`cannot copy the database ${name} for the sandboxes: ${messageOf(error)}; or ${advice}`);
  const users = await connection.query<{ who: string }>(
    "select concat_ws(' ', usename, nullif(application_name, ''), 'pid', pid) as who from pg_stat_activity where datname = $1 and pid <> pg_backend_pid()",
    [name],
  );
  return new UserError(
    `cannot copy the database ${name} for the sandboxes, since it is in use by other connections (${listSome(
      users.map(({ who }) => who),
      5,
    )}). warden never ends those. Close them, or ${advice}`,
  );
}

export async function trimmingsOf(connection: Database, name: string): Promise<Trimmings> {
  const settings = await connection.query<Trimmings['settings'][number]>(
    `select nullif(setrole, 0)::regrole::text as role, unnest(setconfig) as setting
     from pg_db_role_setting where setdatabase = (select oid from pg_database where datname = $1)`,
    [name],
  );
  const grants = await connection.query<Trimmings['grants'][number]>(
    `select coalesce(nullif(grantee, 0)::regrole::text, 'public') as role, privilege_type as privilege
     from pg_database, aclexplode(datacl) where datname = $1`,
    [name],
  );
  return { settings, grants };
}

export async function applyTrimmings(
  connection: Database,
  name: string,
  { settings, grants }: Trimmings,
): Promise<void> {
  const statements = [
    // FROM CURRENT keeps a list, such as a search path, as it is. The setting lasts only for this query.
    ...settings.map(({ role, setting }) => {
      const [key, value] = [setting.slice(0, setting.indexOf('=')), setting.slice(setting.indexOf('=') + 1)];
      const [keyText, valueText] = [key, value].map((text) => connection.client.escapeLiteral(text));
      const target = role ? `role ${role} in database ${name}` : `database ${name}`;
      return `select set_config(${keyText}, ${valueText}, true); alter ${target} set ${key.split('.').map(pg.escapeIdentifier).join('.')} from current`;
    }),
    ...(grants.length > 0 ? [`revoke all on database ${name} from public`] : []),
    ...grants.map(({ role, privilege }) => `grant ${privilege} on database ${name} to ${role}`),
  ];
  for (const statement of statements) await connection.query(statement);
}
