// Intl.Segmenter is not used, since its rules change with Node's version. A number starts no sentence, since `approx.`
// may stand before it.
const SENTENCE_END = /(?<=[.!?…]["'”’)\]]{0,2}\s)(?=\s{0,9}[^\s\p{Ll}\p{N}\p{Sc}])|(?<=[。！？])|(?<=\n)/u;
const SHORTENED =
  'Mrs|Prof|Rev|Gen|Col|Sen|Gov|Rep|Hon|Capt|Sgt|Inc|Ltd|Corp|Bros|Dept|Univ|Assn|Ave|Blvd|Fig|Vol|vs|etc|cf|approx|incl|excl|esp|est';
/** Matches an initial, a title or the like. If one really ends a sentence, two sentences are judged as one. */
const ABBREVIATION = new RegExp(`(?:^|[\\s.(])(?:\\p{L}|\\p{Lu}\\p{Ll}|${SHORTENED})\\. *$`, 'u');
/** Shorter text claims nothing by itself. */
const FEWEST_LETTERS = 6;

/** Splits a text into sentences that join to give the same text. A line break always ends a sentence. */
export function sentencesOf(text: string): string[] {
  const sentences: string[] = [];
  let open = '';
  let letters = 0;
  for (const piece of text.split(SENTENCE_END)) {
    open += piece;
    letters += piece.match(/\p{L}/gu)?.length ?? 0;
    if (!piece.endsWith('\n') && (letters < FEWEST_LETTERS || ABBREVIATION.test(piece.slice(-20)))) continue;
    sentences.push(open);
    open = '';
    letters = 0;
  }
  if (open) sentences.push(letters < FEWEST_LETTERS ? `${sentences.pop() ?? ''}${open}` : open);
  return sentences;
}
