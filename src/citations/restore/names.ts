/** A pattern for one SQL identifier, quoted or bare. */
export const NAME = String.raw`(?:"(?:[^"]|"")+"|[\w$\u0080-\uffff]+)`;

/** Returns the name as PostgreSQL's catalogs hold it. */
export function unquote(identifier: string): string {
  return identifier.startsWith('"')
    ? identifier.slice(1, -1).replaceAll('""', '"')
    : identifier.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** Matches the start of a statement in any case. A space in the pattern stands for any white space. */
export function starting(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern.replaceAll(' ', String.raw`\s+`)})`, 'is');
}
