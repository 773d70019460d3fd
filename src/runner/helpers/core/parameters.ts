// A helper's parameters give its usage in the manual, its check of arguments, and its handler's types.

import { UsageError } from '../../../base/errors.ts';
import type { Bytes } from '../../../base/text.ts';
import { fromBytes } from '../../../base/text.ts';
import type { Role } from '../../../project/vocabulary/helpers.ts';
import { regexOf } from '../json/pattern.ts';

export interface Parameter<Value> {
  /** Turns the words that this parameter gets into the value that the handler gets. */
  read(words: Bytes[], jqArguments: string[]): Value;
  /** Returns how the manual shows the parameter, given its key in the declaration. */
  shown(key: string): string;
  least: number;
  most: number;
  role: Role;
  /** The parameter gets the words after `--`. */
  followsDashes?: boolean;
}

export type Parameters = Record<string, Parameter<unknown>>;
export type Arguments<Declared extends Parameters> = {
  [Key in keyof Declared]: ReturnType<Declared[Key]['read']>;
};

/** This is a jq filter as the plan wrote it. `args` alternates the names and values that `--arg` has given. */
export interface FilterSource {
  source: string;
  args: string[];
}

function single<Value>(role: Role, read: (word: Bytes, jqArguments: string[]) => Value): Parameter<Value> {
  return { role, least: 1, most: 1, shown: (key) => key, read: ([word = ''], pairs) => read(word, pairs) };
}

export const TEXT: Parameter<string> = single('other', fromBytes);
/** The word is kept exactly, even if it is not valid UTF-8. */
export const BYTES: Parameter<Bytes> = single('other', (word) => word);
/** A check compares this word, so the plan fails if the command that made the word has failed. */
export const VALUE: Parameter<string> = single('value', fromBytes);
export const VALUE_BYTES: Parameter<Bytes> = single('value', (word) => word);
/** The helper reads this JSON in place of the last response. */
export const JSON_INPUT: Parameter<string> = single('json', fromBytes);
/** A helper with a filter also takes `--arg name value` after its other arguments. */
export const FILTER: Parameter<FilterSource> = single('filter', (word, args) => ({ source: fromBytes(word), args }));
/** The word is an extended regular expression, as bash reads one. */
export const REGEX: Parameter<RegExp> = single('other', (word) => regexOf(fromBytes(word)));
export const SECONDS: Parameter<number> = single('other', (word) => {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(word)) throw new UsageError(`the time to wait is a number of seconds, not '${word}'`);
  return Number(word);
});

export const WHOLE_NUMBER: Parameter<number> = single('value', (word) => {
  if (!/^\s*\d+\s*$/.test(word)) throw new UsageError(`'${fromBytes(word)}' is not a whole number`);
  return Number(word);
});

export function oneOf<Word extends string>(...words: Word[]): Parameter<Word> {
  const read = (word: Bytes): Word => {
    if (words.includes(word as Word)) return word as Word;
    throw new UsageError(`'${fromBytes(word)}' is none of ${words.join(', ')}`);
  };
  return shownAs(words.join('|'), single('other', read));
}

/** Passes the value through a function, which may throw a `UsageError`. */
export function checked<Given, Value>(inner: Parameter<Given>, read: (given: Given) => Value): Parameter<Value> {
  return { ...inner, read: (words, pairs) => read(inner.read(words, pairs)) };
}

export function optional<Value>(inner: Parameter<Value>): Parameter<Value | undefined> {
  return {
    ...inner,
    least: 0,
    shown: (key) => `[${inner.shown(key)}]`,
    read: (words, pairs) => (words.length > 0 ? inner.read(words, pairs) : undefined),
  };
}

/** An empty word also means the default. The manual shows the default in place of the name. */
export function withDefault<Value>(inner: Parameter<Value>, usual: string): Parameter<Value> {
  return { ...inner, least: 0, shown: () => `[${usual}]`, read: ([word], pairs) => inner.read([word || usual], pairs) };
}

/** Takes all the remaining words, of which there must be at least `least`. */
export function rest<Value>(inner: Parameter<Value>, least: 0 | 1): Parameter<Value[]> {
  return {
    ...inner,
    least,
    most: Number.POSITIVE_INFINITY,
    shown: (key) => (least > 0 ? `${inner.shown(key)}…` : `[${inner.shown(key)}…]`),
    read: (words, pairs) => words.map((word) => inner.read([word], pairs)),
  };
}

export function afterDashes(shown: string): Parameter<Bytes[]> {
  return { ...shownAs(`[-- ${shown}…]`, rest(BYTES, 0)), followsDashes: true };
}

export function shownAs<Value>(text: string, inner: Parameter<Value>): Parameter<Value> {
  return { ...inner, shown: () => text };
}

export function usageOf(parameters: Parameters): string {
  return Object.entries(parameters)
    .map(([key, parameter]) => parameter.shown(key))
    .join(' ');
}

/** Returns how many words the helper takes, without those after `--` or `--arg`. */
export function rangeOf(parameters: Parameters): { least: number; most: number } {
  const placed = Object.values(parameters).filter(({ followsDashes }) => !followsDashes);
  return {
    least: placed.reduce((sum, { least }) => sum + least, 0),
    most: placed.reduce((sum, { most }) => sum + most, 0),
  };
}

export function wrongCountMessage(name: string, parameters: Parameters, count: number | string): string {
  const usage = usageOf(parameters);
  return `${name} takes ${usage ? `\`${usage}\`` : 'no arguments'}, and was given ${count}. Is an argument missing, or not quoted?`;
}

/** Makes the function that checks a call's words, and gives each parameter its value. */
export function argumentReader<Declared extends Parameters>(
  name: string,
  parameters: Declared,
): (words: readonly Bytes[]) => Arguments<Declared> {
  const { least, most } = rangeOf(parameters);
  const all = Object.entries(parameters);
  const hasDashes = all.some(([, { followsDashes }]) => followsDashes);
  const hasFilter = all.some(([, { role }]) => role === 'filter');
  return (words) => {
    const end = hasDashes || hasFilter ? words.indexOf(hasDashes ? '--' : '--arg', least) : -1;
    const placed = end < 0 ? [...words] : words.slice(0, end);
    const tail = words.slice(placed.length);
    if (placed.length < least || placed.length > most)
      throw new UsageError(wrongCountMessage(name, parameters, placed.length));
    const pairs = hasFilter ? jqArgumentsIn(tail) : [];
    const values = all.map(([key, parameter]) => {
      const own = parameter.followsDashes ? tail.slice(1) : placed.splice(0, parameter.most);
      return [key, parameter.read(own, pairs)];
    });
    return Object.fromEntries(values);
  };
}

function jqArgumentsIn(words: readonly Bytes[]): string[] {
  if (words.length % 3 !== 0 || words.some((word, at) => at % 3 === 0 && word !== '--arg'))
    throw new UsageError('--arg takes a name and a value, and comes last');
  return words.filter((_, at) => at % 3 !== 0).map(fromBytes);
}
