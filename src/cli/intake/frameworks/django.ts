// Reads Django's settings as text. They are never run.

import type { Variables } from '../../../base/settings.ts';
import { type Database, engineOfUrl, enginesIn, literal, postgresUrl, reference } from './database.ts';
import type { Folder } from './folder.ts';
import { python, requirementsOf } from './python.ts';

/** Matches an assignment to `DATABASES`, or to a variable that may become a part of it. */
const ASSIGNMENT =
  /^([ \t]*)\w*(?:database|db)\w*(?:\[['"]default['"]\])?(?::[^=\n]+)? *=.*(?:\n(?:\1[ \t})].*)?$)*/gim;
const DESCRIBES_DATABASE = /['"]ENGINE['"]|^\s*DATABASES\b.*(dj_database_url|\.db(_url)?\(|DATABASE_URL)/s;
const QUOTED = /['"]([^'"]*)['"]|(\d+)/g;

export function manage(folder: Folder, words: string): string {
  return python(folder, `python3 manage.py ${words}`);
}

export function workersOfDjango(folder: Folder): Record<string, string> | undefined {
  if (/\bdjango[-_]rq\b/i.test(requirementsOf(folder))) return { worker: manage(folder, 'rqworker') };
  const project = settingsPathOf(folder).split('/')[0];
  const [file] = folder.find(`${project}/celery{,_app}.py`);
  const app = file?.replace(/(\/celery)?\.py$/, '').replace('/', '.');
  return app ? { worker: python(folder, `celery -A ${app} worker`) } : undefined;
}

/** Takes the last assignment whose condition holds with the dotenv values. */
export function djangoDatabase(folder: Folder, values: Variables): Database | undefined {
  const found = settingsOf(folder).flatMap(({ text, from }) =>
    [...text.matchAll(ASSIGNMENT)].flatMap((match) =>
      DESCRIBES_DATABASE.test(match[0]) && applies(text.slice(0, match.index), match[1] ?? '', values)
        ? databaseIn(match[0], from)
        : [],
    ),
  );
  return found.at(-1);
}

export function djangoRedis(folder: Folder): { url: string; from: string } | undefined {
  const found = settingsOf(folder).flatMap(({ text, from }) =>
    (text.match(/(?<=['"])rediss?:\/\/[^'"{}%]+(?=['"])/g) ?? []).map((url) => ({ url: literal(url), from })),
  );
  return found.at(-1);
}

export function djangoMailDiversion(folder: Folder): string | undefined {
  const diverting = /^EMAIL_BACKEND *= *\(?\s*['"]django\.core\.mail\.backends\.(?!smtp)/m;
  const last = settingsOf(folder).findLast(({ text }) => /^EMAIL_BACKEND\b/m.test(text));
  return last && diverting.test(last.text) ? `EMAIL_BACKEND in ${last.from}` : undefined;
}

function settingsPathOf(folder: Folder): string {
  const module = /DJANGO_SETTINGS_MODULE['"],\s*['"]([\w.]+)/.exec(folder.text('manage.py'))?.[1] ?? 'settings';
  return module.replaceAll('.', '/');
}

/** Lists the settings' files, each after those that it builds on. */
function settingsOf(folder: Folder): { text: string; from: string }[] {
  const path = settingsPathOf(folder);
  const shared = '{base,common,defaults}.py';
  return folder
    .find(path.replace(/\w+$/, shared), `${path}/${shared}`, `${path}/__init__.py`, `${path}.py`)
    .map((file) => ({ text: folder.text(file).replace(/^[ \t]*#.*/gm, ''), from: folder.pathOf(file) }));
}

/** `before` is the text above an assignment, and `indent` is the assignment's own. */
function applies(before: string, indent: string, values: Variables): boolean {
  if (!indent) return true;
  const branches = [...before.matchAll(/^([ \t]*)(if|elif|else)\b(.*):[ \t]*$/gm)].filter(
    ([, own = '']) => own.length < indent.length,
  );
  const chain = branches.slice(branches.findLastIndex(([, , keyword]) => keyword === 'if'));
  const taken = chain.find(([, , keyword, condition = '']) => keyword === 'else' || holds(condition, values));
  return taken !== undefined && taken === chain.at(-1);
}

/** Understands a test of one variable, for being set or for one of several values. */
function holds(condition: string, values: Variables): boolean {
  const words = wordsIn(condition);
  const name = words.find((word) => /^[A-Z][A-Z\d_]*$/.test(word)) ?? /\b[A-Z][A-Z\d_]+\b/.exec(condition)?.[0] ?? '';
  const wanted = /[=!]=|\bin *[[(]/.test(condition) ? wordsIn(condition.replace(/^.*([=!]=|\bin\b)/, '')) : [];
  const value = values[name] ?? /,\s*['"]([^'"]*)['"]\s*\)\s*[=!]=/.exec(condition)?.[1] ?? '';
  const isMet = wanted.length > 0 ? wanted.includes(value) : !/^(|0|false)$/i.test(value);
  return isMet !== /!=|(?<!\bis )\bnot\b|\bis None\b/.test(condition);
}

function databaseIn(text: string, from: string): Database {
  const field = (key: string): string | undefined => {
    const pattern = new RegExp(`['"]${key}['"]\\s*:\\s*(?:['"]([^'"]*)['"]|(\\d+)|[\\w.]+[([]([^)\\]]*))`);
    const [, quoted, number, call = ''] = pattern.exec(text) ?? [];
    const [name, fallback] = wordsIn(call);
    return name && /^\w+$/.test(name) ? reference(name, fallback) : literal(quoted ?? number ?? '') || undefined;
  };
  const [engine] = enginesIn(field('ENGINE') ?? '');
  const name = field('NAME');
  if (engine && name) {
    const parts = { name, user: field('USER'), password: field('PASSWORD'), host: field('HOST'), port: field('PORT') };
    return { engine, url: postgresUrl(parts), from };
  }
  if (engine) return { engine, from };
  const url = wordsIn(text).find(engineOfUrl);
  const variable = wordsIn(text).find((word) => /^[A-Z_]+_URL$/.test(word)) ?? 'DATABASE_URL';
  return { engine: url ? engineOfUrl(url) : undefined, url: url && literal(url), variable, from };
}

function wordsIn(text: string): string[] {
  return Array.from(text.matchAll(QUOTED), ([, quoted, number]) => quoted ?? number ?? '');
}
