import { stripVTControlCharacters } from 'node:util';

import { STATUSES, type Status } from '../../records/events/status.ts';

export const RESULT_WORD = 'WARDEN_RESULT';
export const RESULT_PREFIX: string = `${RESULT_WORD} `;

/** A trace of the command that prints a result, a comment about one, or the console of a run inside the plan. */
const ONLY_MENTIONS = /^\++ |^\s*(#|\/\/) .*\w $|^ *│/;

/** The result in a line of output, and what came before it where a program left its line unfinished. */
export function findPrinted(line: string): { before: string; words: string } | undefined {
  const at = line.indexOf(RESULT_PREFIX);
  if (at < 0) return undefined;
  const [before, words] = [line.slice(0, at), line.slice(at + RESULT_PREFIX.length)];
  return at === 0 || (parsePrinted(words) && !ONLY_MENTIONS.test(before) && !opensQuote(before))
    ? { before, words }
    : undefined;
}

export function isPrintedFailure(line: string): boolean {
  return parsePrinted(findPrinted(stripVTControlCharacters(line))?.words ?? '')?.status === 'fail';
}

/** As source code does, before the result that it prints. */
function opensQuote(text: string): boolean {
  const quote = /["'`](?=\s*$)/.exec(text)?.[0];
  return quote !== undefined && text.split(quote).length % 2 === 0;
}

/** A `WARDEN_RESULT` line without its prefix. The id is its second word. */
export function parsePrinted(words: string): { status: Status; name: string; detail: string } | undefined {
  const [, word = '', name = '', detail = ''] = /^\s*(\S*)\s*(\S*)\s*(.*)$/s.exec(words.trimEnd()) ?? [];
  const status = STATUSES.find((known) => known === word.toLowerCase());
  return status && name ? { status, name, detail } : undefined;
}
