// Serves one faked HTTP or HTTPS address.

import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { Server } from 'node:net';
import { decoded } from '../../base/encodings.ts';
import { fromBytes } from '../../base/text.ts';
import type { FakeAddress } from './addresses.ts';
import type { FakeAnswer } from './answers.ts';
import { type Desk, FAKE_HEADER } from './desk.ts';
import { type Call, type Fields, fieldsOf } from './journal.ts';
import { wholeBody } from './whole-body.ts';

/** The server closes no idle connection, since a client might be sending on it just then. */
const OPTIONS = { keepAliveTimeout: 0, requestTimeout: 0, headersTimeout: 0, maxHeaderSize: 1e6, noDelay: true };

export function httpServer({ scheme, origin }: FakeAddress, desk: Desk): Server {
  const serve = (request: IncomingMessage, response: ServerResponse): void =>
    void answer(request, response, origin, desk).catch(() => request.socket.destroy());
  if (scheme === 'http') return createServer(OPTIONS, serve);
  const secure = createSecureServer({ ...OPTIONS, key: desk.certificate, cert: desk.certificate }, serve);
  return secure.on('tlsClientError', () => desk.journal.distrusted.add(origin));
}

async function answer(request: IncomingMessage, response: ServerResponse, origin: string, desk: Desk): Promise<void> {
  const { method = '', url = '/' } = request;
  const path = url.replace(/\?.*/s, '');
  const raw = await wholeBody(request);
  const call = raw && (await callOf(request, origin, raw));
  const { journal, secrets } = desk;
  if (!call) return refuse(response, 413, journal.refuseAsTooLarge(`a call of ${origin}${path}`));
  secrets.inUrl(url);
  secrets.inHeaders(Object.entries(call.headers));
  secrets.inBody(call.text);
  const given = journal.answers.take(method, origin, path);
  // A browser asks for this by itself.
  if (!given && method === 'GET' && path === '/favicon.ico') return refuse(response, 404, 'there is no icon');
  const excess = journal.keep(journal.calls, call, call.text.length + request.rawHeaders.join('').length);
  if (excess) return refuse(response, 507, excess);
  if (!given) return refuse(response, 501, journal.unanswered(call));
  if (given.delayMs === 0) return send(response, given);
  const timer = setTimeout(send, given.delayMs, response, given);
  response.on('close', () => clearTimeout(timer));
}

async function callOf(request: IncomingMessage, origin: string, raw: Buffer): Promise<Call> {
  const { method = '', url: target = '/', headersDistinct } = request;
  const headers = Object.fromEntries(
    Object.entries(headersDistinct).map(([name, values = []]) => [name, fromBytes(values.join(', '))]),
  );
  const body = unpacked(raw, headers['content-encoding']);
  const form = await formIn(body, headers['content-type'] ?? '');
  return { method, origin, target, headers, text: body.toString(), form };
}

/** A body that is not what its header says is kept as it came, since that may be the fault that the plan looks for. */
function unpacked(raw: Buffer, encoding: string | undefined): Buffer {
  try {
    return decoded(raw, encoding, false);
  } catch {
    return raw;
  }
}

async function formIn(body: Buffer, type: string): Promise<Fields | undefined> {
  if (/^application\/x-www-form-urlencoded/i.test(type)) return fieldsOf(new URLSearchParams(body.toString()));
  if (!/^multipart\/form-data/i.test(type)) return undefined;
  const parsing = new Response(new Uint8Array(body), { headers: { 'content-type': type } }).formData();
  const described = (value: string | File): unknown =>
    typeof value === 'string' ? value : { name: value.name, type: value.type, bytes: value.size };
  return parsing.then(
    (form) => fieldsOf(Array.from(form, ([name, value]) => [name, described(value)])),
    () => undefined,
  );
}

function send(
  response: ServerResponse,
  { status, headers, body }: Pick<FakeAnswer, 'status' | 'headers' | 'body'>,
): void {
  if (status === 'drop') return void response.destroy();
  for (const [name, value] of headers) response.appendHeader(name, value);
  response.statusCode = status;
  response.setHeader(FAKE_HEADER, '1').end(body);
}

function refuse(response: ServerResponse, status: number, message: string): void {
  const body = Buffer.from(JSON.stringify({ error: { message } }));
  send(response, { status, headers: [['content-type', 'application/json']], body });
}
