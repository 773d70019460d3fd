// A page reaches what its plan reaches, since it connects only through this SOCKS5 proxy into the plan's machine.

import { once } from 'node:events';
import { isIPv6, type Server, type Socket } from 'node:net';
import { codeOf, messageOf } from '../../../base/errors.ts';
import { type Machine, THIS_MACHINE } from '../../../base/machine.ts';
import { joinSockets } from '../../../base/sockets.ts';
import type { Address } from '../../../machine/addresses/protocol.ts';
import { addressOf, hostAndPort } from '../../../machine/addresses/reachable.ts';
import { KEPT_OUT } from '../../../machine/browser/errors.ts';
import { connectTo } from '../http/connections.ts';

const NO_SIGN_IN = Buffer.from([5, 0]);
const CONNECTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const NOT_CONNECTED = Buffer.from([5, 5, 0, 1, 0, 0, 0, 0, 0, 0]);
const TLS_HANDSHAKE = 0x16;

interface Owner {
  /** Any certificate will do at one of the project's own addresses. */
  isOwn(address: Address): boolean;
  onRefusal(): void;
}

export class Tunnel {
  private isClosed = false;
  private readonly sockets = new Set<Socket>();
  /** The browser only learns that a connection failed, so the cause for each address is kept here. */
  private readonly causes = new Map<string, string>();
  private readonly certificateChecks = new Map<string, Promise<unknown>>();

  constructor(
    private readonly machine: Machine,
    private readonly owner: Owner,
  ) {}

  /** Serves the connections that come to this proxy, until the tunnel is closed. */
  takeOver(proxy: Server): void {
    proxy.on('connection', (client) => this.accept(client.setNoDelay()));
  }

  /** Says why the last connection for this URL failed, if it did. */
  causeFor(url: string): string | undefined {
    const address = addressOf(url.replace(/^ws/, 'http'));
    return address && this.causes.get(hostAndPort(address));
  }

  close(): void {
    this.isClosed = true;
    for (const socket of this.sockets) socket.destroy();
  }

  private accept(client: Socket): void {
    if (this.isClosed) client.destroy();
    else this.serve(this.owned(client)).catch(() => client.destroy());
  }

  /** Chromium sends each message whole, and always names the host as text. */
  private async serve(client: Socket): Promise<void> {
    await nextMessage(client);
    client.write(NO_SIGN_IN);
    const request = await nextMessage(client);
    const end = 5 + request.readUInt8(4);
    const address = { host: request.toString('latin1', 5, end), port: request.readUInt16BE(end) };
    const upstream = await this.connect(address);
    if (!upstream) return void client.end(NOT_CONNECTED);
    client.on('close', () => upstream.destroy()).write(CONNECTED);
    if (!this.owner.isOwn(address)) {
      const first = await nextMessage(client);
      if (first[0] === TLS_HANDSHAKE) await this.checkCertificate(address);
      upstream.write(first);
    }
    joinSockets(client, upstream);
  }

  private async connect(address: Address): Promise<Socket | undefined> {
    try {
      const upstream = this.owned(await this.machine.connect(address));
      this.causes.delete(hostAndPort(address));
      return upstream;
    } catch (error) {
      const isKeptOut = this.machine !== THIS_MACHINE && !this.owner.isOwn(address);
      const cause = codeOf(error) === 'ECONNREFUSED' ? 'nothing listens there' : messageOf(error);
      this.causes.set(hostAndPort(address), isKeptOut ? KEPT_OUT : cause);
      // The page's own evidence lists its failed requests.
      this.machine.unknownHosts.delete(address.host);
      this.owner.onRefusal();
      return undefined;
    }
  }

  private async checkCertificate(address: Address): Promise<void> {
    const { host, port } = address;
    const url = new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`);
    const check = async (): Promise<unknown> => (await connectTo(url, this.machine, false)).destroy();
    await this.certificateChecks.getOrInsertComputed(url.host, check).catch((error: unknown) => {
      this.causes.set(hostAndPort(address), messageOf(error));
      this.certificateChecks.delete(url.host);
      throw error;
    });
  }

  private owned(socket: Socket): Socket {
    this.sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => this.sockets.delete(socket));
  }
}

async function nextMessage(socket: Socket): Promise<Buffer> {
  const [message] = await once(socket.resume(), 'data');
  socket.pause();
  return message;
}
