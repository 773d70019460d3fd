// Where an address asks for TLS, the sandbox's store shows a certificate that only the sandbox trusts.

import { isAbsolute } from 'node:path';
import type { Variables } from '../../base/settings.ts';
import type { Environment } from '../../project/home/environment.ts';
import { makeCertificate } from '../addresses/certificate.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { Store } from '../stores/interface/store.ts';

/** Returns the key and the certificate as one text, or nothing if no store needs them. */
export async function storesCertificate(
  services: readonly ServiceSpec[],
  environment: Environment,
): Promise<string | undefined> {
  const { variables } = environment;
  const secure = secureStores(services, variables);
  if (!secure[0]) return undefined;
  const hosts = secure
    .flatMap(({ store, url }) => [store.targetOf(url, variables).host, ...store.aliasesOf(url, variables).hosts])
    .filter((host) => !isAbsolute(host));
  return makeCertificate({ subject: 'warden', hosts, setting: secure[0].store.address }, environment);
}

/** The files of their own in which the clients of these services look for the authorities that they trust. */
export function storesTrustFiles(services: readonly ServiceSpec[], variables: Variables): string[] {
  return secureStores(services, variables).flatMap(({ store, url }) => store.trustFiles(url, variables));
}

function secureStores(services: readonly ServiceSpec[], variables: Variables): { store: Store; url: string }[] {
  return services.flatMap(({ store, address }) => {
    const url = variables[address] ?? '';
    return store?.isAddress(url) && store.wantsTls(url, variables) ? { store, url } : [];
  });
}
