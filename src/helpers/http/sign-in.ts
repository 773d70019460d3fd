// Signing in and out, by WARDEN_AUTH_STRATEGY.

import { type Bytes, toBytes } from '../../base/text.ts';
import { Filter } from '../json/filter.ts';
import { Unanswerable } from '../unanswerable.ts';
import { httpUrl, locationOf } from './addresses.ts';
import type { Call } from './call.ts';
import { signInForms } from './html-form.ts';
import { readOptions } from './options.ts';
import type { Response } from './response.ts';
import { basicHeader, type Credentials, NO_CREDENTIALS, strategyOf } from './session.ts';

type Strategy = (call: Call) => Promise<Partial<Credentials>>;

const byCookie: Strategy = async (call) => {
  const { status } = await postCredentials(call);
  if (call.cookiesSet === 0) throw rejection(call, `answered HTTP ${status} but set no cookie`);
  return { jar: jarOf(call) };
};

const STRATEGIES: Record<string, Strategy> = {
  'cookie-session': byCookie,
  'jwt-cookie': byCookie,
  form: byForm,
  async 'jwt-bearer'(call) {
    const { request, caller } = call;
    const [response, path] = [await postCredentials(call), request.text('token-path') || '.token'];
    const filter = new Filter(path, caller.parts.jq, caller.signalOf(request));
    const token = await filter.resultIn(response.json).catch(() => undefined);
    if (!token?.value) throw rejection(call, `answered HTTP ${response.status} with no token at ${path}`);
    return { token: toBytes(await token.text()) };
  },
  async 'api-key'({ request }) {
    const token = request.bytes('key');
    if (!token) throw new Unanswerable(`the api-key strategy needs a key in ${request.text('key-name')}`);
    return { token };
  },
  async 'basic-auth'({ request, secrets }) {
    const basic = `${request.bytes('user')}:${request.bytes('password')}`;
    secrets.inHeaders([basicHeader(basic)]);
    return { basic };
  },
  // The shell has run the plan's own function by now.
  custom: async ({ request }) => ({ token: request.bytes('token') ?? '', jar: request.bytes('jar') ?? '' }),
};

export async function signIn(call: Call): Promise<void> {
  const { request, session, caller } = call;
  const name = strategyOf(request);
  const strategy = Object.hasOwn(STRATEGIES, name) ? STRATEGIES[name] : undefined;
  // A guest's cookies go to the sign-in, and another user's do not.
  if (session.state === 'signed in') signOut(call);
  else session.change(request, { ...NO_CREDENTIALS, jar: call.jar });
  try {
    if (!strategy)
      throw new Unanswerable(`WARDEN_AUTH_STRATEGY is '${name}'; use ${Object.keys(STRATEGIES).join(', ')}`);
    const credentials = { ...NO_CREDENTIALS, jar: call.jar, ...(await strategy(call)) };
    caller.parts.environment.masker.add(credentials.token);
    session.change(request, credentials);
    session.state = 'signed in';
    session.dropHeadersLike(request);
    if (credentials.jar && name !== 'custom') session.cookies.save(call.files, credentials.jar);
  } catch (error) {
    signOut(call);
    throw error;
  }
}

export function signOut(call: Call): void {
  const { session, request, files, jar, caller } = call;
  if (jar) files.remove(jar);
  session.cookies.clear();
  session.change(request, { ...NO_CREDENTIALS, jar: jar.startsWith(toBytes(caller.parts.shell.channel)) ? '' : jar });
  session.state = 'signed out';
  session.headers = session.headers.filter(([name]) => !call.secrets.isSecretHeader(name));
}

/** The plan's own file goes when the run ends, since it holds a session. */
function jarOf({ jar, files, caller }: Call): Bytes {
  if (!jar) return toBytes(caller.replies.newFile());
  caller.parts.lease?.discard(files.absolute(jar));
  return toBytes(files.absolute(jar));
}

async function postCredentials(call: Call): Promise<Response> {
  const { request } = call;
  const address = addressOf(call);
  const json = JSON.stringify({
    [request.text('user-field') || 'email']: request.text('user'),
    [request.text('password-field') || 'password']: request.text('password'),
  });
  const origin = request.bytes('origin');
  const words = ['-H', 'Content-Type: application/json', ...(origin ? ['-H', `Origin: ${origin}`] : [])];
  const response = await call.send({
    method: 'POST',
    address,
    options: readOptions([...words, '--data-raw', toBytes(json)]),
  });
  if (!/^(2..|30[23])$/.test(response.status)) throw rejection(call, `was rejected with HTTP ${response.status}`);
  const page = (url: URL | undefined): string | undefined => url && url.origin + url.pathname.replace(/\/$/, '');
  if (page(locationOf(response, call.url as URL)) === page(call.url))
    throw rejection(call, 'was rejected with a redirect back to the sign-in page');
  return response;
}

async function byForm(call: Call): Promise<Partial<Credentials>> {
  const { request } = call;
  const open = (address: string): Promise<Response> =>
    call.send({ method: 'GET', address, options: readOptions(['-L']) });
  const page = await open(addressOf(call));
  const [[form], from] = [signInForms(page.body.toString()), call.url as URL];
  const user = request.text('user-field') || form?.user;
  if (!form || !user)
    throw rejection(
      call,
      `found no form with a user and a password at ${from.href}, which answered HTTP ${page.status}`,
    );
  const given = {
    [user]: request.text('user'),
    [request.text('password-field') || form.password]: request.text('password'),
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
  if (!/^(2..|30[123])$/.test(response.status)) throw rejection(call, `was rejected with HTTP ${response.status}`);
  // The page that it leads to need not exist, as long as it is not the form.
  const next = locationOf(response, call.url as URL);
  const last = next?.origin === from.origin ? await open(next.href) : response;
  if (signInForms(last.body.toString()).some((one) => one.user === form.user && one.password === form.password))
    throw rejection(call, 'was rejected, and got the form back');
  return { jar: jarOf(call) };
}

function addressOf({ request }: Call): string {
  if (!request.text('url')) throw new Unanswerable('set WARDEN_AUTH_SIGNIN_URL to sign in');
  return request.text('url');
}

function rejection({ request }: Call, how: string): Unanswerable {
  return new Unanswerable(`sign-in as ${request.text('user')} ${how}`);
}
