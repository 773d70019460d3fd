// A session holds one user's cookies, headers and credentials, which all of a plan's processes share.

import { type Bytes, shellQuote } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { ShellField } from '../core/shell-facts.ts';
import { Cookies } from './cookies.ts';
import type { Header } from './options.ts';

/** A plan reads these variables for its own curl, and may assign them. */
const VARIABLES = { token: 'WARDEN_AUTH_TOKEN', basic: 'WARDEN_AUTH_BASIC', jar: 'WARDEN_AUTH_COOKIE_JAR' } as const;
const KEYS = Object.keys(VARIABLES) as (keyof Credentials)[];

export type Credentials = Record<keyof typeof VARIABLES, Bytes>;
export const NO_CREDENTIALS: Credentials = { token: '', basic: '', jar: '' };

export class HttpSession {
  readonly cookies = new Cookies();
  /** The plan has set these headers with `warden_set_header`. */
  headers: Header[] = [];
  /** This is the strategy of the latest sign-in. */
  signedInBy = '';
  private current = NO_CREDENTIALS;
  /** For each sign-in and sign-out, this keeps what the variables held in the shell that made it. */
  private readonly replaced: Credentials[] = [];

  /** While a session is `new`, the `custom` strategy's function decides what is sent. */
  constructor(public state: 'new' | 'signed in' | 'signed out') {}

  /** Returns the credentials in the sender's variables, with fresh values for any that a later sign-in replaced. */
  credentialsOf(request: Request<ShellField>): Credentials {
    const own = variablesOf(request);
    const since = this.replaced.slice(request.number('changes'));
    for (const key of KEYS) if (since.some((old) => old[key] === own[key])) own[key] = this.current[key];
    return own;
  }

  change(request: Request<ShellField>, credentials: Credentials): void {
    this.replaced.push(variablesOf(request));
    this.current = credentials;
  }

  /** A sign-in's credentials are sent in its own way, even if the plan named that strategy for the one call. */
  strategyFor(request: Request<ShellField>): string {
    const { token, basic } = this.credentialsOf(request);
    const isFromSignIn = (token || basic) && token === this.current.token && basic === this.current.basic;
    return isFromSignIn && this.state === 'signed in' ? this.signedInBy : strategyOf(request);
  }

  /** Returns bash that brings the sender's variables up to date, or nothing if they already are. */
  newsFor(request: Request<ShellField>): Bytes {
    return request.number('changes') === this.replaced.length ? '' : this.asExports(this.credentialsOf(request));
  }

  asExports(credentials: Credentials = this.current): Bytes {
    const pairs = KEYS.map((key) => `${VARIABLES[key]}=${shellQuote(credentials[key])}`);
    return `export ${pairs.join(' ')} _warden_changes=${this.replaced.length}\n`;
  }

  /** Returns the headers that say who the sender is, except for cookies. */
  headersFor(request: Request<ShellField>): Header[] {
    return overridden(this.strategyHeaders(request), this.headers);
  }

  /** A header without a value takes the earlier one away. */
  setHeader(header: [name: string, value: Bytes | undefined]): void {
    this.headers = overridden(this.headers, [header]);
  }

  /** After a sign-in, a header that the plan has set for an earlier user may not hide the new one's. */
  dropHeadersLike(request: Request<ShellField>): void {
    const own = this.strategyHeaders(request).filter(([name]) => name !== 'Origin');
    this.headers = overridden(
      this.headers,
      own.map(([name]) => [name, undefined]),
    );
  }

  private strategyHeaders(request: Request<ShellField>): Header[] {
    const { token, basic } = this.credentialsOf(request);
    const strategy = this.strategyFor(request);
    const origin = request.bytes('origin');
    const line = (value: Bytes): Bytes => value.replace(/[\r\n]/g, '');
    const all: (Header | false | '' | undefined)[] = [
      (strategy === 'jwt-bearer' || usesCookies(strategy)) && token && ['Authorization', `Bearer ${line(token)}`],
      strategy === 'api-key' && token && [request.text('keyHeader') || 'X-API-Key', line(token)],
      strategy === 'basic-auth' && basic && basicHeader(basic),
      usesCookies(strategy) && this.state === 'signed in' && origin && ['Origin', origin],
    ];
    return all.filter((one): one is Header => Boolean(one));
  }
}

function variablesOf(request: Request<ShellField>): Credentials {
  return Object.fromEntries(KEYS.map((key) => [key, request.bytes(key) ?? ''])) as Credentials;
}

export function strategyOf(request: Request<ShellField>): string {
  return request.text('strategy') || 'cookie-session';
}

function usesCookies(strategy: string): boolean {
  return /^(cookie-session|jwt-cookie|form)$/.test(strategy);
}

export function basicHeader(userAndPassword: Bytes): Header {
  return ['Authorization', `Basic ${Buffer.from(userAndPassword, 'latin1').toString('base64')}`];
}

/** A later header replaces the earlier ones of its name. One without a value only takes them away. */
export function overridden(earlier: readonly Header[], later: readonly [string, Bytes | undefined][]): Header[] {
  const names = new Set(later.map(([name]) => name.toLowerCase()));
  return [
    ...earlier.filter(([name]) => !names.has(name.toLowerCase())),
    ...later.filter((header): header is Header => header[1] !== undefined),
  ];
}
