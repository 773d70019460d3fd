// Reads a file as dotenv libraries do. It is never run as bash.

import { UserError } from '../base/errors.ts';
import { displayPath, readText } from '../base/files.ts';
import type { Variables } from '../base/settings.ts';

/** A value is text, and the variables that stand in it. `otherwise` is for one that is not set. */
export type Part = string | { name: string; otherwise: string; alsoIfEmpty?: boolean };

export interface Setting {
  name: string;
  parts: Part[];
}

const START = /[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)(?:[ \t]*=|:(?=\s))[ \t]*/y;
const BLANK = /[ \t]*(?:#.*)?(?:\n|$)/y;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`/sy;
const BARE = /(?:[^\s]|[ \t]+(?=[^\s#]))*/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', '"': '"', '\\': '\\', $: '$' };

/** `found` is where warden finds the file. No message quotes a line, which may hold a secret. */
export function readDotenv(path: string, found: string = path): Setting[] {
  const text = readText(found);
  const settings: Setting[] = [];
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  while (at < text.length) {
    if (take(BLANK)) continue;
    const start = at;
    const refuse = (problem: string): never => {
      throw new UserError(`${displayPath(path)}:${text.slice(0, start).split('\n').length}: ${problem}`);
    };
    const name = take(START)?.[1] ?? refuse('this line is not NAME=value; a file of bash is for `source`');
    const quote = /["'`]/.test(text[at] ?? '') ? text[at] : undefined;
    const written = take(quote ? QUOTED : BARE)?.[0] ?? refuse(`the value of ${name} has an unclosed quote`);
    if (!take(BLANK)) refuse(`the value of ${name} goes on after its closing quote; is a quote unclosed?`);
    const value = quote ? written.slice(1, -1) : written.replace(/^#.*/, '');
    const parts = quote === "'" || quote === '`' ? [value] : partsOf(value, quote !== undefined);
    // Bash has no variable for a name with a dot or a dash.
    if (/^\w+$/.test(name))
      settings.push({
        name,
        parts:
          parts ??
          refuse(`the value of ${name} holds bash, which is not run here; put it in single quotes, or use \`source\``),
      });
  }
  return settings;
}

/** Undefined for a command substitution, or an expansion that only bash has. */
function partsOf(value: string, isQuoted: boolean): Part[] | undefined {
  const parts: Part[] = [];
  for (const [whole, escaped, braced, colon, fallback, bare] of value.matchAll(
    /\\(.)|\$\{([A-Za-z_]\w*)(?:(:?)-([^${}]*))?\}|\$([A-Za-z_]\w*)|\$[({]|[^\\$]+|./gs,
  )) {
    if (whole === '$(' || whole === '${') return undefined;
    if (escaped !== undefined) parts.push(((isQuoted || escaped === '$') && ESCAPES[escaped]) || whole);
    else if (braced) parts.push({ name: braced, otherwise: fallback ?? '', alsoIfEmpty: colon === ':' });
    // Passwords hold dollar signs, so one stays unless a variable of that name is set.
    else parts.push(bare ? { name: bare, otherwise: whole } : whole);
  }
  return parts;
}

/** Bash that exports the settings. */
export function asExports(settings: readonly Setting[], change: (text: string) => string = String): string {
  const quoted = (text: string): string => `"${text.replace(/["$`\\]/g, '\\$&')}"`;
  const wordOf = (part: Part): string =>
    typeof part === 'string'
      ? quoted(change(part))
      : `"\${${part.name}${part.alsoIfEmpty ? ':' : ''}-${quoted(change(part.otherwise))}}"`;
  return settings.map(({ name, parts }) => `export ${name}=${parts.map(wordOf).join('')}\n`).join('');
}

/** The values that the settings give, on top of these variables. */
export function valuesOf(settings: readonly Setting[], variables: Variables): Variables {
  const values: Variables = {};
  const textOf = (part: Part): string => {
    if (typeof part === 'string') return part;
    const value = values[part.name] ?? variables[part.name];
    return value === undefined || (part.alsoIfEmpty && !value) ? part.otherwise : value;
  };
  for (const { name, parts } of settings) values[name] = parts.map(textOf).join('');
  return values;
}

/** The values in a project's dotenv files. One that cannot be read is for the plan that loads it to report. */
export function dotenvValues(paths: readonly string[], variables: Variables): Variables {
  const settings = paths.flatMap((path) => {
    try {
      return readDotenv(path);
    } catch {
      return [];
    }
  });
  return valuesOf(settings, variables);
}
