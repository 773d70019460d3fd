import { stripVTControlCharacters } from 'node:util';

import { STATUSES, type Status } from '../../records/events/status.ts';

export const RESULT_WORD = 'WARDEN_RESULT';
export const RESULT_PREFIX: string = `${RESULT_WORD} `;

/** Matches the start of a line that only mentions a result: a trace, a comment, or the console of a nested run. */
const ONLY_MENTIONS = /^\++ |^\s*(#|\/\/) .*\w $|^ *│/;

/** The result in a line of output, and what came before it where a program left its line unfinished. */
export function findPrinted(line: string): { before: string; words: string } | undefined {
  const at = line.indexOf(RESULT_PREFIX);
  if (at < 0) return undefined;
  const before = line.slice(0, at);
  const words = line.slice(at + RESULT_PREFIX.length);
  return at === 0 || (parsePrinted(words) && !ONLY_MENTIONS.test(before) && !opensQuote(before))
    ? { before, words }
    : undefined;
}

export function isPrintedFailure(line: string): boolean {
  return parsePrinted(findPrinted(stripVTControlCharacters(line))?.words ?? '')?.status === 'fail';
}

/** Whether the text ends in an opening quote, as source code does before a result that it would print. */
function opensQuote(text: string): boolean {
  const quote = /["'`](?=\s*$)/.exec(text)?.[0];
  return quote !== undefined && text.split(quote).length % 2 === 0;
}

/** Parses a `WARDEN_RESULT` line without its prefix: a status, a one-word id, and then any detail. */
export function parsePrinted(words: string): { status: Status; name: string; detail: string } | undefined {
  const [, word = '', name = '', detail = ''] = /^\s*(\S*)\s*(\S*)\s*(.*)$/s.exec(words.trimEnd()) ?? [];
  const status = STATUSES.find((known) => known === word.toLowerCase());
  return status && name ? { status, name, detail } : undefined;
}
