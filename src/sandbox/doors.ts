// A door is a listener in a sandbox that the runner serves. Nothing else leads out of a box.
import type { Server, Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { type Enclosure, type Target, THIS_MACHINE } from '../base/enclosure.ts';

export interface Door {
  at: Target[];
  serve(client: Socket): void;
}

/** Passes bytes both ways between a client and this address outside, until either side ends. */
export function leadTo(target: Target, client: Socket): void {
  const join = (upstream: Socket): void => {
    const close = (error: unknown): void => void (error && [client.destroy(), upstream.destroy()]);
    [client.allowHalfOpen, upstream.allowHalfOpen] = [true, true];
    pipeline(client, upstream, close);
    pipeline(upstream, client, close);
  };
  THIS_MACHINE.connect(target).then(join, () => client.resetAndDestroy());
}

export class Doors {
  private readonly servers: Server[] = [];
  private readonly clients = new Set<Socket>();

  /** Of two at one address, the earlier counts. */
  async open(doors: readonly Door[], enclosure: Enclosure): Promise<void> {
    const byAddress = new Map(
      doors.toReversed().flatMap((door) => door.at.map((at) => [Object.values(at).join(' '), { at, door }] as const)),
    );
    await Promise.all(
      Array.from(byAddress.values(), async ({ at, door }) => this.serve(await enclosure.listen(at), door)),
    );
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const client of this.clients) client.destroy();
  }

  private serve(server: Server, door: Door): void {
    this.servers.push(server);
    server.on('connection', (client) => {
      this.clients.add(client);
      client.allowHalfOpen = true;
      client.on('error', () => {}).on('close', () => this.clients.delete(client));
      door.serve(client.setNoDelay());
    });
  }
}
