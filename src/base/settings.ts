import { UserError } from './errors.ts';

export type Variables = Record<string, string | undefined>;

export interface Range {
  min: number;
  max?: number;
  whole?: boolean;
}

/** A number from a flag or a variable; `source` names it in the error. */
export function parseNumber(
  text: string,
  source: string,
  { min, max = Number.MAX_SAFE_INTEGER, whole }: Range,
): number {
  const value = (whole ? /^\d+$/ : /^(\d+(\.\d*)?|\.\d+)$/).test(text.trim()) ? Number(text) : Number.NaN;
  if (value >= min && value <= max) return value;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new UserError(`${source} must be a ${whole ? 'whole ' : ''}number ${range}, not '${text}'`);
}

export function numberSetting(env: Variables, name: string, fallback: number, range: Range): number {
  const text = env[name];
  return text ? parseNumber(text, name, range) : fallback;
}

/** True or false for the usual spellings of on and off (unset is off), undefined for anything else. */
export function parseSwitch(text: string | undefined): boolean | undefined {
  if (/^(1|true|yes|on)$/i.test(text ?? '')) return true;
  return /^(0|false|no|off|)$/i.test(text ?? '') ? false : undefined;
}

export function isInCi({ CI = '' }: Variables): boolean {
  return !/^(|0|false)$/i.test(CI);
}

export function switchSetting(env: Variables, name: string): boolean {
  const value = parseSwitch(env[name]);
  if (value === undefined) throw new UserError(`${name} must be 1 or 0, not '${env[name]}'`);
  return value;
}
