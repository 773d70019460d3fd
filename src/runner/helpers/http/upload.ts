// Sends a request's body. A server may refuse a large one and close the connection, and its answer must not be lost.

import type { ClientRequest } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Hop } from './hop.ts';

/** Like curl, warden asks before it sends more than this, and waits this long for the go-ahead. */
const LARGEST_UNASKED = 1024 * 1024;
const GO_AHEAD_MS = 1000;
const PIECE = 64 * 1024;

export function wantsGoAhead({ body, options }: Hop): boolean {
  return (body?.length ?? 0) > LARGEST_UNASKED && !options.headers.some((line) => /^expect:/i.test(line));
}

/** Resolves once the body is sent or refused, or the connection has closed. It never rejects. */
export async function upload(request: ClientRequest, body: Buffer | undefined, asksFirst: boolean): Promise<void> {
  if (!body || body.length <= PIECE) return void request.end(body);
  let isOver = false;
  let wake = (): void => {};
  const end = (): void => {
    isOver = true;
    wake();
  };
  const step = (start: (done: () => void) => void): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
      start(resolve);
    });
  request.on('close', end).on('response', ({ statusCode = 0 }) => statusCode >= 300 && end());
  if (asksFirst)
    await step((done) => {
      request.on('continue', done).on('response', done);
      setTimeout(done, GO_AHEAD_MS).unref();
    });
  for (let at = 0; at < body.length && !isOver; at += PIECE) {
    await step((done) => request.write(body.subarray(at, at + PIECE), done));
    // A failed write drops an answer that has not been read, so each write is followed by a turn for reading.
    await nextTurn();
  }
  if (!isOver) request.end();
}
