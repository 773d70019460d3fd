// Parses, compares and writes JSON without losing any digit of its numbers.
import { randomUUID } from 'node:crypto';

/** Keeps the text of a number that JavaScript would write differently, such as `50.0` or a large id. */
export class Literal {
  constructor(readonly text: string) {}
}

export type Json = null | boolean | number | string | Literal | Json[] | { [key: string]: Json };

const NUMBER = /^(-?)(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i;
const MAY_BE_INEXACT = /\d[.eE]|\d{16}|-0/;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Returns undefined if the text is not JSON. */
export function parseExactly(text: string): Json | undefined {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!MAY_BE_INEXACT.test(text)) return value;
  const mark = randomUUID();
  const marked = text.replace(TOKEN, (token) =>
    token.startsWith('"') || String(Number(token)) === token ? token : `"${mark}${token}"`,
  );
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_, one) =>
    typeof one === 'string' && one.startsWith(mark) ? new Literal(one.slice(mark.length)) : one,
  );
}

export function isObject(value: Json | undefined): value is { [key: string]: Json } {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Literal);
}

/** Returns a number as its source wrote it, or undefined if the value is not a number. */
export function digitsOf(value: Json | undefined): string | undefined {
  return value instanceof Literal ? value.text : typeof value === 'number' ? String(value) : undefined;
}

/** Compares two numbers in decimal or exponent form. The result is negative if the first is less, and 0 if equal. */
export function compareNumbers(first: string, second: string): number {
  const a = normalized(first);
  const b = normalized(second);
  if (a.sign !== b.sign || a.sign === 0) return a.sign - b.sign;
  return a.sign * (Math.sign(a.size - b.size) || (a.digits < b.digits ? -1 : a.digits > b.digits ? 1 : 0));
}

/** Splits a number so that it equals `sign` times 0.`digits` times ten to the power of `size`. */
function normalized(text: string): { sign: number; digits: string; size: number } {
  const [, minus, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text.trim().replace(/^\+/, '')) ?? [];
  const significant = (whole + fraction).replace(/^0+/, '');
  const size = significant.length - fraction.length + Number(exponent);
  return { sign: significant ? (minus ? -1 : 1) : 0, digits: significant.replace(/0+$/, ''), size };
}

/** Numbers compare by value, and the order of keys does not count. */
export function areEqual(a: Json | undefined, b: Json | undefined): boolean {
  const first = digitsOf(a);
  const second = digitsOf(b);
  if (first && second) return compareNumbers(first, second) === 0;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => areEqual(item, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && areEqual(a[key], b[key]))
  );
}

export function isWhole(value: Json | undefined): boolean {
  const text = digitsOf(value);
  if (text === undefined) return false;
  const { digits, size } = normalized(text);
  return digits === '' || digits.length <= size;
}

export function written(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(written).join(',')}]`;
  if (!isObject(value)) return digitsOf(value) ?? JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, one]) => `${JSON.stringify(key)}:${written(one)}`)
    .join(',')}}`;
}
