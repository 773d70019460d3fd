// Sends a user's credentials, as JSON or in a form, and decides whether the app has accepted them.

import { HelperError } from '../../../base/errors.ts';
import { toBytes } from '../../../base/text.ts';
import { httpUrl, inFull, locationOf } from './addresses.ts';
import type { HttpCall } from './call.ts';
import type { Form } from './html-form.ts';
import type { Visit } from './journey.ts';
import { type Part, readOptions } from './options.ts';
import type { Response } from './response.ts';
import { handoverForm, type SignInForm, signInForms } from './sign-in-form.ts';

const MOST_HANDOVERS = 3;
const LANDING_SECONDS = 10;

/** A `SignIn` is one attempt to sign in as a user. */
export interface SignIn {
  call: HttpCall;
  user: string;
  password: string;
}

interface Page {
  url: URL;
  response: Response;
}

export function rejection({ user }: SignIn, how: string): HelperError {
  return new HelperError(`sign-in as ${user} ${how}`);
}

export async function postCredentials(signIn: SignIn): Promise<Response> {
  const { call } = signIn;
  const { request } = call;
  const json = JSON.stringify({
    [request.text('userField') || 'email']: signIn.user,
    [request.text('passwordField') || 'password']: signIn.password,
  });
  const origin = request.bytes('origin');
  const words = ['-H', 'Content-Type: application/json', ...(origin ? ['-H', `Origin: ${origin}`] : [])];
  const options = readOptions([...words, '--data-raw', toBytes(json)]);
  const response = await call.send({ method: 'POST', address: addressOf(call), options });
  if (!/^(2..|30[23])$/.test(response.status)) throw rejection(signIn, `was rejected with HTTP ${response.status}`);
  const { url } = call.lastVisit;
  const pageOf = (one: URL | undefined): string | undefined => one && one.origin + one.pathname.replace(/\/$/, '');
  if (pageOf(locationOf(response, url)) === pageOf(url))
    throw rejection(signIn, 'was rejected with a redirect back to the sign-in page');
  return response;
}

export async function signInByJson(signIn: SignIn): Promise<void> {
  const { call } = signIn;
  const response = await postCredentials(signIn);
  const { url, setsCookie } = call.lastVisit;
  if (!setsCookie) throw rejection(signIn, `answered HTTP ${response.status} but set no cookie`);
  const next = locationOf(response, url);
  const landing = next && (await unlessUnreachable(call, () => open(call, next.href, LANDING_SECONDS)));
  rejectSignInPage(signIn, landing ?? { url, response });
  // The plan's checks mean the answer to its credentials, and not the page that this answer leads to.
  if (next) call.keep(`POST ${url.href}`, response);
}

export async function signInByForm(signIn: SignIn): Promise<void> {
  const { call } = signIn;
  const { request, visits } = call;
  const home = homeOf(call);
  const page = await open(call, addressOf(call));
  const [form] = signInForms(page.response.text, page.url);
  const user = request.text('userField') || form?.user;
  if (!form || !user) {
    const where = `${page.url.href}, which answered HTTP ${page.response.status}`;
    throw rejection(signIn, `found no form with a user and a password at ${where}`);
  }
  visits.length = 0;
  const given = { [user]: signIn.user, [request.text('passwordField') || form.password]: signIn.password };
  const landing = await unlessUnreachable(call, async () => handedOn(call, await submit(call, page, form, given)));
  const status = visits[0]?.response.status ?? '';
  if (!/^(2..|30[12378])$/.test(status)) throw rejection(signIn, `was rejected with HTTP ${status}`);
  if (landing) rejectSignInPage(signIn, landing, form);
  const isOwnForm = page.url.origin === home.origin;
  const isApps = ({ url }: Visit): boolean => isOwnForm || url.origin !== page.url.origin;
  const getsCookie = visits.some((visit) => visit.setsCookie && isApps(visit));
  // An app may keep the guest's cookie for the user, or share a domain with the service. It then only redirects.
  const keepsCookie =
    /^30[123]$/.test(status) &&
    call.session.cookies.hasAnyFor(home) &&
    (isOwnForm || (landing?.url.origin === home.origin && landing.response.status.startsWith('2')));
  if (!getsCookie && !keepsCookie)
    throw rejection(signIn, `answered HTTP ${call.lastVisit.response.status}, but the app set no cookie`);
}

/** The page that a sign-in leads to need not exist, as long as it does not ask for the credentials again. */
function rejectSignInPage(signIn: SignIn, { url, response }: Page, sent?: SignInForm): void {
  if (response.status === '401')
    throw rejection(signIn, `was rejected: it led to ${url.href}, which answered HTTP 401`);
  const isSent = ({ user, password }: SignInForm): boolean => user === sent?.user && password === sent?.password;
  const forms = signInForms(response.text, url);
  if (forms.some(isSent)) throw rejection(signIn, 'was rejected, and got the form back');
  if (forms.some(({ user, isDoubtful }) => user && !isDoubtful))
    throw rejection(signIn, `was rejected, and got the sign-in form at ${url.href}`);
}

/** An app may send a signed-in user on to a front end that is not running. */
async function unlessUnreachable(call: HttpCall, load: () => Promise<Page>): Promise<Page | undefined> {
  try {
    return await load();
  } catch (error) {
    const last = call.visits.at(-1);
    const next = last && locationOf(last.response, last.url);
    if (error instanceof HelperError && next && next.origin !== homeOf(call).origin) return undefined;
    throw error;
  }
}

async function open(call: HttpCall, address: string, seconds?: number): Promise<Page> {
  const options = { ...readOptions(['-L', '-H', 'Accept: text/html, */*']), seconds };
  const response = await call.send({ method: 'GET', address, options, home: homeOf(call).origin });
  return handedOn(call, { url: call.lastVisit.url, response });
}

async function handedOn(call: HttpCall, page: Page, left: number = MOST_HANDOVERS): Promise<Page> {
  const form = left > 0 && handoverForm(page.response.text, page.url);
  return form ? handedOn(call, await submit(call, page, form, {}), left - 1) : page;
}

async function submit(call: HttpCall, from: Page, form: Form, given: Record<string, string>): Promise<Page> {
  const home = homeOf(call).origin;
  const origin = (from.url.origin === home && call.request.bytes('origin')) || from.url.origin;
  const others = form.controls.flatMap(({ entries }) => entries).filter(([name]) => !Object.hasOwn(given, name));
  const entries = [...others, ...Object.entries(given)];
  const parts: Part[] = form.isMultipart
    ? entries.map(([name, value]) => ['form-string', toBytes(`${name}=${value}`)])
    : [['data-raw', new URLSearchParams(entries).toString()]];
  const options = { ...readOptions(['-L', '-H', `Origin: ${origin}`, '-e', from.url.href]), parts };
  const response = await call.send({ method: 'POST', address: httpUrl(form.action.href).href, options, home });
  return { url: call.lastVisit.url, response };
}

function addressOf({ request }: HttpCall): string {
  if (!request.text('signInUrl')) throw new HelperError('set WARDEN_AUTH_SIGNIN_URL to sign in');
  return request.text('signInUrl');
}

/** Returns the sign-in's first address. Only its origin gets the session's headers. */
function homeOf(call: HttpCall): URL {
  return httpUrl(inFull(addressOf(call), call.request.text('base')));
}
