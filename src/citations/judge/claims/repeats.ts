// A classifier is trained on statements. A small one finds no support for an instruction, even in the same words.

import { isInstruction } from './pronouns.ts';
import { sentencesOf } from './sentences.ts';

/** Whether the claim is an instruction that is also a whole sentence of the source. */
export function repeatsInstruction(claim: string, source: string): boolean {
  if (!isInstruction(claim)) return false;
  const wanted = wordsOf(claim);
  // A command may stand on the line after the words that bring it in.
  const sentences = sentencesOf(source.replace(/:\n/g, ': '));
  return sentences.some((sentence) => wordsOf(sentence) === wanted);
}

function wordsOf(sentence: string): string {
  return sentence.trim().replace(/\.$/, '').replace(/:?\s+/g, ' ');
}
