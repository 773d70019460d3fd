// The usual route of a request: undici, over connections that are opened inside the plan's sandbox.

import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { Agent, type Dispatcher } from 'undici';
import { codeOf, HelperError, messageOf } from '../../../base/errors.ts';
import type { Machine } from '../../../base/machine.ts';
import type { Bytes } from '../../../base/text.ts';
import { targetOf } from './addresses.ts';
import type { Hop } from './hop.ts';
import { LARGEST_BODY_MB, Response, tooLarge } from './response.ts';
import { sparingly } from './sparingly.ts';

/** Shorter than any server waits, and short enough not to hold up one that serves a single connection. */
const IDLE_MS = 100;
const LARGEST_HEAD = 1024 * 1024;
const CUT = new Error('enough has been read');

/** Node does not trust the server's certificate. Nothing has been sent. */
export class Untrusted extends HelperError {}

export class Direct {
  private readonly agents = new Map<boolean, Agent>();
  private connections = 0;

  constructor(private readonly machine: Machine) {}

  /** With `isEnough`, it stops reading once that says so of what has come. */
  async send(hop: Hop, isEnough?: (soFar: Response) => boolean): Promise<Response> {
    const before = this.connections;
    try {
      return await this.once(hop, isEnough);
    } catch (error) {
      if (error instanceof HelperError) throw error;
      // The server has closed a kept connection just as it was used again.
      const wasStale = before === this.connections && /^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/.test(codeOf(error) ?? '');
      if (wasStale && /^(GET|HEAD)$/.test(hop.method)) return this.send(hop, isEnough);
      throw new HelperError(messageOf(error));
    }
  }

  close(): void {
    for (const agent of this.agents.values()) void agent.destroy();
    this.agents.clear();
  }

  private once(hop: Hop, isEnough?: (soFar: Response) => boolean): Promise<Response> {
    const { url, method, headers, body, signal, deadline } = hop;
    const chunks: Buffer[] = [];
    let [head, size] = ['', 0];
    let [stop, timer]: [((error: Error) => void)?, NodeJS.Timeout?] = [];
    let abandon: () => void;
    return new Promise<Response>((resolve, reject) => {
      let failure: Error | undefined;
      const fail = (error: Error): void => {
        failure = error;
        reject(error);
        stop?.(error);
      };
      const lookNow = (): void => {
        try {
          const soFar = isEnough && new Response(head, Buffer.concat(chunks), true);
          if (soFar && isEnough(soFar)) [resolve(soFar), stop?.(CUT)];
        } catch (error) {
          fail(error as Error);
        }
      };
      const look = sparingly(lookNow);
      abandon = () => fail(new HelperError('it was cut short'));
      signal.addEventListener('abort', abandon);
      if (Number.isFinite(deadline))
        timer = setTimeout(() => fail(new HelperError('it timed out')), Math.min(deadline - Date.now(), 2 ** 31 - 1));
      const handler: Dispatcher.DispatchHandler = {
        onConnect(abort) {
          stop = abort;
          if (failure) abort(failure);
        },
        onHeaders(status, raw, _resume, reason) {
          head = headOf(status, reason, raw);
          if (status >= 200) look();
          return true;
        },
        onData(chunk) {
          size += chunk.length;
          if (size > LARGEST_BODY_MB * 1e6) throw tooLarge();
          chunks.push(chunk);
          look();
          return true;
        },
        onComplete() {
          try {
            resolve(new Response(head, Buffer.concat(chunks)));
          } catch (error) {
            reject(error);
          }
        },
        onError(error) {
          if (!head || failure || error === CUT) return reject(error);
          stop = undefined;
          lookNow();
          // The server has had the request, and asking again would hide its crash.
          reject(new HelperError(messageOf(error)));
        },
      };
      this.agentFor(hop).dispatch(
        { origin: url.origin, path: targetOf(hop), method, headers: headers.flat(), body, idempotent: false },
        handler,
      );
    }).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener('abort', abandon);
    });
  }

  private agentFor({ options: { isInsecure = false } }: Hop): Agent {
    const agent =
      this.agents.get(isInsecure) ??
      new Agent({
        ...{ keepAliveTimeout: IDLE_MS, keepAliveMaxTimeout: IDLE_MS, headersTimeout: 0, bodyTimeout: 0 },
        maxHeaderSize: LARGEST_HEAD,
        connect: ({ protocol, hostname, port }, done) =>
          void this.connect(hostname.replace(/^\[|\]$/g, ''), Number(port), protocol === 'https:', isInsecure).then(
            (socket) => done(null, socket),
            (error: Error) => done(error, null),
          ),
      });
    this.agents.set(isInsecure, agent);
    return agent;
  }

  private async connect(host: string, port: number, isTls: boolean, isInsecure: boolean): Promise<Socket> {
    this.connections++;
    // As for curl and browsers, any name under localhost is loopback.
    const socket = await this.machine.connect({
      host: host.endsWith('.localhost') ? 'localhost' : host,
      port: port || (isTls ? 443 : 80),
    });
    if (!isTls) return socket.setNoDelay();
    const { connect } = await import('node:tls');
    const secure = connect({ socket, host, servername: isIP(host) ? undefined : host, rejectUnauthorized: false });
    await once(secure, 'secureConnect');
    if (secure.authorized || isInsecure) return secure;
    secure.destroy();
    throw new Untrusted(`its certificate is not trusted: ${secure.authorizationError}`);
  }
}

function headOf(status: number, reason: string, raw: readonly Buffer[]): Bytes {
  const lines = raw.map((part, at) => part.toString('latin1') + (at % 2 ? '\r\n' : ': '));
  return `HTTP/1.1 ${status} ${reason}\r\n${lines.join('')}\r\n`;
}
