import type { Bytes } from '../../../base/text.ts';
import { Cookies } from './cookies.ts';
import type { Options } from './options.ts';
import type { PlanFiles } from './plan-files.ts';
import type { HttpSession } from './session.ts';

interface Owner {
  session: HttpSession;
  files: PlanFiles;
  /** The file of the session's cookies, if there is one. */
  jar: Bytes;
}

/**
 * Holds one request's cookies. A request that reads a file with `-b` is for another user than the session's, so the
 * session learns nothing from its answers. If it also writes its cookies with `-c`, it gets none of the session's.
 */
export class RequestCookies {
  private readonly jar: Cookies;
  /** These pairs come from `-b name=value`. */
  private readonly pairs: Bytes[];

  constructor({ session, files, jar }: Owner, { cookies, cookieOutput, dropsSessionCookies }: Options, url: URL) {
    const isSessions = (name: Bytes): boolean => jar !== '' && files.absolute(name) === files.absolute(jar);
    const names = cookies.filter((text) => text && !text.includes('=') && !isSessions(text));
    this.pairs = cookies.filter((text) => text.includes('=')).flatMap((text) => text.split(/; */));
    if (names.length === 0) this.jar = session.cookies;
    else this.jar = cookieOutput ? new Cookies() : session.cookies.copy();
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

  /** Applies `Set-Cookie` headers, and returns the cookies that they set and do not delete, as `name=value`. */
  take(lines: readonly Bytes[], url: URL): Bytes[] {
    return this.jar.take(lines, url).map((cookie) => cookie.cookieString());
  }

  asFile(): Buffer {
    return Buffer.from(this.jar.asText(), 'latin1');
  }
}
