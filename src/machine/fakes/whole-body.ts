import { LIMITS } from './journal.ts';

/** Returns nothing if the body is over the limit. It is still read to its end, so that the client gets its refusal. */
export async function wholeBody(stream: AsyncIterable<Buffer>): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size <= LIMITS.itemMb * 1e6) chunks.push(chunk);
  }
  return size <= LIMITS.itemMb * 1e6 ? Buffer.concat(chunks) : undefined;
}
