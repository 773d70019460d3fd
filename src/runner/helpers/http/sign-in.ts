// Signs in and out in the way that WARDEN_AUTH_STRATEGY names.

import { HelperError, UsageError } from '../../../base/errors.ts';
import { type Bytes, fromBytes, shellQuote, toBytes } from '../../../base/text.ts';
import { filterOf } from '../core/filters.ts';
import type { Reply } from '../core/replies.ts';
import { postCredentials, rejection, type SignIn, signInByForm, signInByJson } from './accepting.ts';
import type { HttpCall } from './call.ts';
import { basicHeader, type Credentials, NO_CREDENTIALS, strategyOf } from './session.ts';

type Strategy = (signIn: SignIn) => Promise<Partial<Credentials>>;

function byCookie(obtain: (signIn: SignIn) => Promise<void>): Strategy {
  return async (signIn) => {
    await obtain(signIn);
    return { jar: jarOf(signIn.call) };
  };
}

const STRATEGIES: Record<string, Strategy> = {
  'cookie-session': byCookie(signInByJson),
  'jwt-cookie': byCookie(signInByJson),
  form: byCookie(signInByForm),
  async 'jwt-bearer'(signIn) {
    const { call } = signIn;
    const response = await postCredentials(signIn);
    const path = call.request.text('tokenPath') || '.token';
    const filter = await filterOf({ source: path, args: [] }, call);
    const token = await filter.resultIn(response.json).catch(() => undefined);
    if (!token?.value) throw rejection(signIn, `answered HTTP ${response.status} with no token at ${path}`);
    return { token: toBytes(await token.text()) };
  },
  async 'api-key'({ call: { request, context } }) {
    const variable = request.text('keyVariable') || 'AUTH_API_KEY';
    const isName = /^[A-Za-z_]\w*$/.test(variable);
    const token = isName && (await context.readFromShell(request, `builtin printf %s "\${${variable}-}"`));
    if (!token) throw new HelperError(`the api-key strategy needs a key in ${variable}`);
    return { token };
  },
  async 'basic-auth'({ call, user, password }) {
    const basic = toBytes(`${user}:${password}`);
    call.secrets.inHeaders([basicHeader(basic)]);
    return { basic };
  },
};

export async function signIn(call: HttpCall, user: Bytes | undefined, password: Bytes | undefined): Promise<Reply> {
  const name = strategyOf(call.request);
  const given = { call, user: fromBytes(user ?? ''), password: fromBytes(password ?? '') };
  call.context.parts.environment.masker.add(given.password);
  // The plan's own function has to run in its shell, which then calls `finishCustomSignIn`.
  if (name === 'custom')
    return { code: `_warden_custom_signin ${shellQuote(user ?? '')} ${shellQuote(password ?? '')}` };
  if (password === undefined && name !== 'api-key') throw new UsageError('warden_signin takes a user and a password');
  await replaceCredentials(call, async () => {
    const strategy = Object.hasOwn(STRATEGIES, name) ? STRATEGIES[name] : undefined;
    if (strategy) return strategy(given);
    throw new HelperError(`WARDEN_AUTH_STRATEGY is '${name}'; use ${Object.keys(STRATEGIES).join(', ')}, custom`);
  });
  const { jar } = call;
  if (jar) call.session.cookies.save(call.files, jar);
  return {};
}

export function finishCustomSignIn(call: HttpCall): Promise<void> {
  const { request } = call;
  return replaceCredentials(call, async () => ({
    token: request.bytes('token') ?? '',
    jar: request.bytes('jar') ?? '',
  }));
}

async function replaceCredentials(call: HttpCall, obtain: () => Promise<Partial<Credentials>>): Promise<void> {
  const { request, session, context } = call;
  // A guest's cookies go to the sign-in, and another user's do not.
  if (session.state === 'signed in') signOut(call);
  else session.change(request, { ...NO_CREDENTIALS, jar: call.jar });
  try {
    const credentials = { ...NO_CREDENTIALS, jar: call.jar, ...(await obtain()) };
    context.parts.environment.masker.add(credentials.token);
    session.change(request, credentials);
    session.state = 'signed in';
    session.signedInBy = strategyOf(request);
    session.dropHeadersLike(request);
  } catch (error) {
    signOut(call);
    throw error;
  }
}

export function signOut(call: HttpCall): void {
  const { session, request, files, jar, context } = call;
  if (jar) files.remove(jar);
  session.cookies.clear();
  session.change(request, { ...NO_CREDENTIALS, jar: jar.startsWith(toBytes(context.parts.shell.channel)) ? '' : jar });
  session.state = 'signed out';
  session.headers = session.headers.filter(([name]) => !call.secrets.isSecretHeader(name));
}

/** Returns the path of the cookie file. One that the plan has named is removed at the end, since it holds a session. */
function jarOf({ jar, files, context }: HttpCall): Bytes {
  if (!jar) return toBytes(context.replies.newFile());
  context.parts.lease?.discard(files.absolute(jar));
  return toBytes(files.absolute(jar));
}
