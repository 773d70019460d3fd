const MARKS: [RegExp, string][] = [
  [/^[✓✔✅☑]\uFE0F?$/u, 'yes'],
  [/^[✗✘❌✖]\uFE0F?$/u, 'no'],
];
/** A column's name is cut to this length, since it is repeated for each row. */
const LONGEST_NAME = 100;

/**
 * Writes each row as a sentence, such as `Green: Price is $3, Origin is Japan`. The header names the cells, and is a
 * claim only if it stands alone.
 */
export function sentencesOfRows([header = [], ...rows]: readonly string[][]): string[] {
  const isName = (name: string, at: number): boolean => rows.length > 0 && at > 0 && !/^(value|details?|)$/i.test(name);
  const starts = header.map((name, at) => (isName(name, at) ? `${name.slice(0, LONGEST_NAME)} is ` : ''));
  return (rows.length > 0 ? rows : [header]).flatMap((cells) => {
    const [subject, ...facts] = cells.flatMap((cell, at) => {
      const value = MARKS.reduce((text, [mark, word]) => text.replace(mark, word), cell);
      return /[^\s–—-]/.test(value) ? `${starts[at] ?? ''}${value}` : [];
    });
    return facts.length > 0 ? `${subject}: ${facts.join(', ')}` : (subject ?? []);
  });
}
