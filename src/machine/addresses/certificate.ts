// Makes the self-signed certificates that stores and fakes show, and the files through which their clients trust them.

import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import type { Workspace } from '../../base/workspace.ts';
import type { Environment } from '../../project/home/environment.ts';
import { runProgram } from '../process/programs.ts';

export const SYSTEM_BUNDLES: readonly string[] = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

/** macOS's openssl would spell out the curve's parameters, which Go refuses. */
const NEW_KEY = 'req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -pkeyopt ec_param_enc:named_curve';
/** A plan may move a service's clock either way, and only `openssl ca` takes a first day. */
const SIGN = 'ca -batch -notext -selfsign -startdate 700101000000Z -enddate 29991231000000Z';

interface Wanted {
  /** Two certificates in one bundle need different subjects. */
  subject: string;
  hosts: readonly string[];
  /** A message names this setting as the one that asks for TLS. */
  setting: string;
}

/** Returns the key and the certificate as one text. */
export async function makeCertificate({ subject, hosts, setting }: Wanted, environment: Environment): Promise<string> {
  const folder = mkdtempSync(environment.workspace.path('certificate-'));
  const openssl = (words: string): Promise<string> =>
    runProgram(
      ['openssl', ...words.split(' '), '-config', 'config'],
      { PATH: environment.variables.PATH },
      { cwd: folder },
    );
  try {
    writeFileSync(join(folder, 'index'), '');
    writeFileSync(join(folder, 'serial'), sha256(folder).slice(0, 16).replace(/^./, '1'));
    writeFileSync(join(folder, 'config'), configFor(subject, hosts));
    await openssl(`${NEW_KEY} -keyout key -out request`);
    const certificate = await openssl(`${SIGN} -keyfile key -in request`);
    return `${readFileSync(join(folder, 'key'), 'utf8')}${certificate}\n`;
  } catch (error) {
    throw new UserError(
      `${setting} asks for TLS, and openssl could not make a certificate: ${messageOf(error)}. Install it: apt install openssl`,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Returns the path of a bundle that holds the certificates of `file`, and then these, without their keys. */
export function trustedBundle(workspace: Workspace, withKeys: readonly string[], file: string = ''): string {
  const certificates = withKeys.map((text) => text.slice(text.indexOf('-----BEGIN CERTIFICATE'))).join('');
  const name = `trusted-${sha256(file + certificates).slice(0, 12)}.crt`;
  if (existsSync(workspace.path(name))) return workspace.path(name);
  return workspace.write(name, `${ifPresent(() => readFileSync(file, 'utf8')) ?? ''}\n${certificates}`, 0o644);
}

function configFor(subject: string, hosts: readonly string[]): string {
  const names = [...new Set(['localhost', '127.0.0.1', '::1', ...hosts])];
  return `[req]
prompt = no
distinguished_name = subject
[subject]
CN = ${subject}
[ca]
default_ca = own
[own]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
policy = policy
x509_extensions = extensions
[policy]
commonName = supplied
[extensions]
basicConstraints = critical, CA:true
keyUsage = critical, digitalSignature, keyCertSign
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid
subjectAltName = ${names.map((host) => `${isIP(host) ? 'IP' : 'DNS'}:${host}`).join(', ')}
`;
}
