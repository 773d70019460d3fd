// libpq's `require_auth` and `channel_binding=require`, which pg does not enforce.
import type pg from 'pg';
import { UserError } from '../errors.ts';
import type { Parameters } from './connection.ts';

const METHODS: Record<string, string> = {
  authenticationCleartextPassword: 'password',
  authenticationMD5Password: 'md5',
  authenticationSASL: 'scram-sha-256',
  authenticationOk: 'none',
};

/** Ends the connection, before any password is sent, if the server picks a sign-in that the parameters forbid. */
export function holdToRequirements(
  client: pg.Client,
  { require_auth, channel_binding }: Parameters,
  isEncrypted: boolean,
): void {
  const listed = require_auth ? require_auth.split(',') : [];
  const unknown = listed.find(
    (method) => ![...Object.values(METHODS), 'gss', 'sspi', 'oauth'].includes(method.replace(/^!/, '')),
  );
  if (unknown !== undefined)
    throw new UserError(`require_auth has '${unknown}', which is no way to sign in to PostgreSQL`);
  const { connection } = client;
  const refuse = (problem: string): void => {
    connection.emit('error', Object.assign(new Error(problem), { code: '28000' }));
    connection.stream.destroy();
  };
  let chosen = '';
  let isProven = false;
  connection.on('authenticationSASLFinal', () => (isProven = true));
  for (const [event, method] of Object.entries(METHODS))
    connection.on(event, ({ mechanisms }: { mechanisms?: string[] }) => {
      if (chosen === 'scram-sha-256' && !isProven && (require_auth || channel_binding === 'require'))
        return refuse('the server did not finish its proof of the password');
      if (chosen) return;
      chosen = method;
      const isAllowed =
        listed.length === 0 || (listed[0]?.startsWith('!') ? !listed.includes(`!${method}`) : listed.includes(method));
      if (!isAllowed) refuse(`require_auth=${require_auth} forbids the server's way to sign in, which is ${method}`);
      else if (channel_binding === 'require' && !(isEncrypted && mechanisms?.includes('SCRAM-SHA-256-PLUS')))
        refuse('channel_binding=require, and the server does not offer it');
    });
}
