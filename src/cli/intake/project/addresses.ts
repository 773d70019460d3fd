// Finds where a project expects its stores and its server.
import { isLoopbackHost } from '../../../base/machine.ts';
import type { Variables } from '../../../base/settings.ts';
import { type Command, settingsModuleOf } from './commands.ts';
import type { ProjectFiles } from './files.ts';

/** A value for a dotenv file. It names the project's variables, so that no password of theirs is copied. */
export interface Derived {
  template: string;
  from: string;
}

const PREFIXES = ['DB_', 'DATABASE_', 'POSTGRES_', 'POSTGRESQL_', 'PG_', 'PG', 'SQL_'];
const PARTS = {
  NAME: ['NAME', 'DATABASE', 'DB'],
  USER: ['USER', 'USERNAME'],
  PASSWORD: ['PASSWORD', 'PASS'],
  HOST: ['HOST'],
  PORT: ['PORT'],
};
type Parts = Partial<Record<keyof typeof PARTS, string>>;
const OTHER_DATABASE = /mysql|maria|mongo|sqlite|mssql|^3306$/i;

/** Derives a database address for a project whose dotenv files have no DATABASE_URL. */
export function derivedDatabase(values: Variables, files: ProjectFiles): Derived | undefined {
  const url = nameWith(values, /^postgres(ql)?(\+\w+)?:\/\//);
  if (url) return { template: `\${${url}}`, from: url };
  const settings = djangoDatabase(files);
  if (settings) return /postg/.test(settings.text) ? fromDjango(settings) : undefined;
  for (const prefix of PREFIXES) {
    const own = Object.keys(values).filter((name) => name.startsWith(prefix) && values[name]);
    const parts: Parts = Object.fromEntries(
      Object.entries(PARTS).flatMap(([part, ends]) =>
        ends.flatMap((end) => (values[prefix + end] ? [[part, `\${${prefix}${end}}`]] : [])),
      ),
    );
    if (parts.NAME && !own.some((name) => OTHER_DATABASE.test(values[name] ?? '')))
      return { template: urlOf(parts), from: `${prefix}*` };
  }
  return undefined;
}

export function derivedRedis(values: Variables, files: ProjectFiles): Derived | undefined {
  const url = nameWith(values, /^rediss?:\/\//);
  if (url) return { template: `\${${url}}`, from: url };
  if (!values.REDIS_HOST && !values.REDIS_PORT) {
    const found = inDjangoSettings(files, /(?<=['"])rediss?:\/\/[^'"{}]+(?=['"])/g);
    return found && { template: found.text, from: found.file };
  }
  const password = values.REDIS_PASSWORD ? `:\${REDIS_PASSWORD@url}@` : '';
  return { template: `redis://${password}\${REDIS_HOST:-localhost}:\${REDIS_PORT:-6379}`, from: 'REDIS_*' };
}

/** Whether the project's database is a file. If so, the migration runs in the set-up, like a build. */
export function usesSqlite(values: Variables, files: ProjectFiles): boolean {
  const url = values.DATABASE_URL;
  return url ? /^(file|sqlite\d?):/.test(url) : /sqlite/.test(djangoDatabase(files)?.text ?? '');
}

/** Finds the server's port, and the file or variable that gives it. */
export function findPort(
  values: Variables,
  server: Command,
  files: ProjectFiles,
): { port: string; from: string } | undefined {
  const command = server.inner ?? server.text;
  const entry = /[\w./-]+\.[cm]?[jt]s\b/.exec(command)?.[0] ?? '';
  const url = nameWith(
    values,
    /^http:\/\/(localhost|127\.0\.0\.1):\d+/,
    /^(APP|BASE|API|SITE|PUBLIC|NEXTAUTH)_(BASE_)?URL$/,
  );
  const candidates = [
    [/(?:--port[= ]|-p |\bPORT=|(?:localhost|\.\d+| ):)(\d{2,5})\b/.exec(command)?.[1], server.from],
    ...['PORT', 'APP_PORT', 'SERVER_PORT', 'HTTP_PORT', 'API_PORT'].map((name) => [values[name], name]),
    [/(?:\.listen\(\s*|PORT\b\W{0,3}\s*(?:\|\||\?\?|=)\s*['"]?)(\d{2,5})\b/.exec(files.text(entry))?.[1], entry],
    [url && /:(\d+)/.exec(values[url] ?? '')?.[1], url],
  ];
  const [port, from = ''] = candidates.find(([found]) => /^\d+$/.test(found ?? '')) ?? [];
  return port ? { port, from } : undefined;
}

export function isOnThisMachine(url: string): boolean {
  const host = /^[\w+]+:\/\/(?:.*@)?(\[.*?\]|[^:/?]*)/.exec(url)?.[1];
  return !host || isLoopbackHost(host);
}

function nameWith(values: Variables, value: RegExp, name: RegExp = /^(?!.*(TEST|SHADOW|PROD))/): string | undefined {
  return Object.keys(values).find((one) => name.test(one) && value.test(values[one] ?? ''));
}

function urlOf({ NAME, USER = 'postgres', PASSWORD, HOST = 'localhost', PORT = '5432' }: Parts): string {
  const encoded = (part: string): string =>
    part.startsWith('${') ? part.replace(/^\$\{\w+/, '$&@url') : encodeURIComponent(part);
  return `postgres://${encoded(USER)}${PASSWORD ? `:${encoded(PASSWORD)}` : ''}@${HOST}:${PORT}/${NAME}`;
}

function djangoDatabase(files: ProjectFiles): ReturnType<typeof inDjangoSettings> {
  return inDjangoSettings(files, /^DATABASES\s*=.*(?:\n(?!\w).*)*/gm);
}

/** Returns the last match in Django's settings, since a later setting replaces an earlier one. */
function inDjangoSettings(files: ProjectFiles, pattern: RegExp): { text: string; file: string } | undefined {
  const path = settingsModuleOf(files)?.replaceAll('.', '/');
  const places = path ? [`${path}.py`, `${path}/base.py`, path.replace(/\w+$/, 'base.py')] : [];
  return places.flatMap((file) => {
    const text = files
      .text(file)
      .replace(/^\s*#.*/gm, '')
      .match(pattern)
      ?.at(-1);
    return text ? { text, file } : [];
  })[0];
}

function fromDjango({ text, file: from }: { text: string; file: string }): Derived | undefined {
  const url = /['"](postgres(?:ql)?:\/\/[^'"]+)/.exec(text)?.[1];
  if (url) return { template: url, from };
  const parts: Parts = Object.fromEntries(
    Object.keys(PARTS).flatMap((part) => {
      const value =
        new RegExp(`['"]${part}['"]\\s*:\\s*(?:['"]([^'"]*)['"]|(\\d+)|[\\w.]+[([]([^)\\]]*))`).exec(text) ?? [];
      const [name, fallback] = Array.from(
        value[3]?.matchAll(/['"]([^'"]*)['"]|(\d+)/g) ?? [],
        (word) => word[1] ?? word[2],
      );
      const template = name ? `\${${name}${fallback ? `:-${fallback}` : ''}}` : (value[1] ?? value[2]);
      return template ? [[part, template]] : [];
    }),
  );
  return parts.NAME ? { template: urlOf(parts), from } : undefined;
}
