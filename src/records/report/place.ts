import type { Result } from '../events/types.ts';

/** `file:line` of the call in the plan, and the lines inside the functions that it led to. */
export function locationOf(file: string | undefined, { lines = [] }: Result): string {
  const [line, ...inner] = lines.toReversed().map((one) => `${file}:${one}`);
  if (!file || !line) return '';
  return inner.length > 0 ? `${line} (in ${inner.slice(-3).join(', ')})` : line;
}
