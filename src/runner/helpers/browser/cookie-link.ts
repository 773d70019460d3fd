// Keeps the cookies of a session's page and those of its HTTP helpers the same. Each side gets only what the other has
// changed, so neither undoes the other's work.

import type { BrowserContext, Cookie as PageCookie } from 'playwright-core';
import { Cookie } from 'tough-cookie';
import { fromBytes, toBytes } from '../../../base/text.ts';
import type { HttpCall } from '../http/call.ts';

const SAME_SITE: Record<string, PageCookie['sameSite']> = { strict: 'Strict', lax: 'Lax', none: 'None' };
const LONG_AGO = 1;

type ByPlace = Map<string, PageCookie>;

export class CookieLink {
  /** These hold each side's cookies as they were after the last exchange. */
  private inJar: ByPlace = new Map();
  private inPage: ByPlace = new Map();
  private latest: Promise<void> = Promise.resolve();

  constructor(private readonly context: BrowserContext) {}

  /** Asking the browser takes time, so a step does it only if the jar has changed. */
  async beforeStep(call: HttpCall): Promise<void> {
    call.loadCookies();
    if (changes(this.inJar, cookiesOf(call)).size > 0) await this.exchange(call);
  }

  /** Exchanges take turns, since a plan's background jobs share its session. */
  exchange(call: HttpCall): Promise<void> {
    const exchange = this.latest.then(() => this.exchangeNow(call));
    this.latest = exchange.catch(() => {});
    return exchange;
  }

  private async exchangeNow(call: HttpCall): Promise<void> {
    const inPage = await this.readPage();
    if (!inPage) return;
    call.loadCookies();
    const forPage = changes(this.inJar, cookiesOf(call));
    const forJar = [...changes(this.inPage, inPage)].flatMap(([place, cookie]) => (forPage.has(place) ? [] : cookie));
    for (const { value } of forJar) call.secrets.inCookie(value);
    call.session.cookies.put(forJar.map(forTheJar));
    if (forJar.length > 0 && call.jar) call.session.cookies.save(call.files, call.jar);
    this.inJar = cookiesOf(call);
    this.inPage = inPage;
    if (forPage.size > 0) await this.writePage(forPage);
  }

  /** The browser may refuse a cookie that the jar takes. That must not look as if the page had deleted it. */
  private async writePage(cookies: ByPlace): Promise<void> {
    await Promise.allSettled(Array.from(cookies.values(), (cookie) => this.context.addCookies([cookie])));
    const taken = await this.readPage();
    for (const place of cookies.keys()) {
      const cookie = taken?.get(place);
      if (cookie) this.inPage.set(place, cookie);
      else this.inPage.delete(place);
    }
  }

  /** Returns nothing once the page has been closed. */
  private readPage(): Promise<ByPlace | undefined> {
    return this.context.cookies().then(byPlace, () => undefined);
  }
}

/** Returns the cookies that are new or have changed. Those that have gone are given an end in the past. */
function changes(before: ByPlace, after: ByPlace): ByPlace {
  const isSame = (a: PageCookie, b?: PageCookie): boolean => a.value === b?.value && a.expires === b.expires;
  const changed = [...after].filter(([place, cookie]) => !isSame(cookie, before.get(place)));
  const gone = [...before].filter(([place]) => !after.has(place));
  return new Map([...changed, ...gone.map(([place, cookie]) => [place, { ...cookie, expires: LONG_AGO }] as const)]);
}

function byPlace(cookies: readonly PageCookie[]): ByPlace {
  return new Map(cookies.map((cookie) => [`${cookie.domain} ${cookie.path} ${cookie.name}`, cookie]));
}

function cookiesOf({ session }: HttpCall): ByPlace {
  return byPlace(session.cookies.all().map(forThePage));
}

/** The jar holds bytes, and the browser text. A domain that starts with a dot covers its subdomains. */
function forThePage(cookie: Cookie): PageCookie {
  const { key, value, domain, hostOnly, path, httpOnly, secure, sameSite } = cookie;
  const ends = cookie.expiryTime() ?? Number.POSITIVE_INFINITY;
  return {
    name: fromBytes(key),
    value: fromBytes(value),
    domain: `${hostOnly ? '' : '.'}${domain}`,
    path: path ?? '/',
    expires: Number.isFinite(ends) ? Math.min(Math.ceil(ends / 1000), 2 ** 37) : -1,
    httpOnly,
    secure,
    sameSite: SAME_SITE[sameSite ?? ''] ?? 'Lax',
  };
}

function forTheJar({ name, value, domain, path, expires, httpOnly, secure, sameSite }: PageCookie): Cookie {
  return new Cookie({
    key: toBytes(name),
    value: toBytes(value),
    domain: domain.replace(/^\./, ''),
    hostOnly: !domain.startsWith('.'),
    path,
    expires: expires < 0 ? 'Infinity' : new Date(1000 * expires),
    httpOnly,
    secure,
    sameSite: sameSite.toLowerCase(),
  });
}
