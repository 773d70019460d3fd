// Asks a service in its own protocol whether it is ready.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Enclosure } from '../base/enclosure.ts';
import { messageOf } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { parseAddress } from './address.ts';
import type { ServiceSpec } from './graph.ts';

/** What a gateway or a server that is still starting answers. */
const NOT_READY_STATUSES = [502, 503, 504];
/** The classes of Postgres's errors for a refused login, and for a database that does not exist. */
const ANSWERING = /^(28|3D)/;

export interface Readiness {
  /** Why it is not ready; absent if it is. */
  problem?: string;
  /** It answers, though with an error that a start command may be about to mend. */
  isAnswering?: boolean;
}

export async function askIfReady(
  service: ServiceSpec,
  variables: Variables,
  enclosure: Enclosure,
  signal: AbortSignal,
): Promise<Readiness> {
  const address = variables[service.address] ?? '';
  if (service.name === 'postgres') return askPostgres(address, variables);
  const { url, host, port } = parseAddress(service, address);
  let socket: Socket | undefined;
  try {
    socket = (await enclosure.connect({ host, port })).on('error', () => {});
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

async function askPostgres(url: string, variables: Variables): Promise<Readiness> {
  const { Database, Unreachable } = await import('../database/connect.ts');
  const database = new Database(url, variables);
  try {
    await database.connect();
    await database.close();
    return {};
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    return { problem: error.problem, isAnswering: error.codes.some((code) => ANSWERING.test(code)) };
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
