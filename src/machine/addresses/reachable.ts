// The addresses outside that a sealed sandbox may reach.

import { UserError } from '../../base/errors.ts';
import { isLoopbackHost } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';
import type { Address } from './protocol.ts';

const OPENROUTER = 'openrouter.ai:443';

/** Parses an entry of `WARDEN_REACH`, which is `host:port` or a URL. */
export function parseReach(entry: string): Address {
  const address = addressOf(entry);
  if (!address) throw new UserError(`WARDEN_REACH has '${entry}', and each entry is HOST:PORT, such as localhost:9000`);
  return address;
}

export function isSameAddress(a: Address, b: Address): boolean {
  return a.port === b.port && (a.host === b.host || (isLoopbackHost(a.host) && isLoopbackHost(b.host)));
}

/** The addresses that a call to a model may need: the judge's endpoint, OpenRouter and any proxy. */
export function modelAddresses(variables: Variables): Address[] {
  const proxies = Object.entries(variables).flatMap(([name, url]) => (/^(https?|all)_proxy$/i.test(name) && url) || []);
  return [variables.WARDEN_NLI_BASE_URL ?? '', OPENROUTER, ...proxies].flatMap((text) => addressOf(text.trim()) ?? []);
}

export function hostAndPort({ host, port }: Address): string {
  return `${host}:${port}`;
}

/** Reads `host:port` or a URL. */
export function addressOf(text: string): Address | undefined {
  const href = text.includes('://') ? text : `tcp://${text}`;
  const url = URL.canParse(href) ? new URL(href) : undefined;
  const port = Number(url?.port || { 'http:': 80, 'https:': 443 }[url?.protocol ?? '']);
  return url?.hostname && port ? { host: url.hostname.toLowerCase().replace(/^\[|\]$/g, ''), port } : undefined;
}
