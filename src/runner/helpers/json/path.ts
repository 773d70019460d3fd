// Looks up plain paths, such as `.lines[0].sku`. A lookup tells an absent key from `null`, and needs no jq.
import { isObject, type Json } from './exact.ts';

export type Path = (string | number)[];

const KEY = /[A-Za-z_]\w*/.source;
const INDEX = /\[(?:(-?(?:0|[1-9]\d{0,8}))|"([^"\\\p{Cc}]*)")\]/u.source;
const STEP = new RegExp(`\\.(${KEY})|\\.?${INDEX}`, 'gu');
const PLAIN = new RegExp(`^(?=\\.)(?:${STEP.source})+$|^\\.$`, 'u');

/** Returns undefined if the filter is anything more than a plain path. */
export function plainPath(filter: string): Path | undefined {
  if (!PLAIN.test(filter.trim())) return undefined;
  return Array.from(filter.matchAll(STEP), ([, key, index, quoted]) => key ?? quoted ?? Number(index));
}

/** Returns `{ value: undefined }` for an absent key or item, and undefined for a step that jq would refuse. */
export function lookUp(root: Json, path: Path): { value: Json | undefined } | undefined {
  let value: Json | undefined = root;
  for (const step of path) {
    if (value === null || value === undefined) value = undefined;
    else if (typeof step === 'number' && Array.isArray(value)) value = value.at(step);
    else if (typeof step === 'string' && isObject(value)) value = Object.hasOwn(value, step) ? value[step] : undefined;
    else return undefined;
  }
  return { value };
}

/** Writes a path as a jq filter. */
export function pathText(path: Path): string {
  const steps = path.map((step) =>
    new RegExp(`^${KEY}$`).test(String(step)) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join('').replace(/^(?!\.)/, '.');
}
