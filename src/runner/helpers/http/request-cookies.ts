import type { Bytes } from '../../../base/text.ts';
import { Cookies } from './cookies.ts';
import type { Options } from './options.ts';
import type { PlanFiles } from './plan-files.ts';

/**
 * Holds one request's cookies. A request that names a file with `-b` or `-c` is for another user than the session's.
 * So it works on a copy of the session's cookies, and the session learns nothing from its answers.
 */
export class RequestCookies {
  private readonly jar: Cookies;
  /** These pairs come from `-b name=value`. */
  private readonly pairs: Bytes[];

  constructor(session: Cookies, { cookies, cookieOutput, dropsSessionCookies }: Options, files: PlanFiles, url: URL) {
    const names = cookies.filter((text) => text && text !== '/dev/null' && !text.includes('='));
    this.pairs = cookies.filter((text) => text.includes('=')).flatMap((text) => text.split(/; */));
    this.jar = names.length > 0 || cookieOutput ? session.copy() : session;
    for (const name of names) {
      const inFile = Cookies.inFile(files.readIfPresent(name) ?? '', url);
      this.jar.overlay(inFile, { onlyLasting: dropsSessionCookies });
    }
  }

  /** A pair of `-b` replaces the jar's cookie of that name. Like any credential, it goes only to a trusted origin. */
  headerFor(url: URL, isTrusted: boolean): Bytes {
    const own = isTrusted ? this.pairs : [];
    const names = own.map((pair) => pair.split('=', 1)[0]);
    const kept = this.jar.sentTo(url).filter(({ key }) => !names.includes(key));
    return [...kept.map((cookie) => cookie.cookieString()), ...own].join('; ');
  }

  /** Applies `Set-Cookie` headers, and returns how many cookies they set, without those that they delete. */
  take(lines: readonly Bytes[], url: URL): number {
    return this.jar.take(lines, url).length;
  }

  asFile(): Buffer {
    return Buffer.from(this.jar.asText(), 'latin1');
  }
}
