// A door is a listener inside a box that the runner serves. Nothing else leads out of the box.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, isIP, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { isLoopbackHost, type Target, THIS_MACHINE } from '../base/enclosure.ts';
import { codeOf } from '../base/errors.ts';
import { ifPresent } from '../base/files.ts';
import { getOrAdd } from '../base/groups.ts';
import type { Workspace } from '../base/workspace.ts';
import type { Box } from './box.ts';

export interface Door {
  /** Where it stands in the box. */
  at: Target[];
  serve(client: Socket): void;
}

/** Passes bytes both ways, until either side ends. */
function join(client: Socket, upstream: Socket): void {
  const close = (error: unknown): void => void (error && [client.destroy(), upstream.destroy()]);
  [client.allowHalfOpen, upstream.allowHalfOpen] = [true, true];
  pipeline(client, upstream, close);
  pipeline(upstream, client, close);
}

/** Leads to the same address outside. */
export function plainDoor(target: Target): Door {
  return {
    at: [target],
    serve: (client) =>
      void THIS_MACHINE.connect(target).then(
        (upstream) => join(client, upstream),
        () => client.resetAndDestroy(),
      ),
  };
}

/** The doors of one box. Of two at one address, the earlier counts. */
export class Doors {
  /** The files that stand in for others in the box. */
  readonly replaced = new Map<string, string>();
  readonly addresses = new Set<string>();
  private readonly byPort = new Map<string, { host: string; port: number; door: Door }>();
  private readonly names = new Map<string, string>();
  private readonly servers: Server[] = [];
  private readonly clients = new Set<Socket>();

  /** `name` starts the names of its files in the workspace. */
  constructor(
    private readonly workspace: Workspace,
    private readonly name: string,
  ) {}

  get hasLowPort(): boolean {
    return [...this.byPort.values()].some(({ port }) => port < 1024);
  }

  /** Makes a host lead to the box's own loopback, for a service that listens there. */
  keepInside(host: string): void {
    if (isIP(host)) this.addressesOf(host);
    else if (host !== 'localhost') this.names.set(host, '127.0.0.1');
  }

  async add(door: Door): Promise<void> {
    for (const target of door.at)
      if ('port' in target)
        for (const host of this.addressesOf(target.host))
          getOrAdd(this.byPort, `${host} ${target.port}`, () => ({ host, port: target.port, door }));
    const paths = door.at.flatMap((target) => ('path' in target ? target.path : []));
    if (paths.length === 0) return;
    const file = this.workspace.path(`${this.name}-${this.servers.length}`);
    await once(this.serve(createServer(), door).listen(file), 'listening');
    for (const path of paths) this.replaced.set(path, file);
  }

  /** Call this once all are added. */
  writeHosts(): void {
    const own = [['localhost', '127.0.0.1'], ['localhost', '::1'], ...this.names].map(
      ([name, address]) => `${address} ${name}`,
    );
    const others = (ifPresent(() => readFileSync('/etc/hosts', 'utf8')) ?? '').split('\n').flatMap((line) => {
      const [address, ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
      const kept = names.filter((name) => name !== 'localhost' && !this.names.has(name));
      return kept.length > 0 ? `${address} ${kept.join(' ')}` : [];
    });
    this.replaced.set(
      '/etc/hosts',
      this.workspace.write(`${this.name}-hosts`, `${[...own, ...others].join('\n')}\n`, 0o644),
    );
  }

  async open(box: Box): Promise<void> {
    const listen = async ({ host, port, door }: { host: string; port: number; door: Door }): Promise<void> => {
      try {
        this.serve(await box.listen(host, port), door);
      } catch (error) {
        // The machine has no IPv6.
        if (host !== '::1' || !/^(EADDRNOTAVAIL|EAFNOSUPPORT)$/.test(codeOf(error) ?? '')) throw error;
      }
    };
    await Promise.all(Array.from(this.byPort.values(), listen));
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const client of this.clients) client.destroy();
  }

  private serve(server: Server, door: Door): Server {
    this.servers.push(server);
    return server.on('connection', (client) => {
      this.clients.add(client);
      client.allowHalfOpen = true;
      door.serve(
        client
          .setNoDelay()
          .on('error', () => {})
          .on('close', () => this.clients.delete(client)),
      );
    });
  }

  /** A name gets an address of its own on loopback, so that two hosts can have the same port. */
  private addressesOf(host: string): string[] {
    if (isLoopbackHost(host))
      return [...new Set([isIP(host) && host !== '0.0.0.0' ? host : '127.0.0.1', '127.0.0.1', '::1'])];
    if (!isIP(host))
      return [getOrAdd(this.names, host, () => `127.0.${1 + (this.names.size >> 7)}.${2 + (this.names.size % 128)}`)];
    this.addresses.add(host);
    return [host];
  }
}
