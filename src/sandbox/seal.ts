import { rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { isLoopbackHost } from '../base/enclosure.ts';
import { connectionOf } from '../database/url.ts';
import type { Label } from '../plans/tiers.ts';
import { targetOf } from '../services/address.ts';
import { isStore, type ServiceSpec } from '../services/graph.ts';
import type { Environment } from '../session/environment.ts';
import { Box } from './box.ts';
import { type Door, Doors, plainDoor } from './doors.ts';
import { mountsOf } from './mounts.ts';
import { addressesOf, PostgresServer } from './postgres-door.ts';
import { type Address, modelAddresses, parseReach } from './reach.ts';

/** What one sealed sandbox holds, and what it may reach. */
export interface Contents {
  /** The services that start in it. */
  services: readonly ServiceSpec[];
  /** The database that Postgres's address leads to. Without one, it leads nowhere. */
  database?: { server: PostgresServer; name: string };
  /** The services outside that it uses. */
  shared: readonly ServiceSpec[];
  usesModel: boolean;
  isInteractive?: boolean;
}

/** Whoever is using a sandbox at the moment. */
export interface Visitor {
  carries(label: Label): boolean;
  /** It has connected to a service whose label it lacks. */
  trespassed(service: ServiceSpec): void;
  /** Whether one of the sandbox's services has the socket with this inode. */
  isServiceSocket(inode: string): boolean;
}

let count = 0;

/** A box with its doors. */
export class Seal {
  visitor?: Visitor;
  box?: Box;
  private readonly name: string = `box-${++count}`;
  private readonly doors: Doors;

  constructor(
    private readonly environment: Environment,
    private readonly graph: readonly ServiceSpec[],
    private readonly contents: Contents,
  ) {
    this.doors = new Doors(environment.workspace, this.name);
  }

  async open(): Promise<Box> {
    const { environment, contents, doors } = this;
    const { variables, workspace, config } = environment;
    const own = contents.services.flatMap((service) => targetOf(service, variables) ?? []);
    for (const { host } of own) doors.keepInside(host);
    const isOwn = ({ host, port }: Address): boolean =>
      own.some((one) => one.port === port && (one.host === host || (isLoopbackHost(one.host) && isLoopbackHost(host))));
    const reached = [
      ...config.reach.map(parseReach),
      ...(contents.usesModel ? modelAddresses(variables) : []),
      ...contents.shared.flatMap((service) => (isStore(service) ? [] : (targetOf(service, variables) ?? []))),
    ];
    for (const door of [...this.storeDoors(), ...reached.filter((address) => !isOwn(address)).map(plainDoor)])
      await doors.add(door);
    doors.writeHosts();
    const replaced = new Map([...doors.replaced, ...(contents.database?.server.replaced ?? [])]);
    this.box = new Box({
      mounts: mountsOf(environment, replaced, workspace.path(`${this.name}-private`)),
      hasLowPort: doors.hasLowPort || own.some(({ port }) => port < 1024),
      addresses: [...doors.addresses],
      isInteractive: contents.isInteractive ?? false,
      path: variables.PATH,
    });
    await this.box.open();
    await doors.open(this.box);
    return this.box;
  }

  async close(): Promise<void> {
    this.doors.close();
    await this.box?.close();
    rmSync(this.environment.workspace.path(`${this.name}-private`), { recursive: true, force: true });
  }

  /** These stand in every box, so that a plan which lacks the label is told so. */
  private storeDoors(): Door[] {
    const { variables } = this.environment;
    const { database, services, shared } = this.contents;
    return this.graph.flatMap((store): Door[] => {
      const url = variables[store.address];
      if (!isStore(store) || !url || services.some(({ name }) => name === store.name)) return [];
      if (store.name === 'redis') {
        const door = plainDoor(targetOf(store, variables) as Address);
        const serve = (client: Socket): void => {
          const refusal = this.refusalOf(client, store, shared.includes(store));
          if (refusal) client.resume().end(`-ERR ${refusal}\r\n`);
          else door.serve(client);
        };
        return [{ ...door, serve }];
      }
      const server = database?.server ?? new PostgresServer(connectionOf(url, variables), variables);
      const serve = (client: Socket): void =>
        void server.serve(client, database?.name ?? '', this.refusalOf(client, store, database !== undefined));
      return [{ at: addressesOf(server.connection), serve }];
    });
  }

  /** A plan's server may use a store that the plan itself may not. */
  private refusalOf(client: Socket, store: ServiceSpec, leadsSomewhere: boolean): string | undefined {
    const { visitor } = this;
    const hasServices = this.contents.services.length > 0;
    const trespasses =
      visitor && !visitor.carries(store.label) && !(hasServices && this.isFromService(client, visitor));
    if (trespasses) visitor.trespassed(store);
    return trespasses || !leadsSomewhere
      ? `warden: only a plan with the label ${store.label} can reach ${store.title} from its sandbox`
      : undefined;
  }

  /** A connection that has gone already counts as a service's. */
  private isFromService(client: Socket, visitor: Visitor): boolean {
    const rows = (name: string): string[][] => (this.box?.table(name) ?? []).map((line) => line.trim().split(/\s+/));
    const hex = (port: number | undefined): string => `:${port?.toString(16).toUpperCase().padStart(4, '0')}`;
    const inode = client.remotePort
      ? [...rows('tcp'), ...rows('tcp6')].find(
          ([, from, to]) => from?.endsWith(hex(client.remotePort)) && to?.endsWith(hex(client.localPort)),
        )?.[9]
      : // Nothing names the peer of a Unix socket, so it is taken to be the newest one that is connected.
        String(Math.max(0, ...rows('unix').map((row) => (row[5] === '03' && row.length === 7 ? Number(row[6]) : 0))));
    return !inode || inode === '0' || visitor.isServiceSocket(inode);
  }
}
