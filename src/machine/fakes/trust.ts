// These variables send a program's calls to the fakes, and have it trust their certificate.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Variables } from '../../base/settings.ts';
import type { Environment } from '../../project/home/environment.ts';
import { makeCertificate, SYSTEM_BUNDLES, trustedBundle } from '../addresses/certificate.ts';
import type { FakeAddress } from './addresses.ts';

/** Each names a file that takes the place of some clients' own list of authorities. */
const WHOLE_LISTS = [
  'SSL_CERT_FILE',
  'NIX_SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'HTTPLIB2_CA_CERTS',
  'AWS_CA_BUNDLE',
];

export async function fakesCertificate(
  fakes: readonly FakeAddress[],
  environment: Environment,
): Promise<string | undefined> {
  const hosts = fakes.flatMap(({ scheme, host }) => (scheme === 'http' ? [] : host));
  if (hosts.length === 0) return undefined;
  return makeCertificate({ subject: 'warden fakes', hosts, setting: 'WARDEN_FAKES' }, environment);
}

/** Each list keeps the authorities that it had, and gets the certificate of the sandbox's stores too. */
export function variablesFor(
  fakes: { addresses: readonly FakeAddress[]; certificate?: string },
  { variables, workspace, home }: Environment,
  ofStores?: string,
): Variables {
  const { addresses, certificate } = fakes;
  const direct = `${variables.no_proxy ?? ''},${variables.NO_PROXY ?? ''}`.split(/[\s,]+/).filter(Boolean);
  // A star counts only if it stands alone.
  const list = direct.includes('*') ? '*' : [...new Set([...direct, ...addresses.map(({ host }) => host)])].join(',');
  const noProxy = { no_proxy: list, NO_PROXY: list };
  if (!certificate) return noProxy;
  const own = ofStores ? [certificate, ofStores] : [certificate];
  const adding = (file?: string): string => trustedBundle(workspace, own, file && resolve(home.root, file));
  const usual = variables.SSL_CERT_FILE || variables.NIX_SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync);
  return {
    ...noProxy,
    ...Object.fromEntries(WHOLE_LISTS.map((name) => [name, adding(variables[name] || usual)])),
    NODE_EXTRA_CA_CERTS: adding(variables.NODE_EXTRA_CA_CERTS),
    WARDEN_FAKES_CERTIFICATE: trustedBundle(workspace, [certificate]),
  };
}
