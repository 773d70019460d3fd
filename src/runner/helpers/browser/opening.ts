// Opens a page by its address or its path.

import { HelperError } from '../../../base/errors.ts';
import { isLoopbackHost } from '../../../base/machine.ts';
import type { Address } from '../../../machine/addresses/protocol.ts';
import { addressOf, isSameAddress } from '../../../machine/addresses/reachable.ts';
import { causeOf, isTimeout, KEPT_OUT } from '../../../machine/browser/errors.ts';
import { targetOf } from '../../../machine/services/address.ts';
import { inFull } from '../http/addresses.ts';
import type { HttpCall } from '../http/call.ts';
import type { PageCall } from './call.ts';

export async function open(call: PageCall, address: string, ms: number = 0): Promise<void> {
  const { tab, pages } = call;
  const url = await urlOf(address, call.http);
  const page = tab.front ?? (await tab.context.newPage());
  const isSame = page.url() === url;
  // A change of the part after `#` keeps the document.
  const keepsDocument = !isSame && url.includes('#') && page.url().replace(/#.*/, '') === url.replace(/#.*/, '');
  if (!keepsDocument) tab.traffic.reset(page.mainFrame());
  call.startWait(Math.max(ms, call.usualMs));
  const options = { timeout: call.msLeft, waitUntil: 'commit' } as const;
  const error = await (isSame && url.includes('#') ? page.reload(options) : page.goto(url, options)).then(
    () => undefined,
    (error: unknown) => error,
  );
  if (tab.serverErrorIn()) await tab.loaded(call.msLeft).catch(() => {});
  tab.refuseErrorPage();
  if (!error) return tab.loaded(call.msLeft);
  if (isTimeout(error)) throw new HelperError(`${url} had not loaded ${call.waited}`);
  const cause = pages.tunnel.causeFor(url) ?? causeOf(error).replace(/ at \S+$/, '');
  const advice = cause === KEPT_OUT ? '. An address outside goes in WARDEN_REACH' : '';
  throw new HelperError(`${url} did not open: ${cause}${advice}`);
}

/** The browser runs outside the sandbox, so it must not be sent to this machine's files. */
async function urlOf(address: string, call: HttpCall): Promise<string> {
  if (address.startsWith('data:')) return address;
  const hasOtherScheme = /^\s*(?!https?:)[a-z][a-z+.-]*:(?!\d)/i.test(address);
  const url = hasOtherScheme ? address : inFull(address, await baseOf(call));
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new HelperError('it is no http or https address');
  return new URL(url).href;
}

async function baseOf(call: HttpCall): Promise<string> {
  const { app, base: server } = call.request.texts('app', 'base');
  const address = addressOf(app);
  return address && (!server || (await isAppThere(address, call))) ? app : server;
}

/** APP_URL is often only the address that the app puts in its links, and may be that of the live site. */
async function isAppThere(address: Address, { request, context }: HttpCall): Promise<boolean> {
  const { graph, variables, reachable, machine } = context.parts.environment;
  const started = graph.flatMap((one) => (one.start && one.name !== 'server' && targetOf(one, variables)) || []);
  const isSetByPlan = request.text('app') !== variables.APP_URL;
  if (isSetByPlan || [...started, ...reachable].some((one) => isSameAddress(one, address))) return true;
  if (variables.WARDEN_SANDBOX_FILE) return false;
  if (!isLoopbackHost(address.host)) return !isLoopbackHost(addressOf(request.text('base'))?.host ?? '');
  return machine.connect(address).then(
    (socket) => Boolean(socket.destroy()),
    () => false,
  );
}
