// Sends a user's credentials, as JSON or in a form, and decides whether the app has accepted them.

import { HelperError } from '../../../base/errors.ts';
import { toBytes } from '../../../base/text.ts';
import { httpUrl, inFull, locationOf } from './addresses.ts';
import type { HttpCall } from './call.ts';
import type { Form } from './html-form.ts';
import { htmlAsText } from './html-text.ts';
import type { Visit } from './journey.ts';
import { type Part, readOptions } from './options.ts';
import type { Response } from './response.ts';
import { handoverForm, type SignInForm, signInForms } from './sign-in-form.ts';

const ACCEPT_PAGES = 'Accept: text/html, */*';
const MOST_HANDOVERS = 3;
const LANDING_SECONDS = 60;
const SIGN_IN_PATH = /\/(log|sign)[_-]?in(\.\w+)?\/?$/i;
const SIGN_OUT_WORDS = /\b(log|sign)[ -]?out\b/i;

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
  const { url, cookies } = call.lastVisit;
  if (cookies.length === 0) throw rejection(signIn, `answered HTTP ${response.status} but set no cookie`);
  const next = locationOf(response, url);
  const landing = next && (await unlessUnreachable(call, () => open(call, next.href, LANDING_SECONDS)));
  rejectRedirectToSignIn(signIn);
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
  const guestsCookies = call.session.cookies.pairs();
  visits.length = 0;
  const given = { [user]: signIn.user, [request.text('passwordField') || form.password]: signIn.password };
  const landing = await unlessUnreachable(call, async () => handedOn(call, await submit(call, page, form, given)));
  const status = visits[0]?.response.status ?? '';
  if (!/^(2..|30[12378])$/.test(status)) throw rejection(signIn, `was rejected with HTTP ${status}`);
  if (landing) rejectSignInPage(signIn, landing, form);
  rejectRedirectToSignIn(signIn);
  const isApps = ({ url }: Visit): boolean => page.url.origin === home.origin || url.origin !== page.url.origin;
  const appsCookies = visits.filter(isApps).flatMap(({ cookies }) => cookies);
  if (appsCookies.some((pair) => !guestsCookies.includes(pair))) return;
  // An app may keep the guest's cookie for the user, or share a domain with the service. It then only redirects.
  const isOnHomePage = visits.length > 1 && landing?.url.origin === home.origin;
  if (isOnHomePage && (await isForMembers(call, landing))) return;
  throw rejection(signIn, `answered HTTP ${status}, but the app set no new cookie`);
}

/** Whether the session gets this page, and a request without cookies gets something else. */
async function isForMembers(call: HttpCall, { url, response }: Page): Promise<boolean> {
  if (!response.status.startsWith('2')) return false;
  const options = readOptions(['-b', '/dev/null', '-c', '/dev/null', '-H', ACCEPT_PAGES]);
  const guests = await call.send({ method: 'GET', address: url.href, options });
  call.keep(`GET ${url.href}`, response);
  return guests.status !== response.status || htmlAsText(guests.text) !== htmlAsText(response.text);
}

/** A script may draw the form, and a front end may not be running, so the address of the last redirect counts too. */
function rejectRedirectToSignIn(signIn: SignIn): void {
  const { call } = signIn;
  const last = locationOfLast(call) ?? (call.visits.length > 1 ? call.lastVisit.url : undefined);
  if (last && SIGN_IN_PATH.test(last.pathname))
    throw rejection(signIn, `was rejected with a redirect to the sign-in page at ${last.href}`);
}

function locationOfLast({ visits }: HttpCall): URL | undefined {
  const last = visits.at(-1);
  return last && locationOf(last.response, last.url);
}

/** The page that a sign-in leads to need not exist, as long as it does not turn the user away. */
function rejectSignInPage(signIn: SignIn, { url, response }: Page, sent?: SignInForm): void {
  if (/^40[13]$/.test(response.status))
    throw rejection(signIn, `was rejected: it led to ${url.href}, which answered HTTP ${response.status}`);
  const isSent = ({ user, password }: SignInForm): boolean => user === sent?.user && password === sent?.password;
  const forms = signInForms(response.text, url);
  if (forms.some(isSent)) throw rejection(signIn, 'was rejected, and got the form back');
  // A member's page may ask for the password too, as when it changes an email address.
  if (forms.some(({ user, isDoubtful }) => user && !isDoubtful) && !SIGN_OUT_WORDS.test(htmlAsText(response.text)))
    throw rejection(signIn, `was rejected, and got the sign-in form at ${url.href}`);
}

/** An app may send a signed-in user on to a front end that is not running. */
async function unlessUnreachable(call: HttpCall, load: () => Promise<Page>): Promise<Page | undefined> {
  try {
    return await load();
  } catch (error) {
    const next = locationOfLast(call);
    if (error instanceof HelperError && next && next.origin !== homeOf(call).origin) return undefined;
    throw error;
  }
}

async function open(call: HttpCall, address: string, seconds?: number): Promise<Page> {
  const options = { ...readOptions(['-L', '-H', ACCEPT_PAGES]), seconds };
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
