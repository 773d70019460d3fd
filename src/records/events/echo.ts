import { stripVTControlCharacters } from 'node:util';

/** Whether a line of output only repeats a result, as an adopted plan's `pass` prints it. `words` are its name and detail. */
export function isEcho(line: string, words: string): boolean {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const known = new Set(wordsOf(words));
  const printed = wordsOf(stripVTControlCharacters(line)).filter(
    (word) => !/^(ok|not|(pass|fail|skip)(ed|ped)?)$/.test(word),
  );
  return printed.length > 0 && printed.every((word) => known.has(word));
}
