// Keeps a session's cookies, and the file in which a plan's own curl finds them.
import { Cookie, CookieJar } from 'tough-cookie';
import type { Bytes } from '../../../base/text.ts';
import type { PlanFiles } from './plan-files.ts';

const HTTP_ONLY = '#HttpOnly_';
const LATEST_DATE_MS = 8.64e15;

export class Cookies {
  private jar = new CookieJar(undefined, { looseMode: true });
  /** This is the text that the cookie file held when it was last read or written. */
  private inFile?: Bytes;

  /** Reads a cookie file as curl does: in Netscape's format, or as the headers that `-D` saved from `url`. */
  static inFile(text: Bytes, url: URL): Cookies {
    const cookies = new Cookies();
    cookies.read(text);
    cookies.take(text.match(/(?<=^set-cookie:).*/gim) ?? [], url);
    return cookies;
  }

  /** Every cookie, as `name=value`. */
  pairs(): Bytes[] {
    return this.all().map((cookie) => cookie.cookieString());
  }

  copy(): Cookies {
    const copy = new Cookies();
    copy.put(this.all());
    return copy;
  }

  /** Takes in another jar's cookies, each of which replaces those of its name. */
  overlay(other: Cookies, { onlyLasting = false }: { onlyLasting?: boolean }): void {
    const added = other.all().filter((cookie) => !onlyLasting || cookie.isPersistent());
    const kept = this.all().filter(({ key }) => !added.some((cookie) => cookie.key === key));
    this.jar.removeAllCookiesSync();
    this.put([...kept, ...added]);
  }

  sentTo(url: URL): Cookie[] {
    return this.jar.getCookiesSync(url.href, { sort: true });
  }

  /** Returns the value of the newest cookie of that name, on whatever path or host. */
  valueOf(name: Bytes): Bytes | undefined {
    return this.all().findLast(({ key }) => key === name)?.value;
  }

  /** Applies `Set-Cookie` headers, and returns the cookies that they set, without those that they delete. */
  take(lines: readonly Bytes[], url: URL): Cookie[] {
    return lines
      .flatMap((line) => Cookie.parse(line, { loose: true }) ?? [])
      .flatMap((cookie) => this.jar.setCookieSync(withFixedEnd(cookie), url.href, { ignoreError: true }) ?? [])
      .filter((cookie) => cookie.TTL() > 0);
  }

  clear(): void {
    this.read('');
    this.inFile = undefined;
  }

  /** Reloads the cookies if the plan has changed the file, deleted it or named another, and then returns them. */
  load(files: PlanFiles, name: Bytes): Cookie[] {
    const text = files.readIfPresent(name);
    if (text === this.inFile) return [];
    this.read(text ?? '');
    this.inFile = text;
    return this.all();
  }

  asText(cookies: readonly Cookie[] = this.all()): Bytes {
    return ['# Netscape HTTP Cookie File', ...cookies.map(lineOf), ''].join('\n');
  }

  /** Writes the cookie file, and returns the cookies that `isLeftOut` has kept out of it. */
  save(files: PlanFiles, name: Bytes, isLeftOut?: (key: Bytes) => boolean): Cookie[] {
    const all = this.all();
    const leftOut = all.filter(({ key }) => isLeftOut?.(key));
    this.inFile = this.asText(all.filter((cookie) => !leftOut.includes(cookie)));
    files.write(name, Buffer.from(this.inFile, 'latin1'), 0o600);
    return leftOut;
  }

  /** Takes back the cookies that `save` has left out, unless a newer one has their place. */
  restore(cookies: readonly Cookie[], files: PlanFiles, name: Bytes): void {
    this.put([...cookies, ...this.all()]);
    this.save(files, name);
  }

  /** Each cookie replaces the one of its name, domain and path. One whose end is past only takes that away. */
  put(cookies: readonly Cookie[]): void {
    for (const cookie of cookies) this.jar.store.putCookie(cookie, () => {});
  }

  all(): Cookie[] {
    let all: Cookie[] = [];
    this.jar.store.getAllCookies((_, found = []) => {
      all = found;
    });
    return all.filter((cookie) => (cookie.expiryTime() ?? Number.POSITIVE_INFINITY) > Date.now());
  }

  private read(text: Bytes): void {
    this.jar.removeAllCookiesSync();
    for (const line of text.split(/\r?\n/)) {
      const [host = '', subdomains, path, secure, ends, key, value = ''] = line.replace(HTTP_ONLY, '').split('\t');
      if (key === undefined || host.startsWith('#')) continue;
      const cookie = new Cookie({
        key,
        value,
        path,
        domain: host.replace(/^\./, ''),
        hostOnly: subdomains !== 'TRUE',
        secure: secure === 'TRUE',
        httpOnly: line.startsWith(HTTP_ONLY),
        expires: Number(ends) ? dateAt(1000 * Number(ends)) : 'Infinity',
      });
      this.put([cookie]);
    }
  }
}

/** tough-cookie counts a `Max-Age` from the cookie's last use, so a cookie that is sent often would never expire. */
function withFixedEnd(cookie: Cookie): Cookie {
  if (cookie.maxAge === null) return cookie;
  cookie.expires = dateAt(Number(cookie.maxAge) > 0 ? Date.now() + 1000 * Number(cookie.maxAge) : 0);
  cookie.maxAge = null;
  return cookie;
}

function dateAt(ms: number): Date {
  return new Date(Math.min(ms, LATEST_DATE_MS));
}

function lineOf(cookie: Cookie): Bytes {
  const { httpOnly, hostOnly, domain, path, secure, key, value } = cookie;
  const ends = cookie.expiryTime() ?? Number.POSITIVE_INFINITY;
  const host = `${httpOnly ? HTTP_ONLY : ''}${hostOnly ? '' : '.'}${domain}`;
  const flag = (is: boolean): string => String(is).toUpperCase();
  const seconds = Number.isFinite(ends) ? Math.ceil(ends / 1000) : 0;
  return [host, flag(!hostOnly), path, flag(secure), seconds, key, value].join('\t');
}
