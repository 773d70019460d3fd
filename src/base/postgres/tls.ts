import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type ConnectionOptions, checkServerIdentity, rootCertificates } from 'node:tls';
import { UserError } from '../errors.ts';
import { ifPresent } from '../files.ts';
import type { Variables } from '../settings.ts';
import type { Connection } from './connection.ts';
import { inUserHome } from './libpq-files.ts';

/** For each sslmode, whether each try is encrypted. */
const TRIES = new Map<string, boolean[]>([
  ['disable', [false]],
  ['allow', [false, true]],
  ['prefer', [true, false]],
  ['require', [true]],
  ['verify-ca', [true]],
  ['verify-full', [true]],
]);

/** The TLS settings that libpq would try, in its order. `false` is no encryption. */
export function tlsTries(
  { host, parameters }: Connection,
  variables: Variables,
  pathOf: (path: string) => string = String,
): (ConnectionOptions | false)[] {
  const trustsSystem = parameters.sslrootcert === 'system';
  const mode = parameters.sslmode || (trustsSystem ? 'verify-full' : 'prefer');
  const tries = TRIES.get(mode);
  if (!tries) throw new UserError(`sslmode must be one of ${[...TRIES.keys()].join(', ')}, not '${mode}'`);
  if (host.startsWith('/') || mode === 'disable') return [false];
  if (trustsSystem && mode !== 'verify-full') throw new UserError('sslrootcert=system needs sslmode=verify-full');

  const read = (keyword: string, usualName: string): Buffer | undefined =>
    ifPresent(() =>
      readFileSync(
        pathOf(resolve(variables.PWD ?? '', parameters[keyword] || inUserHome(variables, `.postgresql/${usualName}`))),
      ),
    );
  const ca = trustsSystem ? undefined : read('sslrootcert', 'root.crt');
  // With no file named, verify-full trusts the public authorities. They vouch only for names, so verify-ca cannot.
  if (!ca && (mode === 'verify-ca' || (mode === 'verify-full' && parameters.sslrootcert && !trustsSystem)))
    throw new UserError(
      `sslmode=${mode} needs a root certificate, and ${parameters.sslrootcert || '~/.postgresql/root.crt'} does not exist; name one with sslrootcert`,
    );
  // A sandbox trusts one more authority than this process does.
  const extra =
    variables.NODE_EXTRA_CA_CERTS && ifPresent(() => readFileSync(pathOf(variables.NODE_EXTRA_CA_CERTS ?? ''), 'utf8'));
  const cert = read('sslcert', 'postgresql.crt');
  const options: ConnectionOptions = {
    ca: ca ?? (extra && mode === 'verify-full' ? [...rootCertificates, extra] : undefined),
    cert,
    key: cert && read('sslkey', 'postgresql.key'),
    passphrase: parameters.sslpassword,
    crl: read('sslcrl', 'root.crl'),
    rejectUnauthorized: ca !== undefined || mode === 'verify-full',
    checkServerIdentity: (_, certificate) =>
      mode === 'verify-full' ? checkServerIdentity(parameters.host || host, certificate) : undefined,
  };
  return tries.map((isEncrypted) => isEncrypted && options);
}
