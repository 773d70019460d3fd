// Keeps the connections for one plan's requests, and opens them inside the plan's sandbox.

import { once } from 'node:events';
import { Agent } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { HelperError } from '../../../base/errors.ts';
import type { Machine } from '../../../base/machine.ts';
import { ignoringFailedWrites } from '../../../base/sockets.ts';

/**
 * An idle connection is closed this soon: before any server would close it, and before it holds up a server that serves
 * one connection at a time.
 */
const IDLE_MS = 100;

/** This error means that Node does not trust the server's certificate, and that nothing has been sent. */
export class Untrusted extends HelperError {}

export class Connections {
  private readonly agents = new Map<string, Agent>();

  constructor(private readonly machine: Machine) {}

  /** The agent keeps the connections to this URL's origin. */
  agentFor(url: URL, isInsecure: boolean): Agent {
    return this.agents.getOrInsertComputed(`${url.origin} ${isInsecure}`, () =>
      Object.assign(new Agent({ keepAlive: true, timeout: IDLE_MS }), {
        createConnection: (_: unknown, done: (error: Error | null, socket?: Socket) => void): undefined =>
          void connectTo(url, this.machine, isInsecure).then((socket) => {
            // Node writes the head of a request that has `Expect` in the socket's own encoding.
            done(null, ignoringFailedWrites(socket).setDefaultEncoding('latin1'));
          }, done),
      }),
    );
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
    this.agents.clear();
  }
}

export async function connectTo(url: URL, machine: Machine, isInsecure: boolean): Promise<Socket> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isTls = url.protocol === 'https:';
  const socket = await machine.connect({ host, port: Number(url.port) || (isTls ? 443 : 80) });
  if (!isTls) return socket.setNoDelay();
  const { connect } = await import('node:tls');
  const secure = connect({ socket, host, servername: isIP(host) ? undefined : host, rejectUnauthorized: false });
  await once(secure, 'secureConnect');
  if (secure.authorized || isInsecure) return secure;
  secure.destroy();
  throw new Untrusted(`its certificate is not trusted: ${secure.authorizationError}`);
}
