// Reads a Rails app's gems and its database.yml.

import * as z from 'zod/mini';
import { type Database, engineOfUrl, enginesIn, postgresUrl, reference } from './database.ts';
import type { Folder } from './folder.ts';

const FILE = 'config/database.yml';
const TEXT = z.catch(z.optional(z.pipe(z.union([z.string(), z.number()]), z.transform(String))), undefined);
const CONNECTION = z.object({
  adapter: TEXT,
  url: TEXT,
  database: TEXT,
  username: TEXT,
  user: TEXT,
  password: TEXT,
  host: TEXT,
  port: TEXT,
});
/** Matches `ENV["NAME"]` and `ENV.fetch("NAME")`, with a default in any of its spellings. */
const FROM_ENV = /ENV(?:\[|\.fetch[( ])\s*['"](\w+)['"](?:[^'"\d]*?(?:['"]([^'"]*)['"]|(\d+)))?/;

export function hasGem(folder: Folder, names: string): boolean {
  return new RegExp(`^\\s*gem ['"](${names})['"]`, 'm').test(folder.text('Gemfile'));
}

export function railsDatabase(folder: Folder): Database | undefined {
  const [file = FILE] = folder.find(FILE, 'config/database*{example,sample}*');
  const { development } = Object(folder.yaml(file, withoutErb));
  // An app with several databases lists them one level down.
  const [connection] = [development, development?.primary, ...Object.values(development ?? {})].flatMap((one) => {
    const { data } = CONNECTION.safeParse(one);
    return data?.database || data?.url ? data : [];
  });
  if (!connection) return undefined;
  const { adapter = '', url, database: name, username, user, password, host, port } = connection;
  const variable = /^\$\{(\w+)/.exec(url ?? '')?.[1];
  const given = url?.replace(/^\$\{\w+(?::-)?(.*)\}$/, '$1');
  return {
    engine: enginesIn(adapter)[0] ?? engineOfUrl(given ?? ''),
    url: given || (name && postgresUrl({ name, user: username ?? user, password, host, port })),
    variable,
    from: folder.pathOf(file),
  };
}

/** A tag that reads a variable becomes a reference to it. Other tags are left out. */
function withoutErb(text: string): string {
  return text.replace(/<%(.*?)%>/gs, (_, code: string) => {
    const [, name, quoted, number] = (code.startsWith('=') && FROM_ENV.exec(code)) || [];
    return name ? reference(name, quoted ?? number) : '';
  });
}
