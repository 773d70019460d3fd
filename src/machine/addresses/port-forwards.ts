// A port forward is a listener in a sandbox that the runner serves. Nothing else leads out of a box.

import type { Server, Socket } from 'node:net';
import { type Machine, type Target, THIS_MACHINE } from '../../base/machine.ts';
import { joinSockets } from '../../base/sockets.ts';

export interface PortForward {
  at: Target[];
  serve(client: Socket): void;
}

/** Connects a client to this address. By default the address is outside the sandbox. */
export function leadTo(target: Target, client: Socket, machine: Machine = THIS_MACHINE): void {
  machine.connect(target).then(
    (upstream) => joinSockets(client, upstream),
    () => client.resetAndDestroy(),
  );
}

export class PortForwards {
  private readonly servers: Server[] = [];
  private readonly clients = new Set<Socket>();

  /** Starts listening. Of two forwards at one address, the earlier wins. */
  async open(forwards: readonly PortForward[], machine: Machine): Promise<void> {
    const byAddress = new Map(
      forwards
        .toReversed()
        .flatMap((forward) => forward.at.map((at) => [Object.values(at).join(' '), { at, forward }] as const)),
    );
    await Promise.all(
      Array.from(byAddress.values(), async ({ at, forward }) => this.serve(await machine.listen(at), forward)),
    );
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const client of this.clients) client.destroy();
  }

  private serve(server: Server, forward: PortForward): void {
    this.servers.push(server);
    server.on('connection', (client) => {
      this.clients.add(client);
      client.allowHalfOpen = true;
      client.on('error', () => {}).on('close', () => this.clients.delete(client));
      forward.serve(client.setNoDelay());
    });
  }
}
