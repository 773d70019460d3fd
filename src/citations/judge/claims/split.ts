// Cuts a pair into pieces that a classifier can read whole. No text is left out.
import type { Claim } from './plain.ts';
import { sentencesOf } from './sentences.ts';

/**
 * This version is part of a local judge's identity. Raise it with any change in this folder that can move a verdict.
 */
export const SPLITTING_VERSION = 3;

export type Count = (text: string) => number;

export interface Split {
  /** For each claim, its readings, and for each of those its parts. A part needs the support of some window. */
  claims: string[][][];
  windows: string[];
}

interface Piece {
  text: string;
  tokens: number;
}

/** `room` is the number of tokens that a window and a part may have together. */
export function splitPair(premise: string, claims: readonly Claim[], room: number, count: Count): Split {
  const pieces = claims.map((readings) => readings.map((reading) => piecesOf(reading, Math.floor(room / 2), count)));
  const size = room - pieces.flat(2).reduce((most, { tokens }) => Math.max(most, tokens), 0);
  return {
    claims: pieces.map((readings) => readings.map((parts) => parts.map(({ text }) => text.trim()))),
    windows: count(premise) <= size ? [premise] : windowsOf(premise, size, count),
  };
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
