// These helpers read and change the session that all HTTP helpers share.

import { HelperError, UsageError } from '../../../base/errors.ts';
import { fromBytes } from '../../../base/text.ts';
import type { Declaration } from '../core/declare.ts';
import { command, inBash } from '../core/declare.ts';
import { BYTES, optional, rest, shownAs, TEXT } from '../core/parameters.ts';
import { NEW_REQUEST, SESSION, SIGN_IN } from '../core/shell-facts.ts';
import { withHttp } from '../http/client.ts';
import { readHeader } from '../http/options.ts';

const signing = (): Promise<typeof import('../http/sign-in.ts')> => import('../http/sign-in.ts');

export const SESSION_HELPERS: Declaration[] = [
  command({
    name: 'warden_signin',
    // Both are optional because `api-key` and `custom` need no user. `signIn` demands them for the others.
    parameters: { user: shownAs('user', optional(BYTES)), password: shownAs('password', optional(BYTES)) },
    summary: 'Signs in by `WARDEN_AUTH_STRATEGY`. A rejected sign-in is an error, and leaves no credentials',
    shell: SIGN_IN,
    label: 'needs-server',
    logsErrors: true,
    explain: (cause) => cause,
    run: withHttp(async ({ user, password }, call) => (await signing()).signIn(call, user, password)),
  }),
  inBash({
    name: 'warden_signin_as',
    parameters: { slot: TEXT },
    summary: 'Signs in as `WARDEN_USERS_<slot>_email`, with `WARDEN_USERS_<slot>_password`',
    label: 'needs-server',
  }),
  command({
    name: 'warden_signout',
    parameters: {},
    summary: 'Clears the credentials',
    shell: SESSION,
    run: withHttp(async (_, call) => (await signing()).signOut(call)),
  }),
  command({
    name: 'warden_token',
    parameters: {},
    summary: 'Prints the token',
    shell: SESSION,
    run: withHttp((_, { session, request }) => session.credentialsOf(request).token),
  }),
  command({
    name: 'warden_as',
    parameters: { name: TEXT },
    summary: 'Switches to the session of this name. A new session is signed out. The first session is `default`',
    shell: SESSION,
    run: withHttp(({ name }, call) => {
      if (!name) throw new UsageError('warden_as takes the name of a session');
      call.switchTo(name);
    }),
  }),
  command({
    name: 'warden_set_header',
    parameters: { name: BYTES, value: BYTES },
    summary: 'This session sends the header from now on. An empty value takes it away',
    shell: SESSION,
    run: withHttp((given, { session, secrets }) => {
      const header = readHeader(`${given.name}: ${given.value}`);
      if (header[0] !== given.name) throw new HelperError('give the name and the value as two arguments');
      session.setHeader(header);
      secrets.inHeaders(session.headers);
    }),
  }),
  command({
    name: 'warden_cookie',
    parameters: { name: BYTES },
    summary: "Prints the session's cookie. A missing cookie is an error",
    shell: SESSION,
    explain: (cause, { name }) => `warden_cookie ${fromBytes(name)}: ${cause}`,
    run: withHttp(({ name }, call) => {
      call.loadCookies();
      const value = call.session.cookies.valueOf(name);
      if (value === undefined) throw new HelperError('the session has no such cookie');
      return `${value}\n`;
    }),
  }),
  command({
    name: 'warden_authed_curl',
    parameters: { args: rest(BYTES, 1) },
    summary: 'curl as the signed-in user',
    shell: NEW_REQUEST,
    label: 'needs-server',
    tools: ['curl'],
    run: withHttp(async ({ args }, call) => {
      const { authedCurl } = await import('../http/authed-curl.ts');
      return { code: `return ${await authedCurl(call, args)}` };
    }),
  }),
];
