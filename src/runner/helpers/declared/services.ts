// These helpers control and wait for a plan's services, and load its dotenv files.

import { HelperError, UsageError } from '../../../base/errors.ts';
import type { Declaration } from '../core/declare.ts';
import { command, inBash } from '../core/declare.ts';
import { checked, oneOf, rest, SECONDS, shownAs, TEXT, withDefault } from '../core/parameters.ts';
import { NEW_REQUEST } from '../core/shell-facts.ts';
import { withHttp } from '../http/client.ts';
import { waitForStatus } from '../http/waiting.ts';

const SETTING = checked(shownAs('NAME=value', TEXT), (word): [string, string] => {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(word) ?? [];
  if (!name) throw new UsageError("warden_service takes only NAME=value after the service's name");
  return [name, value];
});
const WAIT = withDefault(SECONDS, '30');
const HOST = withDefault(TEXT, '127.0.0.1');

export const SERVICE_HELPERS: Declaration[] = [
  command({
    name: 'warden_service',
    parameters: { action: oneOf('stop', 'start', 'restart'), name: TEXT, settings: rest(SETTING, 0) },
    summary: "Stops or starts one of the plan's services. The service has these variables until the plan ends",
    async run({ action, name, settings }, { context }) {
      if (action === 'stop' && settings.length > 0) throw new UsageError('warden_service stop takes no variables');
      const { lease, environment } = context.parts;
      const variables = Object.fromEntries(settings);
      for (const secret of environment.rules.secretsIn(variables)) environment.masker.add(secret);
      const problem = lease ? await lease.control(action, name, variables) : 'only a plan has services';
      if (problem) throw new HelperError(problem);
    },
  }),
];

export const WAITERS: Declaration[] = [
  inBash({
    name: 'warden_wait_port',
    parameters: { host: TEXT, port: TEXT, seconds: WAIT },
    summary: 'Succeeds once the port is open, and fails after that many seconds',
  }),
  command({
    name: 'warden_wait_http',
    parameters: { url: TEXT, seconds: WAIT, status: withDefault(TEXT, '200') },
    summary: 'Succeeds once the address gives that status, and fails after that many seconds',
    shell: NEW_REQUEST,
    logsErrors: true,
    explain: (cause, { url, seconds }) => `warden_wait_http gave up on ${url} after ${seconds} s: ${cause}`,
    run: withHttp(({ url, seconds, status }, call) => waitForStatus(call, url, seconds, status)),
  }),
  inBash({
    name: 'warden_wait_pg',
    parameters: { host: HOST, port: withDefault(TEXT, '5432'), user: withDefault(TEXT, 'postgres'), seconds: WAIT },
    summary: 'Succeeds once Postgres accepts a connection, and fails after that many seconds',
    label: 'needs-postgres',
    tools: ['pg_isready'],
  }),
  inBash({
    name: 'warden_wait_redis',
    parameters: { host: HOST, port: withDefault(TEXT, '6379'), seconds: WAIT },
    summary: 'Succeeds once Redis answers, and fails after that many seconds',
    label: 'needs-redis',
  }),
];

export const DOTENV_HELPERS: Declaration[] = [
  inBash({
    name: 'warden_load_env',
    parameters: { files: shownAs('[files=ENV_FILES]', rest(TEXT, 0)) },
    summary: 'Exports the values of dotenv files. A missing file is passed over, and a later file wins',
  }),
];
