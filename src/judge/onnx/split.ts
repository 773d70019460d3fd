// Cuts a pair into pieces that a classifier can read whole. No text is left out.
import type { Pair } from '../types.ts';

/** Part of a local judge's identity. Raise it with any change here that can move a verdict. */
export const SPLITTING_VERSION = 1;

// Not Intl.Segmenter, whose rules change with Node's version.
const SENTENCE_END =
  /(?<=[.!?…]["'”’)\]]{0,2}\s)(?=\s{0,9}[^\s\p{Ll}])|(?<=[。！？])|(?<=\n\r?\n)|(?<=\n)(?= {0,9}(?:[-*+|#]|\d{1,3}[.)]))/u;
/** An initial, a title or the like. Where it did end a sentence, two are judged as one. */
const ABBREVIATION = /(?:^|[\s.(])(?:\p{L}|\p{Lu}\p{Ll}|Mrs|Prof|Rev|Gen|Col|Sen|Gov|Inc|Ltd|Bros|vs|etc)\.\s*$/u;
/** A heading, or the lead-in of a list, is no claim without what follows it. */
const LEAD_IN = /^\s*#|:\s*$/;
/** The recall premise numbers its sources for a chat model. A classifier does better without. */
const SOURCE_NUMBER = /(?<=^|\n\n)\[\d+\] /g;
/** Shorter text, such as a list's number, claims nothing by itself. */
const FEWEST_LETTERS = 6;

export type Count = (text: string) => number;

export interface Split {
  /** Each needs the support of some window. */
  parts: string[];
  windows: string[];
}

interface Piece {
  text: string;
  tokens: number;
}

/** `room` is the number of tokens that a window and a part may have together. */
export function splitPair({ premise: numbered, hypothesis }: Pair, room: number, count: Count): Split {
  const premise = numbered.replace(SOURCE_NUMBER, '');
  const parts = sentencesOf(hypothesis).flatMap((sentence) => piecesOf(sentence, Math.floor(room / 2), count));
  const size = room - parts.reduce((most, { tokens }) => Math.max(most, tokens), 0);
  return {
    parts: parts.map(({ text }) => text.trim()),
    windows: count(premise) <= size ? [premise] : windowsOf(premise, size, count),
  };
}

function sentencesOf(text: string): string[] {
  const sentences: string[] = [];
  let open = '';
  for (const piece of text.split(SENTENCE_END)) {
    open += piece;
    if (ABBREVIATION.test(piece.slice(-20)) || LEAD_IN.test(piece)) continue;
    if ((open.match(/\p{L}/gu)?.length ?? 0) < FEWEST_LETTERS) continue;
    sentences.push(open);
    open = '';
  }
  sentences.push(ABBREVIATION.test(open.slice(-20)) ? open : `${sentences.pop() ?? ''}${open}`);
  return sentences;
}

/** Halves a text, at a space if it has one near the middle, until each piece has at most `size` tokens. */
function piecesOf(text: string, size: number, count: Count): Piece[] {
  const tokens = count(text);
  if (tokens <= size) return [{ text, tokens }];
  const characters = [...text];
  const middle = Math.floor(characters.length / 2);
  if (middle === 0) return [{ text, tokens }];
  const space = characters.lastIndexOf(' ', middle);
  const at = space > middle / 2 ? space : middle;
  return [characters.slice(0, at), characters.slice(at)].flatMap((half) => piecesOf(half.join(''), size, count));
}

/** Each window starts with the last third of the one before, so that neighbouring sentences are read together. */
function windowsOf(premise: string, size: number, count: Count): string[] {
  const third = Math.floor(size / 3);
  const windows: string[] = [];
  let open: Piece[] = [];
  const tokensOf = (pieces: Piece[]): number => pieces.reduce((sum, { tokens }) => sum + tokens, 0);
  const close = (): void => void windows.push(open.map(({ text }) => text).join(''));
  for (const piece of sentencesOf(premise).flatMap((sentence) => piecesOf(sentence, third, count))) {
    if (tokensOf(open) + piece.tokens > size) {
      close();
      open = open.filter((_, at) => tokensOf(open.slice(at)) <= third);
    }
    open.push(piece);
  }
  close();
  // Joined texts can have more tokens than they had apart.
  return windows.flatMap((window) => piecesOf(window, size, count)).map(({ text }) => text);
}
