import { STATUSES, type Status } from '../events/types.ts';

export const RESULT_PREFIX = 'WARDEN_RESULT ';

/** A `WARDEN_RESULT` line without its prefix. The id is its second word. */
export function parsePrinted(words: string): { status: Status; name: string; detail: string } | undefined {
  const [, word = '', name = '', detail = ''] = /^\s*(\S*)\s*(\S*)\s*(.*)$/s.exec(words.trimEnd()) ?? [];
  const status = STATUSES.find((known) => known === word.toLowerCase());
  return status && name ? { status, name, detail } : undefined;
}
