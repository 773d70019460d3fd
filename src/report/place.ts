import type { Result } from '../events/types.ts';

/** The detail of a failure that the runner found starts with its place, which reporters give in their own way. */
export function bareDetail({ name, detail, lines }: Result): string {
  const at = name.startsWith('_') ? detail.indexOf(`:${lines?.[0]}: `) : -1;
  return at < 0 ? detail : detail.slice(detail.indexOf(' ', at + 1) + 1);
}

/** `file:line`, with the calls that led there. */
export function locationOf(file: string | undefined, { lines = [] }: Result): string {
  const [line, ...callers] = lines;
  if (!file || !line) return '';
  return `${file}:${line}${
    callers.length > 0
      ? ` (called from ${callers
          .slice(0, 3)
          .map((caller) => `${file}:${caller}`)
          .join(', ')})`
      : ''
  }`;
}
