// What the rest of warden knows of the helpers. The build derives this catalog from runner/helpers/table.ts.
import type { Label } from './tiers.ts';

declare const HELPER_CATALOG: Helper[];

export interface Helper {
  name: string;
  /** Its file in `$WARDEN_LIB`. Plans have the helpers of `assert` already. */
  file: string;
  /** Its arguments as the manual shows them. */
  usage: string;
  summary: string;
  /** What each of its arguments is, by its place. */
  roles: Role[];
  /** The label that a plan which calls it needs. */
  label?: Label;
  /** The programs that it runs. */
  tools: readonly string[];
  traits: readonly Trait[];
}

/** A check compares a `value`, a jq `filter` picks from JSON, and `json` is read in place of the last response. */
export type Role = 'value' | 'filter' | 'json' | 'other';

export type Trait =
  /** It can record a result. */
  | 'asserts'
  /** It decides its result from its arguments, and prints nothing. */
  | 'checks'
  /** It runs a command, and deals with that command's status. */
  | 'tests'
  /** It reads or changes the state in `runs/`. */
  | 'state'
  /** Its arguments are SQL. */
  | 'sql'
  /** It makes an HTTP request. */
  | 'http'
  /** It reads the last response. */
  | 'reads'
  /** It needs agent-browser's `wait --state`. */
  | 'waits';

export const HELPERS: ReadonlyMap<string, Helper> = new Map(HELPER_CATALOG.map((helper) => [helper.name, helper]));

export function helperIs(trait: Trait, name: string): boolean {
  return HELPERS.get(name)?.traits.includes(trait) ?? false;
}

export function helpersWhere(test: (helper: Helper) => unknown): string[] {
  return [...HELPERS.values()].filter(test).map(({ name }) => name);
}
