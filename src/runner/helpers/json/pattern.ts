// Reads the patterns of `warden_json_like`, `warden_json_has` and `warden_json_each`.
import { UsageError } from '../../../base/errors.ts';
import { extendedPattern, plural, shorten } from '../../../base/text.ts';
import { areEqual, digitsOf, isObject, isWhole, type Json, parseExactly, written } from './exact.ts';
import { type Path, pathText } from './path.ts';

/** `undefined` is a key that is not there. */
type Found = Json | undefined;
/** A pattern returns a line for each path that differs from it. */
export type Pattern = (found: Found, path: Path) => string[];

const DATE =
  /^(\d{4}-\d\d-\d\d)(T([01]\d|2[0-3]):[0-5]\d(:([0-5]\d|60)([.,]\d+)?)?(Z|[-+]([01]\d|2[0-3])(:?[0-5]\d)?)?)?$/;

const PLACEHOLDERS: Record<string, (found: Found) => boolean> = {
  '<any>': (found) => found !== undefined,
  '<absent>': (found) => found === undefined,
  '<string>': (found) => typeof found === 'string',
  '<number>': (found) => digitsOf(found) !== undefined,
  '<integer>': isWhole,
  '<boolean>': (found) => typeof found === 'boolean',
  '<uuid>': (found) => typeof found === 'string' && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(found),
  '<date>'(found) {
    const day = typeof found === 'string' ? DATE.exec(found)?.[1] : undefined;
    // A day that does not exist is no date, or rolls over into another.
    return day !== undefined && new Date(day).toJSON()?.startsWith(day) === true;
  },
};

/** Compiles the whole pattern first, so that a mistake counts even in a part that no value would reach. */
export function readPattern(text: string): Pattern {
  const pattern = parseExactly(text.replace(/^\ufeff/, ''));
  if (pattern === undefined) throw new UsageError(`a pattern is JSON, and this is not: ${shorten(text, 200)}`);
  return compile(pattern);
}

function compile(pattern: Json): Pattern {
  const differs = (found: Found, path: Path, wanted: string = shown(pattern)): string[] => [
    `${pathText(path)}: expected ${wanted}, got ${shown(found)}`,
  ];
  if (Array.isArray(pattern)) {
    const items = pattern.map(compile);
    return (found, path) => {
      if (!Array.isArray(found)) return differs(found, path);
      const length =
        found.length === items.length ? [] : differs(found, path, `a list of exactly ${plural(items.length, 'item')}`);
      return [...length, ...items.slice(0, found.length).flatMap((item, at) => item(found[at], [...path, at]))];
    };
  }
  if (isObject(pattern)) {
    const keys = Object.entries(pattern).map(([key, value]) => [key, compile(value)] as const);
    return (found, path) =>
      isObject(found)
        ? keys.flatMap(([key, one]) => one(Object.hasOwn(found, key) ? found[key] : undefined, [...path, key]))
        : differs(found, path);
  }
  const fits = typeof pattern === 'string' ? testOf(pattern) : (found: Found): boolean => areEqual(found, pattern);
  return (found, path) => (fits(found) ? [] : differs(found, path));
}

function testOf(text: string): (found: Found) => boolean {
  if (/^<<.*>$/s.test(text)) return (found) => found === text.slice(1);
  if (Object.hasOwn(PLACEHOLDERS, text)) return PLACEHOLDERS[text] as (found: Found) => boolean;
  if (/^<[\w-]+>$/.test(text))
    throw new UsageError(
      `${text} is no placeholder; use ${Object.keys(PLACEHOLDERS).join(', ')} or <~regex>, or write <${text} for that text itself`,
    );
  const source = /^<~(.*)>$/s.exec(text)?.[1];
  if (source === undefined) return (found) => found === text;
  const regex = regexOf(source);
  return (found) => typeof found === 'string' && regex.test(found);
}

export function regexOf(source: string): RegExp {
  try {
    if (source) return extendedPattern(source);
  } catch {
    throw new UsageError(`/${source}/ is not a valid regular expression`);
  }
  throw new UsageError('the regular expression is empty, and anything would match it');
}

/** The value is not shortened here, since a secret that is cut before masking would not be found. */
function shown(value: Found): string {
  return value === undefined ? 'nothing' : written(value);
}
