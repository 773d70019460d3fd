// Reads a file as dotenv libraries do. It is never run as bash.

import { readFileSync } from 'node:fs';
import { messageOf } from '../../base/errors.ts';
import { displayPath, readText } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';

/** A part of a value is plain text or a variable. `otherwise` stands in for a variable that is not set. */
export type Part = string | { name: string; otherwise: Part[]; alsoIfEmpty?: boolean; isInUrl?: boolean };

export interface Setting {
  name: string;
  parts: Part[];
  /** Whether the line has a problem, or bash allows no such name. The setting is kept so its value can be masked. */
  isUnusable?: boolean;
}

export interface Dotenv {
  settings: Setting[];
  /** Each problem names the file. None quotes a line, which may hold a secret. */
  problems: string[];
}

const START = /[ \t]*(?:export[ \t]+)?(\w[\w.-]*)(?:[ \t]*=|:(?=\s))[ \t]*/y;
const BLANK = /[ \t]*(?:#.*)?(?:\n|$)/y;
const REST_OF_LINE = /[^\n]*\n?/y;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`/sy;
const BARE = /(?:[^ \t\n]|[ \t]+(?=[^ \t\n#]))*/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', '"': '"', '\\': '\\', $: '$' };
/** Matches the next part of a value. A default may hold variables, whose own defaults may not. */
const PART =
  /\\(.)|\$\{([A-Za-z_]\w*)(@url)?(?:(:?)-((?:[^${}\\]|\\.|\$\{[^${}]*\})*))?\}|\$([A-Za-z_]\w*)|\$(\(.*?\)|\{.*?\})|[^\\$]+|./gs;
/** Every bash sets these variables and no dotenv library does, so a bare `$NAME` of one stays text. */
const BASHS_OWN = /^(_|BASH\w*|S?RANDOM|SECONDS|LINENO|IFS|PS4|OPT(IND|ERR)|PPID|HISTCMD|FUNCNAME|GROUPS|EPOCH\w+)$/;

/** `path` names the file in messages, and `found` is where warden reads it. A bad line costs only that line. */
export function readDotenv(path: string, found: string = path): Dotenv {
  try {
    return parse(readText(found), displayPath(path));
  } catch (error) {
    const { settings } = parse(readFileSync(found, 'utf8').replace(/\r/g, ''), '');
    return {
      settings: settings.map((one) => ({ ...one, isUnusable: one.isUnusable || one.parts.join().includes('\uFFFD') })),
      problems: [messageOf(error).replace(displayPath(found), displayPath(path))],
    };
  }
}

function parse(text: string, file: string): Dotenv {
  const settings: Setting[] = [];
  const problems: string[] = [];
  let at = 0;
  let line = 1;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  /** Returns what is wrong, if anything is. */
  const takeValue = (name: string): string | undefined => {
    const quote = /["'`]/.test(text[at] ?? '') ? text[at] : undefined;
    const written = take(quote ? QUOTED : BARE)?.[0];
    if (written === undefined) return `the value of ${name} has an unclosed quote`;
    if (!take(BLANK)) return `the value of ${name} goes on after its closing quote; is a quote unclosed?`;
    const value = quote ? written.slice(1, -1) : written.replace(/^#.*/, '');
    const parts = quote === "'" || quote === '`' ? [value] : partsOf(value, quote !== undefined);
    if (!parts)
      return `the value of ${name} holds bash, which is not run here; if it is text, put it in single quotes, or else use \`source\``;
    // Node's dotenv ends a bare value at any #, so the app's secret may be only its start.
    if (!quote && value.includes('#')) settings.push({ name, parts: [value.replace(/#.*/, '')], isUnusable: true });
    settings.push({ name, parts, isUnusable: !/^[A-Za-z_]\w*$/.test(name) });
    return undefined;
  };
  for (let start = 0; at < text.length; start = at) {
    if (!take(BLANK)) {
      const name = take(START)?.[1];
      const valueAt = at;
      const problem = name ? takeValue(name) : 'this line is not NAME=value; a file of bash is for `source`';
      if (problem) {
        problems.push(`${file}:${line}: ${problem}`);
        at = valueAt;
        const rest = take(REST_OF_LINE)?.[0].trim() ?? '';
        if (name)
          settings.push({
            name,
            parts: [/^(["'`]?)(.*?)\1?(?:[ \t]+#.*)?$/.exec(rest)?.[2] ?? rest],
            isUnusable: true,
          });
      }
    }
    line += text.slice(start, at).split('\n').length - 1;
  }
  return { settings, problems };
}

/** Splits a value into parts. Returns undefined for a command substitution, or an expansion that only bash has. */
function partsOf(value: string, isQuoted: boolean): Part[] | undefined {
  const parts: Part[] = [];
  for (const [whole, escaped, braced, forUrl, colon, fallback = '', bare, bash] of value.matchAll(PART)) {
    const otherwise = partsOf(fallback, isQuoted);
    if (bash || !otherwise) return undefined;
    if (escaped !== undefined) parts.push(((isQuoted || escaped === '$') && ESCAPES[escaped]) || whole);
    else if (braced) parts.push({ name: braced, otherwise, alsoIfEmpty: colon === ':', isInUrl: Boolean(forUrl) });
    // Passwords hold dollar signs, so one stays unless a variable of that name is set.
    else parts.push(bare && !BASHS_OWN.test(bare) ? { name: bare, otherwise: [whole] } : whole);
  }
  return parts;
}

function buildsUrl(parts: readonly Part[]): boolean {
  return parts.some((part) => typeof part !== 'string' && (part.isInUrl || buildsUrl(part.otherwise)));
}

/** Bash that exports the settings, except for read-only variables such as `UID`. */
export function asExports(
  settings: readonly Setting[],
  variables: Variables,
  change: (text: string) => string,
): string {
  const values = valuesOf(settings, variables);
  const quoted = (text: string): string => `"${text.replace(/["$`\\]/g, '\\$&')}"`;
  const wordOf = (part: Part): string =>
    typeof part === 'string'
      ? quoted(change(part))
      : `"\${${part.name}${part.alsoIfEmpty ? ':' : ''}-${part.otherwise.map(wordOf).join('')}}"`;
  // Bash cannot percent-encode, so such a value is worked out here.
  const forBash = ({ name, parts }: Setting): Setting =>
    buildsUrl(parts) ? { name, parts: [values[name] ?? ''] } : { name, parts };
  return settings
    .filter(({ isUnusable }) => !isUnusable)
    .map(forBash)
    .map(({ name, parts }) => `[[ \${${name}@a} == *r* ]] || export ${name}=${parts.map(wordOf).join('')}\n`)
    .join('');
}

/** The values that the settings give, on top of these variables. An unusable setting leaves its name undefined. */
export function valuesOf(settings: readonly Setting[], variables: Variables): Variables {
  const values: Variables = {};
  const textOf = (part: Part): string => {
    if (typeof part === 'string') return part;
    const value = values[part.name] ?? variables[part.name];
    const text = value === undefined || (part.alsoIfEmpty && !value) ? part.otherwise.map(textOf).join('') : value;
    // Laravel writes `null` for a setting that has no value.
    return part.isInUrl ? encodeURIComponent(text.replace(/^\(?null\)?$/i, '')) : text;
  };
  for (const { name, parts, isUnusable } of settings) {
    const text = parts.map(textOf).join('');
    // Some clients would send an empty password, and be refused.
    const value = buildsUrl(parts) ? text.replace(/^([\w+]+:\/\/[^:@/]*):@/, '$1@').replace('://@', '://') : text;
    values[name] = isUnusable ? undefined : value;
  }
  return values;
}

/** Expands a value as if it stood in double quotes in a dotenv file. */
export function expanded(value: string, variables: Variables): string {
  return valuesOf([{ name: 'value', parts: partsOf(value, true) ?? [value] }], variables).value ?? '';
}
