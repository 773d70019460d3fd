import { codeOf, UserError } from './errors.ts';
import { notUtf8 } from './files.ts';

export interface Line {
  text: string;
  number: number;
}

/** The lines of a UTF-8 stream, a chunk's worth at a time. They end at LF and keep any CR. */
export async function* readLines(
  input: AsyncIterable<Buffer>,
  source: string,
  limitMB: number,
  ifNotUtf8: (source: string) => Error = notUtf8,
): AsyncGenerator<Line[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let pending = '';
  let number = 0;
  try {
    for await (const chunk of input) {
      const texts = decoder.decode(chunk, { stream: true }).split('\n');
      texts[0] = pending + texts[0];
      if (texts[0].length > limitMB * 1e6)
        throw new UserError(`${source}:${number + 1}: the line is over the limit of ${limitMB} MB`);
      pending = texts.pop() ?? '';
      yield texts.map((text) => ({ text, number: ++number }));
    }
    pending += decoder.decode();
  } catch (error) {
    throw codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? ifNotUtf8(source) : error;
  }
  if (pending) yield [{ text: pending, number: number + 1 }];
}
