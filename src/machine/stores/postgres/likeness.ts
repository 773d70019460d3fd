// Makes the sandboxes' PostgreSQL behave like the user's own server.

import { join } from 'node:path';
import pg from 'pg';
import { messageOf } from '../../../base/errors.ts';
import type { Database } from '../../../base/postgres/connect.ts';
import { runProgram } from '../../process/programs.ts';
import type { Origin } from './origin.ts';
import { adviceOnExtension } from './programs.ts';

const { escapeIdentifier: identifier, escapeLiteral: literal } = pg;

interface DataFolder {
  folder: string;
  bin: string;
  notice(text: string): void;
}

/** The user's server settings as `name=value`, except a time zone that would keep the new server from starting. */
export async function inheritedSettings({ serverSettings }: Origin, data: DataFolder): Promise<string[]> {
  const { TimeZone: zone, ...others } = serverSettings;
  const settings = Object.entries(others).map(([name, value]) => `${name}=${value}`);
  if (!zone || zone === 'UTC') return settings;
  const trial = [join(data.bin, 'postgres'), '-C', 'TimeZone', '-D', data.folder, '-c', `TimeZone=${zone}`];
  try {
    await runProgram(trial, { LC_ALL: 'C' });
    return [...settings, `TimeZone=${zone}`];
  } catch {
    data.notice(`This machine lacks the time zone ${zone} of your server, so sandboxes have UTC. Install tzdata.`);
    return settings;
  }
}

/** A migration may count on the extensions that an administrator has put in the user's database. */
export async function createExtensions(
  origin: Origin,
  server: Database,
  notice: (text: string) => void,
): Promise<void> {
  for (const { name, schema } of origin.hasDatabase ? origin.extensions : []) {
    const [{ isMissing } = {}] = await server.query<{ isMissing?: boolean }>(
      'select to_regnamespace($1) is null as "isMissing"',
      [schema],
    );
    const making = isMissing ? `create schema ${schema} authorization ${origin.role};` : '';
    await server
      .query(`${making} create extension if not exists ${identifier(name)} schema ${schema} cascade`)
      .catch((error: unknown) => {
        const said = messageOf(error);
        notice(adviceOnExtension(said) ?? `The sandboxes' database lacks your extension ${name}: ${said}.`);
      });
  }
}

/**
 * The SQL that carries over the origin's settings and grants. A database that is not a copy has no other roles, and
 * gets its grants from the set-up.
 */
export function settingsAndGrants(origin: Origin, database: string, isCopy: boolean): string[] {
  const { settings, grants, memberships, hasDatabase } = origin;
  const statements = settings
    .filter(({ role, isOfDatabase }) => (hasDatabase || !isOfDatabase) && (isCopy || !role || role === origin.role))
    .map(({ role, isOfDatabase, setting }) => {
      const [key = '', value = ''] = setting.split(/=(.*)/s);
      const target = role ? `role ${role}${isOfDatabase ? ` in database ${database}` : ''}` : `database ${database}`;
      // FROM CURRENT keeps a list, such as a search path, as it is. A value that this server does not know is left out.
      const block = `begin perform set_config(${literal(key)}, ${literal(value)}, true);
        alter ${target} set ${key.split('.').map(identifier).join('.')} from current;
        exception when undefined_object or invalid_parameter_value then null; end`;
      return `do ${literal(block)}`;
    });
  if (!isCopy) return [...memberships.map((group) => `grant ${group} to ${origin.role}`), ...statements];
  if (grants.length === 0) return statements;
  return [
    `revoke all on database ${database} from public`,
    ...grants.map(({ role, privilege }) => `grant ${privilege} on database ${database} to ${role}`),
    ...statements,
  ];
}
