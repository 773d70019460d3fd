import { shorten } from '../../base/text.ts';

const SHORT = 70;
const CONTEXT = { characters: 30, lines: 2 };
const MOST_LINES = 8;

/** Says what was expected and what came. For long values, only the part around what differs. */
export function describeDifference(expected: string, actual: string): string {
  const isLong = Math.max(expected.length, actual.length) > SHORT;
  if (!isLong || expected === actual)
    return `expected ${quoted(shorten(expected, 200))}, got ${quoted(shorten(actual, 200))}`;
  const wanted = expected.split('\n');
  const got = actual.split('\n');
  const same = sharedStart(wanted, got);
  const sameEnd = sharedStart(wanted.slice(same).reverse(), got.slice(same).reverse());
  const removed = wanted.slice(same, wanted.length - sameEnd);
  const added = got.slice(same, got.length - sameEnd);
  const column = sharedStart(removed[0] ?? '', added[0] ?? '');
  const from = Math.max(0, column - CONTEXT.characters);
  const marked = (mark: string, lines: readonly string[]): string[] => [
    ...lines
      .slice(0, MOST_LINES)
      .map((line, at) => `${mark} ${visible(at === 0 && from > 0 ? `…${line.slice(from)}` : line)}`),
    ...(lines.length > MOST_LINES ? [`${mark} … ${lines.length - MOST_LINES} more lines`] : []),
  ];
  const around = (lines: readonly string[]): string[] => lines.map((line) => `  ${visible(line)}`);
  const where = wanted.length + got.length > 2 ? `line ${same + 1}` : `character ${column + 1}`;
  return [
    `expected (-) and got (+) differ from ${where}`,
    ...around(wanted.slice(Math.max(0, same - CONTEXT.lines), same)),
    ...marked('-', removed),
    ...marked('+', added),
    ...around(wanted.slice(wanted.length - sameEnd).slice(0, CONTEXT.lines)),
  ].join('\n');
}

function sharedStart(a: ArrayLike<string>, b: ArrayLike<string>): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}

/** Spells out control characters and a trailing space, so that a difference cannot hide in them. */
function visible(line: string): string {
  return shorten(line, 140).replace(/[\x00-\x1f\x7f]|[ \xa0]$/g, (character) =>
    /[ \xa0]/.test(character) ? '␣' : JSON.stringify(character).slice(1, -1),
  );
}

function quoted(value: string): string {
  return /[\x00-\x1f']/.test(value) ? JSON.stringify(value) : `'${value}'`;
}
