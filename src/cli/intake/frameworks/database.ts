// A database as a project describes it.

export interface Database {
  /** The product's name, such as `MySQL`. It is absent if the file does not say. */
  engine?: Engine;
  /** The address, as a value for a dotenv file. It names the project's variables, so that no secret of theirs is copied. */
  url?: string;
  /** The variable from which the app reads the whole address. */
  variable?: string;
  /** The file or the variable that this was read from. */
  from: string;
}

/** Each part is a value for a dotenv file. */
export interface UrlParts {
  name?: string;
  user?: string;
  password?: string;
  host?: string;
  port?: string;
}

/** Each pattern matches the engine's schemes, drivers and images. */
const ENGINES = {
  PostgreSQL: /postgr|postgis|pgsql|psycopg|asyncpg|pgvector|timescale|\bpgx?\b|lib\/pq|^ecto:/i,
  MySQL: /mysql|mariadb|trilogy|myxql|percona/i,
  MongoDB: /mongo/i,
  SQLite: /sqlite|libsql|^file:/i,
  H2: /\bh2\b|hsqldb/i,
  'SQL Server': /mssql|sqlsrv|sqlserver/i,
  Oracle: /oracle(db)?[:.]|^oracle$/i,
};
export type Engine = keyof typeof ENGINES;

export const USUAL_PORTS: Partial<Record<Engine, string>> = {
  PostgreSQL: '5432',
  MySQL: '3306',
  MongoDB: '27017',
  'SQL Server': '1433',
  Oracle: '1521',
};

export function enginesIn(text: string): Engine[] {
  return (Object.keys(ENGINES) as Engine[]).filter((engine) => ENGINES[engine].test(text));
}

/** Reads only the scheme, since a host or a password may have any name. */
export function engineOfUrl(url: string): Engine | undefined {
  return enginesIn(/^(?:jdbc:|r2dbc:)?([\w+-]+:)/.exec(url)?.[1] ?? '')[0];
}

/** Whether the database lives in the app's own files or memory, and so needs no server. */
export function isEmbedded(engine: Engine): boolean {
  return !(engine in USUAL_PORTS);
}

export function reference(variable: string, fallback: string = ''): string {
  return fallback ? `\${${variable}:-${literal(fallback)}}` : `\${${variable}}`;
}

export function literal(text: string): string {
  return text.replace(/[$"\\]/g, '\\$&');
}

export function postgresUrl({ name, user, password, host, port }: UrlParts): string {
  const credentials = user || password ? `${inUrl(user)}${password ? `:${inUrl(password)}` : ''}@` : '';
  // A host that is a path is a socket's folder.
  const server = host && !host.startsWith('/') ? withDefault(host, 'localhost') : 'localhost';
  return `postgres://${credentials}${server}:${withDefault(port || '5432', '5432')}/${name}`;
}

/** Percent-encodes the text of a value, and has its variables encoded when they are expanded. */
export function inUrl(value: string = ''): string {
  return value.replace(/\$\{(\w+)([^}]*\})|\\?(.)/gsu, (_, name, rest, character) =>
    name ? `\${${name}@url${rest}` : encodeURIComponent(character),
  );
}

function withDefault(value: string, fallback: string): string {
  return value.replace(/^\$\{(\w+)\}$/, (_, name) => reference(name, fallback));
}
