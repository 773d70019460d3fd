// The files in which users of psql keep their connection settings.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { ifPresent, readText } from '../files.ts';
import type { Variables } from '../settings.ts';
import type { Connection, Parameters } from './connection.ts';

const PASSWORD_LINE = new RegExp(`^${Array(5).fill(String.raw`((?:\\.|[^:\\])*)`).join(':')}`);

export function inUserHome(variables: Variables, path: string): string {
  return join(variables.HOME || homedir(), path);
}

/** Reads a service's parameters from its section of pg_service.conf. */
export function serviceParameters(service: string | undefined, variables: Variables): Parameters {
  if (!service) return {};
  const files = [variables.PGSERVICEFILE || inUserHome(variables, '.pg_service.conf')];
  if (variables.PGSYSCONFDIR) files.push(join(variables.PGSYSCONFDIR, 'pg_service.conf'));
  const section = files
    .flatMap((file) => (ifPresent(() => readText(file)) ?? '').split(/^[ \t]*(?=\[)/m))
    .find((text) => text.startsWith(`[${service}]`));
  if (!section) throw new UserError(`the PostgreSQL service '${service}' is not defined in ${files.join(' or ')}`);
  // The lines are reversed because libpq takes the first of two values for a keyword.
  const settings = [...section.matchAll(/^[ \t]*(\w+)=(.*?)[ \t]*$/gm)].reverse();
  return Object.fromEntries(settings.map(([, keyword, value]) => [keyword, value]));
}

/** The password in .pgpass. Like libpq, this passes over a file that others can read. */
export function savedPassword(connection: Connection, variables: Variables): string | undefined {
  const { port, database, user, parameters } = connection;
  const file = parameters.passfile || inUserHome(variables, '.pgpass');
  const mode = ifPresent(() => statSync(file).mode);
  if (mode === undefined || mode & 0o077) return undefined;
  const wanted = [parameters.host || parameters.hostaddr || 'localhost', String(port), database, user];
  return readText(file)
    .split('\n')
    .map((line) => (PASSWORD_LINE.exec(line)?.slice(1) ?? []).map((field) => field.replace(/\\(.)/g, '$1')))
    .find((fields) => wanted.every((value, index) => fields[index] === '*' || fields[index] === value))?.[4];
}
