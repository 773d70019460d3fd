// Asks a service in its own protocol whether it is ready.

import { once } from 'node:events';
import type { Socket } from 'node:net';
import { messageOf } from '../../base/errors.ts';
import type { Machine } from '../../base/machine.ts';
import type { Address, Readiness } from './protocol.ts';

/** What a gateway or a server that is still starting answers. */
const NOT_READY_STATUSES = [502, 503, 504];

/** A URL of a scheme that warden does not know is ready once its port is open. */
export async function askAt(url: URL, address: Address, machine: Machine, signal: AbortSignal): Promise<Readiness> {
  let socket: Socket | undefined;
  try {
    socket = (await machine.connect(address)).on('error', () => {});
    // Nothing secret is sent, so a certificate that a test server made for itself will do.
    if (/^(https|rediss):/.test(url.protocol))
      socket = (await import('node:tls')).connect({ socket, rejectUnauthorized: false }).on('error', () => {});
    if (url.protocol.startsWith('redis')) return { problem: await askRedis(socket, signal) };
    return { problem: url.protocol.startsWith('http') ? await askHttp(url, socket, signal) : undefined };
  } catch (error) {
    return { problem: signal.aborted ? 'it does not answer' : messageOf(error) };
  } finally {
    socket?.destroy();
  }
}

async function askRedis(socket: Socket, signal: AbortSignal): Promise<string | undefined> {
  socket.on('end', () => socket.destroy(new Error('it closed the connection'))).write('PING\r\n');
  const answer = String((await once(socket, 'data', { signal }))[0]).trim();
  return /^(\+PONG|-NOAUTH)/.test(answer) ? undefined : `it answers ${answer.slice(0, 80)}`;
}

async function askHttp(url: URL, socket: Socket, signal: AbortSignal): Promise<string | undefined> {
  const { get } = await import('node:http');
  const request = get({
    path: url.pathname,
    headers: { host: url.host },
    createConnection: () => socket,
    signal,
    maxHeaderSize: 2 ** 20,
  });
  try {
    const [{ statusCode }] = await once(request, 'response');
    return NOT_READY_STATUSES.includes(statusCode) ? `it answers HTTP ${statusCode}` : undefined;
  } finally {
    request.on('error', () => {}).destroy();
  }
}
