// Signing in and out, by WARDEN_AUTH_STRATEGY.

import { HelperError, UsageError } from '../../../base/errors.ts';
import { type Bytes, fromBytes, shellQuote, toBytes } from '../../../base/text.ts';
import { filterOf } from '../core/filters.ts';
import type { Reply } from '../core/replies.ts';
import { httpUrl, locationOf } from './addresses.ts';
import type { HttpCall } from './call.ts';
import { signInForms } from './html-form.ts';
import { readOptions } from './options.ts';
import type { Response } from './response.ts';
import { basicHeader, type Credentials, NO_CREDENTIALS, strategyOf } from './session.ts';

/** One try to sign in. */
interface SignIn {
  call: HttpCall;
  user: string;
  password: string;
}

type Strategy = (signIn: SignIn) => Promise<Partial<Credentials>>;

const byCookie: Strategy = async (signIn) => {
  const { call } = signIn;
  const { status } = await postCredentials(signIn);
  if (call.cookiesSet === 0) throw rejection(signIn, `answered HTTP ${status} but set no cookie`);
  return { jar: jarOf(call) };
};

const STRATEGIES: Record<string, Strategy> = {
  'cookie-session': byCookie,
  'jwt-cookie': byCookie,
  form: byForm,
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

/** The plan's own file goes when the run ends, since it holds a session. */
function jarOf({ jar, files, context }: HttpCall): Bytes {
  if (!jar) return toBytes(context.replies.newFile());
  context.parts.lease?.discard(files.absolute(jar));
  return toBytes(files.absolute(jar));
}

async function postCredentials(signIn: SignIn): Promise<Response> {
  const { call } = signIn;
  const { request } = call;
  const address = addressOf(call);
  const json = JSON.stringify({
    [request.text('userField') || 'email']: signIn.user,
    [request.text('passwordField') || 'password']: signIn.password,
  });
  const origin = request.bytes('origin');
  const words = ['-H', 'Content-Type: application/json', ...(origin ? ['-H', `Origin: ${origin}`] : [])];
  const response = await call.send({
    method: 'POST',
    address,
    options: readOptions([...words, '--data-raw', toBytes(json)]),
  });
  if (!/^(2..|30[23])$/.test(response.status)) throw rejection(signIn, `was rejected with HTTP ${response.status}`);
  const page = (url: URL | undefined): string | undefined => url && url.origin + url.pathname.replace(/\/$/, '');
  if (page(locationOf(response, call.url as URL)) === page(call.url))
    throw rejection(signIn, 'was rejected with a redirect back to the sign-in page');
  return response;
}

async function byForm(signIn: SignIn): Promise<Partial<Credentials>> {
  const { call } = signIn;
  const { request } = call;
  const open = (address: string): Promise<Response> =>
    call.send({ method: 'GET', address, options: readOptions(['-L']) });
  const page = await open(addressOf(call));
  const [[form], from] = [signInForms(page.body.toString()), call.url as URL];
  const user = request.text('userField') || form?.user;
  if (!form || !user)
    throw rejection(
      signIn,
      `found no form with a user and a password at ${from.href}, which answered HTTP ${page.status}`,
    );
  const given = {
    [user]: signIn.user,
    [request.text('passwordField') || form.password]: signIn.password,
  };
  const fields = new URLSearchParams([...form.others.filter(([name]) => !(name in given)), ...Object.entries(given)]);
  const words = [
    '-H',
    `Origin: ${request.bytes('origin') || from.origin}`,
    '-e',
    from.href,
    '--data-raw',
    fields.toString(),
  ];
  const response = await call.send({
    method: 'POST',
    address: httpUrl(form.action, from).href,
    options: readOptions(words),
  });
  if (!/^(2..|30[123])$/.test(response.status)) throw rejection(signIn, `was rejected with HTTP ${response.status}`);
  // The page that it leads to need not exist, as long as it is not the form.
  const next = locationOf(response, call.url as URL);
  const last = next?.origin === from.origin ? await open(next.href) : response;
  if (signInForms(last.body.toString()).some((one) => one.user === form.user && one.password === form.password))
    throw rejection(signIn, 'was rejected, and got the form back');
  return { jar: jarOf(call) };
}

function addressOf({ request }: HttpCall): string {
  if (!request.text('signInUrl')) throw new HelperError('set WARDEN_AUTH_SIGNIN_URL to sign in');
  return request.text('signInUrl');
}

function rejection({ user }: SignIn, how: string): HelperError {
  return new HelperError(`sign-in as ${user} ${how}`);
}
