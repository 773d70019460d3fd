const NOT_ASCII = /[\u0080-\uffff]/;

/**
 * Bytes held one to a character. A plan's output and state need not be valid UTF-8, and this
 * form keeps them exact while string methods still work.
 */
export type Bytes = string;

export function toBytes(text: string): Bytes {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function fromBytes(bytes: Bytes): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function shorten(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
}

export function oneLine(text: string): string {
  return text.replace(/[\r\n]+/g, ' ');
}

export function indent(text: string, prefix: string): string {
  return prefix + text.replaceAll('\n', `\n${prefix}`);
}

/** Drops colour codes and control characters, so that text cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, '');
}

/** Turns any text into one short line that is safe to print. */
export function cell(text: string, limit: number = 300): string {
  return printable(oneLine(shorten(text, limit)));
}

/** Lists the first items and counts the rest, as in `a, b, c and 4 more`. */
export function listSome(items: readonly string[], shown: number, total: number = items.length): string {
  const rest = total - Math.min(shown, items.length);
  return items.slice(0, shown).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Pads each cell but the last to its column's width. One very long cell does not widen the rest. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 0, Math.min(cell.length, 60));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function duration(ms: number): string {
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

const CHARACTER_CLASSES: Record<string, string> = {
  alpha: 'A-Za-z',
  digit: '0-9',
  alnum: 'A-Za-z0-9',
  upper: 'A-Z',
  lower: 'a-z',
  xdigit: '0-9A-Fa-f',
  space: '\\s',
  blank: ' \\t',
  punct: '!-\\/:-@\\[-`{-~',
  print: ' -~',
  graph: '!-~',
  cntrl: '\\0-\\x1f',
};

/** A regular expression as people write it for bash or `grep -E`, with classes such as `[[:digit:]]`. */
export function extendedPattern(text: string): RegExp {
  const source = text.replace(/\[:(\w+):\]|\\./g, (whole, name: string = '') =>
    /^\\[<>]/.test(whole) ? '\\b' : (CHARACTER_CLASSES[name] ?? whole),
  );
  try {
    return new RegExp(source, 'u');
  } catch {
    // The `u` flag forbids some patterns that grep allows, such as a lone `{`.
    return new RegExp(source);
  }
}

export function escapeMarkdown(text: string): string {
  // An underscore inside a word is never emphasis, and names are easier to read with it bare.
  return oneLine(printable(text))
    .replace(/[\\`*[\]|~]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g, '\\$&')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
}

export function unescapeMarkdown(text: string): string {
  return text.replace(/\\(.)/g, '$1').replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

/** Escapes text for XML or HTML, as content or as a quoted attribute. */
export function escapeMarkup(text: string): string {
  return printable(text)
    .replace(/[\ufffe\uffff]|\p{Surrogate}/gu, '\ufffd')
    .replace(/[&<>"'\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Orders text by code unit, the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Parses a finite number in decimal or exponent form. Any other text gives undefined. */
export function asNumber(value: string): number | undefined {
  const number = /^\s*[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?\s*$/i.test(value) ? Number(value) : Number.NaN;
  return Number.isFinite(number) ? number : undefined;
}

/** Quotes text for bash with no literal line break, so that the script's line numbers do not move. */
export function quoteOnOneLine(text: string): string {
  return shellQuote(text).replaceAll('\n', "'$'\\n''");
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
