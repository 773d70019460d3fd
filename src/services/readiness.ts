// Asks a service in its own protocol whether it is ready.
import { once } from 'node:events';
import { connect } from 'node:net';
import { messageOf } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { parseAddress } from './address.ts';
import { addressOf, type ServiceName } from './catalog.ts';

/** What a gateway or a server that is still starting answers. */
const NOT_READY_STATUSES = [502, 503, 504];

export interface Readiness {
  /** Why it is not ready; absent if it is. */
  problem?: string;
  /** It answers, though with an error that a start command may be about to mend. */
  isAnswering?: boolean;
}

export async function askIfReady(service: ServiceName, variables: Variables, signal: AbortSignal): Promise<Readiness> {
  const url = addressOf(service, variables) ?? '';
  if (service === 'postgres') return askPostgres(url, variables);
  const address = parseAddress(service, url);
  try {
    return { problem: await (service === 'redis' ? askRedis : askHttp)(address, signal) };
  } catch (error) {
    return { problem: signal.aborted ? 'it does not answer' : messageOf(error) };
  }
}

async function askPostgres(url: string, variables: Variables): Promise<Readiness> {
  const database = new (await import('../database/connect.ts')).Database(url, variables);
  try {
    await database.connect();
    await database.close();
    return {};
  } catch (error) {
    const problem = messageOf(error).replace(/\. Start it.*/, '');
    return { problem, isAnswering: /does not exist|password|pg_hba/.test(problem) };
  }
}

type Address = ReturnType<typeof parseAddress>;

async function askRedis({ url, host, port }: Address, signal: AbortSignal): Promise<string | undefined> {
  // Nothing secret is sent, so a certificate that a test server made for itself will do.
  const socket =
    url.protocol === 'rediss:'
      ? (await import('node:tls')).connect({ host, port, rejectUnauthorized: false })
      : connect(port, host);
  try {
    socket.on('end', () => socket.destroy(new Error('it closed the connection'))).write('PING\r\n');
    const answer = String((await once(socket, 'data', { signal }))[0]).trim();
    return /^(\+PONG|-NOAUTH)/.test(answer) ? undefined : `it answers ${answer.slice(0, 80)}`;
  } finally {
    socket.destroy();
  }
}

async function askHttp({ url }: Address, signal: AbortSignal): Promise<string | undefined> {
  const { get } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const request = get(url.origin + url.pathname, { agent: false, signal, rejectUnauthorized: false });
  try {
    const [{ statusCode }] = await once(request, 'response');
    return NOT_READY_STATUSES.includes(statusCode) ? `it answers HTTP ${statusCode}` : undefined;
  } finally {
    request.on('error', () => {}).destroy();
  }
}
