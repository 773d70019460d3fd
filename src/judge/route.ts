import type { Response } from './reply.ts';
import { isLoopback } from './settings.ts';

export const LARGEST_REPLY = 16e6;

/** A way to reach the judge's address. */
export interface Route {
  post(body: string): { response: Promise<Response>; cancel(): void };
  /** Ends the calls in flight. */
  close(): void;
}

export type Headers = Record<string, string>;

/** undici follows the proxy variables. Node's own client cannot, but takes half the time to load and to run. */
export async function openRoute(url: URL, headers: Headers): Promise<Route> {
  // What is meant for a judge on this machine must not leave it through a proxy.
  const hasProxy = Object.entries(process.env).some(
    ([name, proxy]) => /^https?_proxy$/i.test(name) && proxy && (!isLoopback(url.href) || isLoopback(proxy)),
  );
  return hasProxy
    ? (await import('./proxied-route.ts')).proxiedRoute(url, headers)
    : (await import('./direct-route.ts')).directRoute(url, headers);
}
