// Where an address asks for TLS, the sandbox's store shows a certificate that only the sandbox trusts.

import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { isAbsolute, resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import type { Variables } from '../../base/settings.ts';
import type { Workspace } from '../../base/workspace.ts';
import type { Environment } from '../../project/home/environment.ts';
import { runProgram } from '../process/programs.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { Store } from '../stores/interface/store.ts';

const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];
const REQUEST = 'openssl req -x509 -nodes -days 365 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=warden';

/** The stores among these services whose addresses ask for TLS. */
function secureStores(services: readonly ServiceSpec[], variables: Variables): { store: Store; url: string }[] {
  return services.flatMap(({ store, address }) => {
    const url = variables[address] ?? '';
    return store?.isAddress(url) && store.wantsTls(url, variables) ? { store, url } : [];
  });
}

/** Returns the key and the certificate as one text, or nothing if no store needs them. */
export async function makeCertificate(
  services: readonly ServiceSpec[],
  variables: Variables,
  storage: Workspace,
): Promise<string | undefined> {
  const secure = secureStores(services, variables);
  if (secure.length === 0) return undefined;
  const hosts = secure.flatMap(({ store, url }) => [
    store.targetOf(url, variables).host,
    ...store.aliasesOf(url, variables).hosts,
  ]);
  const names = [...new Set(['localhost', '127.0.0.1', '::1', ...hosts])]
    .filter((host) => !isAbsolute(host))
    .map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`);
  const key = storage.path('key');
  const words = [...REQUEST.split(' '), '-addext', `subjectAltName=${names.join(',')}`, '-keyout', key];
  const certificate = await runProgram(words, { PATH: variables.PATH }).catch((error: unknown) => {
    throw new UserError(
      `${secure[0]?.store.address} asks for TLS, and openssl could not make the sandboxes' certificate: ${messageOf(error)}. Install it: apt install openssl`,
    );
  });
  return `${readFileSync(key, 'utf8')}${certificate}\n`;
}

/** The files in which the clients of these services look for the authorities that they trust. */
export function trustFiles(services: readonly ServiceSpec[], variables: Variables): string[] {
  const own = secureStores(services, variables).flatMap(({ store, url }) => store.trustFiles(url, variables));
  return [...own, variables.SSL_CERT_FILE, ...SYSTEM_BUNDLES]
    .flatMap((file) => (file ? resolve(variables.PROJECT_ROOT ?? '', file) : []))
    .filter(existsSync);
}

/** Returns the path of a bundle that holds the certificates of `file`, followed by the sandbox's certificate. */
export function trustedBundle({ workspace }: Environment, withKey: string | undefined, file: string = ''): string {
  const certificate = withKey?.slice(withKey.indexOf('-----BEGIN CERTIFICATE'));
  const name = `trusted-${sha256(file + certificate).slice(0, 12)}.crt`;
  if (existsSync(workspace.path(name))) return workspace.path(name);
  return workspace.write(name, `${ifPresent(() => readFileSync(file, 'utf8')) ?? ''}\n${certificate}`);
}
