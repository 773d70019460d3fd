// Reads a URL as libpq does, so that warden and a plan's psql reach the same database.

import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { UserError } from '../errors.ts';
import type { Variables } from '../settings.ts';
import type { Connection, Parameters } from './connection.ts';
import { serviceParameters } from './libpq-files.ts';

/** Frameworks have their own names for PostgreSQL, and some add a driver's after a plus sign. */
export const POSTGRES_SCHEME = String.raw`(?:postgres|postgresql|postgis|pgsql|ecto)(?:\+\w+)?://`;

/** A libpq URL is not a WHATWG URL: the host may be missing, and `#` and `+` are plain characters. */
const PARTS = new RegExp(
  String.raw`^(?<scheme>${POSTGRES_SCHEME})(?<credentials>[^@/]*@)?(?<host>\[[^\]]+\]|[^:/?[]*)(?::(?<port>[^/?]*))?(?:/(?<path>[^?]*))?(?:\?(?<query>.*))?$`,
  's',
);

const VARIABLES: Record<string, string> = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  channel_binding: 'PGCHANNELBINDING',
  require_auth: 'PGREQUIREAUTH',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
};

/** Every variable of libpq's that warden reads. */
export const LIBPQ_VARIABLES: string[] = [
  ...Object.values(VARIABLES),
  'PGSERVICE',
  'PGSERVICEFILE',
  'PGSYSCONFDIR',
  'PGTZ',
  'PGDATESTYLE',
];

const SAYS_WHERE = /^(host|hostaddr|port|dbname|user|password|sslrootcert)$/;

/** The query wins over the URL's other parts. A service, and then the PG* variables, fill the gaps. */
export function connectionOf(url: string, variables: Variables = process.env): Connection {
  const given = parametersOf(url);
  const parameters: Parameters = {
    ...Object.fromEntries(Object.entries(VARIABLES).map(([keyword, name]) => [keyword, variables[name]])),
    ...serviceParameters(given.service ?? variables.PGSERVICE, variables),
    ...given,
  };
  if (`${parameters.host}${parameters.hostaddr}${parameters.port}`.includes(','))
    throw new UserError('DATABASE_URL names several hosts, and warden takes only one');
  const port = Number(parameters.port || 5432);
  if (!/^\s*\d*\s*$/.test(parameters.port ?? '') || port < 1 || port > 65_535)
    throw unusable('the port is not a number from 1 to 65535');
  const user = parameters.user || userInfo().username;
  return {
    host: parameters.hostaddr || parameters.host || socketFolder(port),
    port,
    user,
    password: parameters.password || undefined,
    database: parameters.dbname || user,
    parameters,
  };
}

/** The variables that lead libpq to this connection, so that no password stands in a command line. */
export function asLibpqEnvironment({ parameters }: Connection): Variables {
  return Object.fromEntries(Object.entries(VARIABLES).map(([keyword, name]) => [name, parameters[keyword]]));
}

/** Returns the URL with its database changed to `database`. */
export function inDatabase(url: string, database: string): string {
  return `${url}${partsOf(url).query === undefined ? '?' : '&'}dbname=${encodeURIComponent(database)}`;
}

/** Points a URL at another server, and keeps its scheme and its other options. */
export function withServer(url: string, server: Omit<Connection, 'parameters'> & { sslrootcert?: string }): string {
  const { scheme, query = '' } = partsOf(url);
  const { host, port, user, password, database, sslrootcert } = server;
  const pairs = query.split('&').filter((pair) => pair && !SAYS_WHERE.test(readPair(pair)[0]));
  if (sslrootcert) pairs.push(`sslrootcert=${encodeURIComponent(sslrootcert)}`);
  const credentials = [user, ...(password ? [password] : [])].map(encodeURIComponent).join(':');
  return `${scheme}${credentials}@${host}:${port}/${encodeURIComponent(database)}${pairs.length > 0 ? '?' : ''}${pairs.join('&')}`;
}

function partsOf(url: string): Parameters {
  const parts = PARTS.exec(url)?.groups;
  // The rest of a password with a bare @ would be taken for the host, and shown.
  if (!parts || parts.host?.includes('@')) throw unusable('it is not a PostgreSQL URL');
  return parts;
}

function parametersOf(url: string): Parameters {
  const { credentials = '', host, port, path, query = '' } = partsOf(url);
  const [, user, password] = /^([^:]*):?(.*)@$/s.exec(credentials) ?? [];
  const parts = { user, password, host: host?.replace(/^\[(.*)\]$/, '$1'), port, dbname: path };
  return Object.fromEntries([
    ...Object.entries(parts).flatMap(([keyword, text]) => (text ? [[keyword, decode(text)]] : [])),
    ...query.split('&').filter(Boolean).map(readPair),
  ]);
}

function readPair(pair: string): [keyword: string, value: string] {
  const [keyword = '', value, extra] = pair.split('=').map(decode);
  if (value === undefined || extra !== undefined) throw unusable('each query parameter needs exactly one =');
  return keyword === 'ssl' && value === 'true' ? ['sslmode', 'require'] : [keyword, value];
}

function decode(text: string): string {
  if (text.includes('%00')) throw unusable('it holds %00');
  try {
    return decodeURIComponent(text);
  } catch {
    throw unusable('a % starts no valid escape');
  }
}

/** libpq's default folder is compiled in: /var/run/postgresql on most Linux systems, and /tmp elsewhere. */
function socketFolder(port: number): string {
  return existsSync(`/var/run/postgresql/.s.PGSQL.${port}`) ? '/var/run/postgresql' : '/tmp';
}

/** The reason never quotes the URL, which may hold a password. */
function unusable(reason: string): UserError {
  return new UserError(
    `DATABASE_URL cannot be used (${reason}); write it as postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded`,
  );
}
