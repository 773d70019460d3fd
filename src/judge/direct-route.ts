import type { ClientRequest } from 'node:http';
import { urlToHttpOptions } from 'node:url';
import type { Response } from './reply.ts';
import { type Headers, LARGEST_REPLY, type Route } from './route.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const utf8 = new TextDecoder();

export async function directRoute(url: URL, headers: Headers): Promise<Route> {
  const client = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const agent = new client.Agent({ keepAlive: true });
  const { hostname, port, path } = urlToHttpOptions(url);
  const target = { hostname, port, path, method: 'POST', headers, agent };
  return {
    post(body) {
      const request = client.request(target).end(body);
      if (!request.reusedSocket) limitConnecting(request);
      return { response: responseTo(request), cancel: () => request.destroy(new Error('cancelled')) };
    },
    close: () => agent.destroy(),
  };
}

/** The agent's own timeout would be set again for every call, which costs more than this. */
function limitConnecting(request: ClientRequest): void {
  const giveUp = (): unknown => request.socket?.connecting && request.destroy(new Error('it did not open in time'));
  setTimeout(giveUp, CONNECT_TIMEOUT_MS).unref();
}

function responseTo(request: ClientRequest): Promise<Response> {
  return new Promise((resolve, reject) => {
    request.on('error', reject).on('response', (reply) => {
      const chunks: Buffer[] = [];
      let size = 0;
      reply
        .on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          size += chunk.length;
          if (size > LARGEST_REPLY) request.destroy(new Error('the reply is too large'));
        })
        .on('error', reject)
        .on('end', () =>
          resolve({ status: reply.statusCode ?? 0, headers: reply.headers, text: utf8.decode(Buffer.concat(chunks)) }),
        );
    });
  });
}
