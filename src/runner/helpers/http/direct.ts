// Sends a request from the runner with `node:http`. This is the usual route, and curl.ts has the other.

import { type ClientRequest, request as httpRequest, type IncomingMessage } from 'node:http';
import { codeOf, HelperError, messageOf } from '../../../base/errors.ts';
import { targetOf } from './addresses.ts';
import type { Connections } from './connections.ts';
import type { Hop } from './hop.ts';
import { type Header, headerIn } from './options.ts';
import { readAnswer } from './reading.ts';
import type { Response } from './response.ts';
import { upload, wantsGoAhead } from './upload.ts';

const LARGEST_HEAD = 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Node would send any other method without a length as an empty body in chunks. */
const BODILESS_METHODS = /^(GET|HEAD|DELETE|OPTIONS|TRACE)$/;
const EXPECTATION_FAILED = '417';

/** The server has closed a kept connection just as it was used again. */
class Stale extends HelperError {}

export async function sendDirectly(
  hop: Hop,
  connections: Connections,
  asksFirst: boolean = wantsGoAhead(hop),
): Promise<Response> {
  try {
    const response = await exchange(open(hop, connections, asksFirst), hop, asksFirst);
    return asksFirst && response.status === EXPECTATION_FAILED ? await sendDirectly(hop, connections, false) : response;
  } catch (error) {
    if (error instanceof Stale && /^(GET|HEAD)$/.test(hop.method)) return sendDirectly(hop, connections, asksFirst);
    throw error instanceof HelperError ? error : new HelperError(messageOf(error));
  }
}

function open(hop: Hop, connections: Connections, asksFirst: boolean): ClientRequest {
  const { url, method, body, options } = hop;
  const headers: Header[] = [...hop.headers];
  if (headerIn(headers, 'host') === undefined) headers.unshift(['Host', url.host]);
  if (body || !BODILESS_METHODS.test(method)) headers.push(['Content-Length', String(body?.length ?? 0)]);
  if (asksFirst) headers.push(['Expect', '100-continue']);
  const request = httpRequest({
    agent: connections.agentFor(url, options.isInsecure ?? false),
    method,
    path: targetOf(hop),
    // Node takes a flat list too, which keeps the order and the repeated names.
    headers: headers.flat() as never,
    maxHeaderSize: LARGEST_HEAD,
    // Like curl, the lenient parser takes bare line feeds, and a length beside chunks.
    insecureHTTPParser: true,
  });
  request.maxHeadersCount = 0;
  return request;
}

function exchange(request: ClientRequest, hop: Hop, asksFirst: boolean): Promise<Response> {
  const { signal, deadline, body } = hop;
  let answer: IncomingMessage | undefined;
  let timer: NodeJS.Timeout | undefined;
  let abandon: () => void;
  return new Promise<Response>((resolve, reject) => {
    abandon = () => reject(new HelperError('it was cut short'));
    signal.addEventListener('abort', abandon);
    if (Number.isFinite(deadline)) {
      const timeOut = (): void => reject(new HelperError('it timed out'));
      timer = setTimeout(timeOut, Math.min(deadline - Date.now(), LONGEST_TIMER_MS));
    }
    request.on('error', (error) => {
      const isStale = request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(codeOf(error) ?? '');
      if (!answer) reject(isStale ? new Stale(error.message) : error);
      // Whatever follows a whole answer is no part of it.
      else if (!answer.complete) answer.destroy(error);
    });
    request.on('upgrade', (_, socket) => {
      socket.destroy();
      reject(new HelperError('the server switched to another protocol'));
    });
    const uploaded = upload(request, body, asksFirst);
    request.on('response', (message) => {
      answer = message;
      // Some servers send a body where there can be none, and the next answer would begin with it.
      if (mayBeFollowedByBody(message, hop)) request.shouldKeepAlive = false;
      readAnswer(message, hop).then((response) => uploaded.then(() => resolve(response)), reject);
    });
  }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', abandon);
    if (!answer?.complete || !request.writableFinished) request.destroy();
  });
}

function mayBeFollowedByBody({ statusCode, headers }: IncomingMessage, { method }: Hop): boolean {
  if (method !== 'HEAD' && statusCode !== 204 && statusCode !== 304) return false;
  return 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
}
