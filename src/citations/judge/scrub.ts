import { unescape as percentDecoded } from 'node:querystring';
import { printable } from '../../base/text.ts';
import type { Pair } from './core/types.ts';

/** A run of this many letters and digits that the pair also has is taken for an echo. */
const ECHO_LENGTH = 10;
const LONGEST_REASON = 400;

/** A server's message without what it repeats of the pair, since reasons go into the committed trail. */
export function withoutEchoes(message: string, { premise, hypothesis }: Pair): string {
  const texts = [premise, hypothesis].map(lettersOf).filter(Boolean);
  // Cut between words, since half a secret would escape masking.
  const cut = message.length > LONGEST_REASON ? `${message.slice(0, LONGEST_REASON).replace(/\S*$/, '')}…` : message;
  const words = printable(unescaped(percentDecoded(cut))).split(/\s+/);
  const letters = words.map(lettersOf);
  const all = letters.join('');
  const isEcho = new Uint8Array(all.length);
  for (const text of texts) {
    const length = Math.min(ECHO_LENGTH, text.length);
    for (let at = 0; at + length <= all.length; at++)
      if (text.includes(all.slice(at, at + length))) isEcho.fill(1, at, at + length);
  }
  let at = 0;
  const kept = words.map((word, index) => {
    const own = letters[index] ?? '';
    at += own.length;
    // A short quotation is an echo too.
    const isQuoted = /^\W*["'`“‘]/.test(word) && own.length > 2 && texts.some((text) => text.includes(own));
    return isQuoted || isEcho.subarray(at - own.length, at).includes(1) ? '[…]' : word;
  });
  return kept
    .join(' ')
    .replace(/\[…\](?:[^\p{L}\p{N}[]*\[…\])+/gu, '[…]')
    .trim();
}

function lettersOf(text: string): string {
  return unescaped(text)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '');
}

/** Echoes often come inside JSON that is itself inside a string. */
function unescaped(text: string): string {
  return text.replace(/\\{1,8}(?:u([0-9a-fA-F]{4})|[nrt])/g, (_, hex?: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : ' ',
  );
}
