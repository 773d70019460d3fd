// Reads a Phoenix app's settings for development as text.

import { type Database, engineOfUrl, enginesIn, literal, postgresUrl, reference } from './database.ts';
import type { Folder } from './folder.ts';

const FILE = 'config/dev.exs';

export function portOfPhoenix(folder: Folder): string {
  return /\bhttp: \[[^\]]*\bport: \D*(\d+)/.exec(folder.text(FILE))?.[1] ?? '4000';
}

export function phoenixDatabase(folder: Folder): Database | undefined {
  const text = /^config :\w+, [\w.]*Repo,(?:.*\n)(?:[ \t].*\n?)*/m.exec(folder.text(FILE))?.[0];
  if (!text) return undefined;
  const field = (key: string): string | undefined => {
    const pattern = new RegExp(
      `\\b${key}:\\s*(?:[\\w.]+\\()*?(?:System\\.\\w+!?\\("(\\w+)"[\\s,)|]*)?(?:"([^"]*)"|(\\d+))?(?=[\\s,)]|$)`,
    );
    const [, name, quoted, number] = pattern.exec(text.replace(/^\s*#.*/gm, '')) ?? [];
    return name ? reference(name, quoted ?? number) : literal(quoted ?? number ?? '') || undefined;
  };
  const from = folder.pathOf(FILE);
  const [engine] = enginesIn(/:(postgrex|myxql|ecto_sqlite3)\b/.exec(folder.text('mix.exs'))?.[1] ?? '');
  const [, variable, url] = /^(?:\$\{(\w+)(?::-)?)?(.*?)\}?$/.exec(field('url') ?? '') ?? [];
  const name = field('database');
  const parts = {
    name,
    user: field('username'),
    password: field('password'),
    host: field('hostname'),
    port: field('port'),
  };
  return { engine: engine ?? engineOfUrl(url || 'ecto:'), url: url || (name && postgresUrl(parts)), variable, from };
}
