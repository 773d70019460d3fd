// Works out where a request goes, at first and after each redirect.
import { HelperError } from '../../../base/errors.ts';
import { type Bytes, fromBytes } from '../../../base/text.ts';
import { type Header, headerIn, type Options } from './options.ts';
import type { Response } from './response.ts';

const REDIRECT = /^30[12378]$/;
const STAND_INS: Record<string, string> = { '%25': '%', '%5C': '\\', '%00': '.' };

/** A step holds the parts of a request that can change from one redirect to the next. */
export interface Step {
  method: string;
  url: URL;
  /** If set, this path is sent in place of the URL's own, which parsing has normalized. */
  path?: string;
  hasBody: boolean;
  /** The request goes to the origin that the plan named, so it may carry credentials. */
  isTrusted: boolean;
}

export function inFull(address: string, base: string): string {
  if (/^[a-z]+:\/\//i.test(address)) return address;
  if (/^([\w.-]+:\d+|localhost)([/?]|$)/.test(address)) return `http://${address}`;
  if (!base) throw new HelperError('a path needs SERVER_URL');
  return `${base.replace(/\/$/, '')}/${address.replace(/^\//, '')}`;
}

/** A URL resolves `%2e%2e` and backslashes. curl does not, and a check that a traversal is refused has to send one. */
export function pathAsWritten(address: string, keepsDots: boolean = false): string | undefined {
  const path = /^\w+:\/\/[^/?#]*([^?#]*)/.exec(address)?.[1] ?? '';
  if (!keepsDots && !/%2e|\\/i.test(path)) return undefined;
  const hidden = path.replace(/[%\\]/g, encodeURIComponent).replaceAll('.', keepsDots ? '%00' : '.');
  return new URL(`http://host${hidden}`).pathname.replace(/%(25|5C|00)/g, (code) => STAND_INS[code] as string);
}

/** Returns the path and the query that go in a request's first line. */
export function targetOf({ url, path }: Pick<Step, 'url' | 'path'>): string {
  return (path ?? url.pathname) + url.href.slice(url.origin.length + url.pathname.length).replace(/#.*/s, '');
}

export function httpUrl(text: string, from?: URL): URL {
  const url = URL.canParse(text, from?.href) ? new URL(text, from) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new HelperError(`${text} is no http or https address`);
  return url;
}

/** Returns the URL with the host of the `Host` header, since curl matches cookies against that name. */
export function underHostHeader(url: URL, headers: readonly Header[]): URL {
  const host = headerIn(headers, 'host');
  return host ? Object.assign(new URL(url), { host }) : url;
}

export function takeUser(url: URL): Bytes | undefined {
  const user = url.username || url.password ? `${url.username}:${url.password}` : undefined;
  Object.assign(url, { username: '', password: '' });
  return user?.replace(/%([\da-f]{2})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

export function locationOf(response: Response, from: URL): URL | undefined {
  const location = REDIRECT.test(response.status) ? headerIn(response.headers, 'location') : undefined;
  return location ? httpUrl(fromBytes(location), from) : undefined;
}

/** Like curl, warden saves neither a redirect that it follows, nor a 304, which says that the file is still good. */
export function isWorthSaving({ status, headers }: Response, { follows, dropsErrors }: Options): boolean {
  if (dropsErrors && Number(status) >= 400) return false;
  return status !== '304' && !(follows && REDIRECT.test(status) && headerIn(headers, 'location'));
}

export function redirected(step: Step, response: Response, options: Options, home: string): Step | undefined {
  const { keepsPost, trustsAll = false } = options;
  const url = locationOf(response, step.url);
  if (!url) return undefined;
  takeUser(url);
  const status = Number(response.status);
  const becomesGet =
    step.method === 'POST' ? status <= 303 && !keepsPost.includes(status) : status === 303 && step.method !== 'HEAD';
  const isTrusted = trustsAll || url.origin === home;
  return { url, isTrusted, method: becomesGet ? 'GET' : step.method, hasBody: step.hasBody && !becomesGet };
}
