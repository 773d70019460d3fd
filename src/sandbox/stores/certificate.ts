// Where an address asks for TLS, the sandbox's store shows a certificate that only the sandbox trusts.
import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import { sha256 } from '../../base/hash.ts';
import type { Variables } from '../../base/settings.ts';
import type { Workspace } from '../../base/workspace.ts';
import type { Parameters } from '../../database/connection.ts';
import { inUserHome } from '../../database/libpq-files.ts';
import { connectionOf } from '../../database/url.ts';
import { targetOf } from '../../services/address.ts';
import type { ServiceSpec } from '../../services/graph.ts';
import type { Environment } from '../../session/environment.ts';
import { runProgram } from '../programs.ts';

const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

export function wantsTls(variables: Variables): Record<string, boolean> {
  const { sslmode = '', sslrootcert } = postgresParameters(variables);
  return {
    postgres: sslmode ? !/^(disable|allow)$/.test(sslmode) : sslrootcert === 'system',
    redis: /^rediss:/.test(variables.REDIS_URL ?? ''),
  };
}

/** Returns the key and the certificate as one text, or nothing if no store needs them. */
export async function makeCertificate(
  stores: readonly ServiceSpec[],
  variables: Variables,
  storage: Workspace,
): Promise<string | undefined> {
  const secure = stores.filter(({ name }) => wantsTls(variables)[name]);
  if (secure.length === 0) return undefined;
  const hosts = [...secure.map((store) => targetOf(store, variables)?.host), postgresParameters(variables).host];
  const names = [...new Set(['localhost', '127.0.0.1', '::1', ...hosts])].flatMap((host) =>
    host && !host.startsWith('/') ? `${isIP(host) ? 'IP' : 'DNS'}:${host}` : [],
  );
  const key = storage.path('key');
  const request =
    'openssl req -x509 -nodes -days 365 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=warden';
  const words = [...request.split(' '), '-addext', `subjectAltName=${names.join(',')}`, '-keyout', key];
  const certificate = await runProgram(words, { PATH: variables.PATH }).catch((error: unknown) => {
    throw new UserError(
      `${secure[0]?.address} asks for TLS, and openssl could not make the sandboxes' certificate: ${messageOf(error)}. Install it: apt install openssl`,
    );
  });
  return `${readFileSync(key, 'utf8')}${certificate}\n`;
}

/** The files in which clients look for the authorities that they trust. */
export function trustFiles(variables: Variables): string[] {
  const { sslrootcert } = postgresParameters(variables);
  return [sslrootcert, inUserHome(variables, '.postgresql/root.crt'), variables.SSL_CERT_FILE, ...SYSTEM_BUNDLES]
    .flatMap((file) => (file ? resolve(variables.PROJECT_ROOT ?? '', file) : []))
    .filter(existsSync);
}

/** A file with the sandbox's certificate, after those in `file`. */
export function trustedBundle({ workspace }: Environment, withKey: string | undefined, file: string = ''): string {
  const certificate = withKey?.slice(withKey.indexOf('-----BEGIN CERTIFICATE'));
  const name = `trusted-${sha256(file + certificate).slice(0, 12)}.crt`;
  if (existsSync(workspace.path(name))) return workspace.path(name);
  return workspace.write(name, `${ifPresent(() => readFileSync(file, 'utf8')) ?? ''}\n${certificate}`);
}

function postgresParameters(variables: Variables): Parameters {
  const url = variables.DATABASE_URL ?? '';
  return url.startsWith('postgres') ? connectionOf(url, variables).parameters : {};
}
