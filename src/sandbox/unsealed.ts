// A sandbox without a box. Its services run on this machine, on other ports, which only its variables name.
import { THIS_MACHINE } from '../base/enclosure.ts';
import type { Variables } from '../base/settings.ts';
import { connectionOf, withServer } from '../database/url.ts';
import { addressAt, libpqVariables, reservePort } from '../services/address.ts';
import { isStore } from '../services/graph.ts';
import type { Door } from './doors.ts';
import type { Interior, InteriorRequest } from './interior.ts';
import { storeAddresses } from './stores/addresses.ts';
import { trustedBundle, wantsTls } from './stores/certificate.ts';

const HOST = '127.0.0.1';

export async function openUnsealed(request: InteriorRequest): Promise<Interior> {
  const { environment, spec, snapshot, layers, lacking, teardown } = request;
  const configured = { ...environment.variables, ...storeAddresses(spec.services, environment.variables) };
  const postgresVariables = (url: string, port: number): Variables => {
    const { postgres, certificate } = snapshot.contents;
    const { user, database } = connectionOf(url, configured);
    const sslrootcert = certificate && wantsTls(configured).postgres && trustedBundle(environment, certificate);
    const own = withServer(url, {
      host: HOST,
      port,
      user,
      database,
      password: postgres?.password,
      sslrootcert: sslrootcert || undefined,
    });
    return { DATABASE_URL: own, ...libpqVariables(own, configured) };
  };
  const interior: Interior = { enclosure: THIS_MACHINE, variables: {}, sites: new Map(), doors: [] };
  for (const service of [...spec.services, ...lacking]) {
    const url = configured[service.address];
    if (!url) continue;
    const { port, release } = await reservePort();
    teardown.defer(release);
    Object.assign(
      interior.variables,
      service.name === 'postgres'
        ? postgresVariables(url, port)
        : { [service.address]: addressAt(service, port, configured) },
    );
    const serve: Door['serve'] = (client) => {
      request.trespassed(service);
      client.destroy();
    };
    if (lacking.includes(service)) interior.doors.push({ at: [{ host: HOST, port }], serve });
    else if (isStore(service))
      interior.sites.set(service.name, {
        data: await layers.copy(service.name, 0o700),
        hosts: [HOST],
        socketFolders: [],
      });
  }
  return interior;
}
