// Sends a request's body. A server may refuse a large one and close the connection, and its answer must not be lost.

import type { ClientRequest } from 'node:http';
import type { Hop } from './hop.ts';

/** Like curl, warden asks before it sends a larger body than this, and waits `GO_AHEAD_MS` for the go-ahead. */
const LARGEST_UNASKED = 1024 * 1024;
const GO_AHEAD_MS = 1000;

export function wantsGoAhead({ body, options }: Hop): boolean {
  return (body?.length ?? 0) > LARGEST_UNASKED && !options.headers.some((line) => /^expect:/i.test(line));
}

/** Resolves once the body is sent or refused, or the connection has closed. It never rejects. */
export function upload(request: ClientRequest, body: Buffer | undefined, asksFirst: boolean): Promise<void> {
  return new Promise((resolve) => {
    const send = (): void => {
      if (!request.writableEnded && !request.destroyed) request.end(body);
    };
    const patience = asksFirst ? setTimeout(send, GO_AHEAD_MS).unref() : undefined;
    request.on('finish', resolve).on('close', resolve).on('continue', send);
    request.on('response', ({ statusCode = 0 }) => {
      clearTimeout(patience);
      // A server that answers with a success before it has the body may still read that body.
      if (statusCode < 300) send();
      else resolve();
    });
    if (!asksFirst) send();
  });
}
