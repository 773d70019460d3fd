// What the rest of warden knows of the helpers. The build derives this catalog from runner/helpers/table.ts.
import type { Label } from './tiers.ts';

declare const HELPER_CATALOG: Helper[];

export interface Helper {
  name: string;
  /** The helper's file in `$WARDEN_LIB`. Plans have the helpers of `assert` already. */
  file: string;
  /** The helper's arguments as the manual shows them. */
  usage: string;
  summary: string;
  /** The role of each argument, by its place. */
  roles: Role[];
  /** The label that a plan needs if it calls the helper. */
  label?: Label;
  /** The programs that the helper runs. */
  tools: readonly string[];
  traits: readonly Trait[];
}

/** A check compares a `value`, a jq `filter` picks from JSON, and `json` is read in place of the last response. */
export type Role = 'value' | 'filter' | 'json' | 'other';

export type Trait =
  /** The helper can record a result. */
  | 'asserts'
  /** The helper decides its result from its arguments, and prints nothing. */
  | 'checks'
  /** The helper runs a command, and deals with that command's status. */
  | 'tests'
  /** The helper reads or changes the state in `runs/`. */
  | 'state'
  /** The helper's arguments are SQL. */
  | 'sql'
  /** The helper makes an HTTP request. */
  | 'http'
  /** The helper reads the last response. */
  | 'reads'
  /** The helper needs the browser. */
  | 'browses';

export const HELPERS: ReadonlyMap<string, Helper> = new Map(HELPER_CATALOG.map((helper) => [helper.name, helper]));

export function helperIs(trait: Trait, name: string): boolean {
  return HELPERS.get(name)?.traits.includes(trait) ?? false;
}

export function helpersWhere(test: (helper: Helper) => unknown): string[] {
  return [...HELPERS.values()].filter(test).map(({ name }) => name);
}
