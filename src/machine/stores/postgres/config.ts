// The lines of a new data folder's postgresql.conf and pg_hba.conf.
import { UserError } from '../../../base/errors.ts';

/** The data goes with its sandbox, so nothing has to survive a crash of the machine. */
export const DISPOSABLE_SETTINGS = ['fsync=off', 'full_page_writes=off', 'shared_buffers=32MB', 'lc_messages=C'];
export const TLS_SETTINGS = ['ssl=on', 'ssl_cert_file=server.pem', 'ssl_key_file=server.pem'];

export function configLine(setting: string): string {
  const [, name, value = ''] = /^\s*([\w.]+)\s*=\s*(.*?)\s*$/.exec(setting) ?? [];
  if (!name)
    throw new UserError(
      `WARDEN_POSTGRES_SETTINGS has '${setting}', and each entry is NAME=VALUE, such as max_connections=200`,
    );
  return `${name} = '${value.replace(/^'(.*)'$/, '$1').replace(/['\\]/g, '$&$&')}'\n`;
}

/** In a box only the role of `DATABASE_URL` is asked for its password, and outside one every role is. */
export function accessRules({ isSealed, asksPasswordOf }: { isSealed: boolean; asksPasswordOf?: string }): string {
  const overTcp = isSealed
    ? [
        ...(asksPasswordOf ? [`host all "${asksPasswordOf}" all scram-sha-256`] : []),
        'host all all all trust',
        'host replication all all trust',
      ]
    : ['host all all all scram-sha-256'];
  return `${['local all all trust', 'local replication all trust', ...overTcp].join('\n')}\n`;
}
