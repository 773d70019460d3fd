// `warden up --publish` opens a sandbox's own programs to a person's browser, on loopback only.

import { isLoopbackHost, THIS_MACHINE } from '../../base/machine.ts';
import type { Teardown } from '../../base/teardown.ts';
import { reservePort } from '../addresses/free-port.ts';
import { Hosts } from '../addresses/hosts.ts';
import { leadTo, PortForwards } from '../addresses/port-forwards.ts';
import type { Address } from '../addresses/protocol.ts';
import { addressOf } from '../addresses/reachable.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { JobEnvironment } from '../services/job-environment.ts';

/** Returns the address outside of each service that speaks HTTP. */
export async function publish(
  services: readonly ServiceSpec[],
  { variables, machine }: JobEnvironment,
  teardown: Teardown,
): Promise<{ title: string; url: string }[]> {
  const openAt = async (port: number, inside: Address): Promise<number> => {
    const forwards = new PortForwards();
    teardown.defer(() => forwards.close());
    const at = new Hosts().forService('localhost').map((host) => ({ host, port }));
    await forwards.open([{ at, serve: (client) => leadTo(inside, client, machine) }], THIS_MACHINE).catch((error) => {
      forwards.close();
      throw error;
    });
    return port;
  };
  const published = [];
  for (const { title, address } of services) {
    const given = variables[address] ?? '';
    const inside = /^https?:/.test(given) ? addressOf(given) : undefined;
    if (!inside) continue;
    const url = new URL(given);
    if (machine !== THIS_MACHINE) {
      // The app's own port is tried first, since its redirects and its front end name that one.
      const port = await openAt(inside.port, inside).catch(async () => openAt((await reservePort()).port, inside));
      Object.assign(url, { port, hostname: isLoopbackHost(inside.host) ? url.hostname : 'localhost' });
    }
    published.push({ title, url: url.href });
  }
  return published;
}
