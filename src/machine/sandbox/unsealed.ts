// A sandbox without a box. Its services run on this machine, on other ports, which only its variables name.

import { THIS_MACHINE } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';
import { trustedBundle } from '../addresses/certificate.ts';
import { reservePort } from '../addresses/free-port.ts';
import { storeAddresses } from '../services/address.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { Interior, InteriorRequest } from './interior.ts';
import { tripwire } from './interior.ts';

const HOST = '127.0.0.1';

export async function openUnsealed(request: InteriorRequest): Promise<Interior> {
  const { environment, spec, snapshot, layers, lacking, teardown } = request;
  const { stores, certificate } = snapshot.contents;
  const configured = { ...environment.variables, ...storeAddresses(spec.services, environment.variables) };
  const variablesAt = (port: number, url: string, { store, address, protocol }: ServiceSpec): Variables => {
    if (!store) return { [address]: protocol.urlAt(port, url, configured) };
    const trusted =
      certificate && store.wantsTls(url, configured) ? trustedBundle(environment.workspace, [certificate]) : undefined;
    return store.clientVariables(url, configured, { port, password: stores[store.name]?.password, trusted });
  };

  const interior: Interior = { machine: THIS_MACHINE, variables: {}, places: new Map(), forwards: [] };
  for (const service of [...spec.services, ...lacking]) {
    const url = configured[service.address];
    if (!url) continue;
    const { port, release } = await reservePort();
    teardown.defer(release);
    Object.assign(interior.variables, variablesAt(port, url, service));
    if (lacking.includes(service)) interior.forwards.push(tripwire(request, service, [{ host: HOST, port }]));
    else if (service.store)
      interior.places.set(service.name, { data: await layers.copy(service.name, 0o700), hosts: [HOST], sockets: [] });
  }
  return interior;
}
