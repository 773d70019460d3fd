// A session's cookies, and the file in which a plan's own curl finds them.
import { Cookie, CookieJar } from 'tough-cookie';
import type { Bytes } from '../../../base/text.ts';
import type { PlanFiles } from './plan-files.ts';

const HTTP_ONLY = '#HttpOnly_';

export class Cookies {
  private jar = new CookieJar(undefined, { looseMode: true });
  /** What the file held when it was last read or written. */
  private inFile?: Bytes;

  /** `text` is in curl's format, which was Netscape's. */
  constructor(text: Bytes = '') {
    this.read(text);
  }

  /** Those that a request to this address carries. */
  sentTo(url: URL): Cookie[] {
    return this.jar.getCookiesSync(url.href, { sort: true });
  }

  /** The newest of that name, on whatever path or host. */
  valueOf(name: Bytes): Bytes | undefined {
    return this.all().findLast(({ key }) => key === name)?.value;
  }

  /** Takes `Set-Cookie` headers, and returns the cookies that they have left. */
  take(lines: readonly Bytes[], url: URL): Cookie[] {
    return lines
      .flatMap((line) => this.jar.setCookieSync(line, url.href, { ignoreError: true }) ?? [])
      .filter((cookie) => cookie.TTL() > 0);
  }

  clear(): void {
    this.read('');
    this.inFile = undefined;
  }

  /** Whatever the plan has done to the file holds: it may have changed it, deleted it, or named another. */
  load(files: PlanFiles, name: Bytes): Cookie[] {
    const text = files.readIfPresent(name);
    if (text === this.inFile) return [];
    this.read(text ?? '');
    this.inFile = text;
    return this.all();
  }

  /** Returns those that it has left out. */
  save(files: PlanFiles, name: Bytes, isLeftOut?: (key: Bytes) => boolean): Cookie[] {
    const all = this.all();
    const leftOut = all.filter(({ key }) => isLeftOut?.(key));
    const lines = all.filter((cookie) => !leftOut.includes(cookie)).map(lineOf);
    this.inFile = ['# Netscape HTTP Cookie File', ...lines, ''].join('\n');
    files.write(name, Buffer.from(this.inFile, 'latin1'), 0o600);
    return leftOut;
  }

  /** Takes back those that `save` has left out, unless a newer one has their place. */
  restore(cookies: readonly Cookie[], files: PlanFiles, name: Bytes): void {
    for (const cookie of [...cookies, ...this.all()]) this.jar.store.putCookie(cookie, () => {});
    this.save(files, name);
  }

  private all(): Cookie[] {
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
        ...{ key, value, path, domain: host.replace(/^\./, ''), hostOnly: subdomains !== 'TRUE' },
        ...{ secure: secure === 'TRUE', httpOnly: line.startsWith(HTTP_ONLY) },
        expires: Number(ends) ? new Date(1000 * Number(ends)) : 'Infinity',
      });
      this.jar.store.putCookie(cookie, () => {});
    }
  }
}

function lineOf(cookie: Cookie): Bytes {
  const { httpOnly, hostOnly, domain, path, secure, key, value } = cookie;
  const ends = cookie.expiryTime() ?? Number.POSITIVE_INFINITY;
  const host = `${httpOnly ? HTTP_ONLY : ''}${hostOnly ? '' : '.'}${domain}`;
  const flag = (is: boolean): string => String(is).toUpperCase();
  const seconds = Number.isFinite(ends) ? Math.ceil(ends / 1000) : 0;
  return [host, flag(!hostOnly), path, flag(secure), seconds, key, value].join('\t');
}
