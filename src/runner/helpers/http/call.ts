// One call of an HTTP helper: its session, its requests with their redirects, and what it leaves behind.

import { basename } from 'node:path';
import { HelperError } from '../../../base/errors.ts';
import { getOrAdd } from '../../../base/groups.ts';
import { isLoopbackHost } from '../../../base/machine.ts';
import { PassingSecrets } from '../../../base/secrets/passing.ts';
import { type Bytes, fromBytes, shellQuote, toBytes } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { HelperContext } from '../core/context.ts';
import { perContext } from '../core/context.ts';
import type { ShellField } from '../core/shell-facts.ts';
import { httpUrl, inFull, pathAsWritten, redirected, type Step, takeUser, targetOf } from './addresses.ts';
import { Cookies } from './cookies.ts';
import { sendByCurl } from './curl.ts';
import { Direct, Untrusted } from './direct.ts';
import type { Exchange } from './exchanges.ts';
import { exchangesOf } from './exchanges.ts';
import type { Hop } from './hop.ts';
import { type Header, headersIn, type Options, readHeader } from './options.ts';
import { payloadOf, withBoundary } from './payload.ts';
import { PlanFiles } from './plan-files.ts';
import type { Response } from './response.ts';
import { basicHeader, HttpSession, overridden, strategyOf } from './session.ts';

const MOST_REDIRECTS = 50;
/** undici sets these itself, or refuses them. */
const CURLS_HEADERS = /^(transfer-encoding|content-length|connection|keep-alive|upgrade|expect)$/i;

export interface Sending {
  method: string;
  /** A URL, or a path under SERVER_URL. */
  address: string;
  options: Options;
  /** That of its body, unless a header says otherwise. */
  type?: string;
  /** It stops reading a body once this says so. */
  isEnough?: (soFar: Response) => boolean;
}

const FIRST_SESSION = 'default';

const sessionsOf = perContext(() => new Map<string, HttpSession>());
const directOf = perContext((context) => {
  const direct = new Direct(context.parts.environment.machine);
  context.closed.addEventListener('abort', () => direct.close());
  return direct;
});

export class HttpCall {
  readonly session: HttpSession;
  readonly files: PlanFiles;
  readonly secrets: PassingSecrets;
  /** The address of the last response, and how many cookies all have set. */
  url?: URL;
  cookiesSet = 0;
  /** Bash that the sender is to run. */
  private code: Bytes = '';
  private exchange?: Exchange;

  constructor(
    readonly request: Request<ShellField>,
    readonly context: HelperContext,
  ) {
    this.session = this.sessionNamed(request.text('session') || FIRST_SESSION);
    const { machine, masker, rules } = context.parts.environment;
    this.files = new PlanFiles(machine, request.text('cwd'));
    this.secrets = new PassingSecrets(masker, rules);
  }

  /** The file of WARDEN_AUTH_COOKIE_JAR, if there is one. */
  get jar(): Bytes {
    return this.session.credentialsOf(this.request).jar;
  }

  /** The function of the shell that runs curl for this session. */
  get curl(): string {
    return this.isCustom ? '_warden_custom_curl' : '_warden_curl';
  }

  private get isCustom(): boolean {
    return strategyOf(this.request) === 'custom' && this.session.state !== 'signed out';
  }

  get lastWords(): Bytes {
    return this.session.newsFor(this.request) + this.code;
  }

  /** The session that is left keeps what the plan has assigned to its variables. */
  switchTo(name: string): void {
    const { session, request } = this;
    session.change(request, session.credentialsOf(request));
    this.code += `export _warden_session=${toBytes(shellQuote(name))}\n${this.sessionNamed(name).asExports()}`;
  }

  private sessionNamed(name: string): HttpSession {
    return getOrAdd(
      sessionsOf(this.context),
      name,
      () => new HttpSession(name === FIRST_SESSION ? 'new' : 'signed out'),
    );
  }

  /** From here on it is the last request, even if it fails. */
  begin(title: string): Exchange {
    this.exchange ??= exchangesOf(this.context).begin(this.request);
    return Object.assign(this.exchange, { title, sent: '', response: undefined });
  }

  loadCookies(jar: Bytes = this.jar): void {
    if (jar) for (const { value } of this.session.cookies.load(this.files, jar)) this.secrets.inCookie(value);
  }

  async send(sending: Sending): Promise<Response> {
    const exchange = this.begin(`${sending.method} ${sending.address}`);
    try {
      const response = await this.follow(sending, exchange);
      exchangesOf(this.context).keep(exchange, response);
      return response;
    } catch (error) {
      if (!(error instanceof HelperError)) throw error;
      exchange.problem = error.message;
      throw new HelperError(`${exchange.title} got no complete answer: ${error.message}`);
    }
  }

  private async follow(sending: Sending, exchange: Exchange): Promise<Response> {
    const { options } = sending;
    const address = inFull(sending.address, this.request.text('base'));
    const [first, path] = [httpUrl(address), pathAsWritten(address, options.keepsDots)];
    const user = options.user ?? takeUser(first);
    let payload = options.parts.length > 0 ? payloadOf(options.parts, this.files) : undefined;
    const partsForCurl = payload ? [] : options.parts.flatMap(([option, value]) => [`--${option}`, value]);
    if (options.dataInQuery && payload) first.search += (first.search && '&') + fromBytes(payload.bytes);
    if (options.dataInQuery) payload = undefined;
    let step: Step = { method: options.method ?? sending.method, url: first, path, hasBody: true, isTrusted: true };
    Object.assign(exchange, {
      title: `${step.method} ${first.origin}${targetOf(step)}`,
      sent: fromBytes(payload?.bytes.slice(0, 1e5) ?? ''),
    });
    const own = options.headers.flatMap((line) => this.linesOf(line)).map(readHeader);
    for (const header of own) if (/^content-type$/i.test(header[0])) header[1] = withBoundary(header[1], payload);
    const usual: Header[] = [
      ['User-Agent', 'warden'],
      ['Accept', options.parts.some(([option]) => option === 'json') ? 'application/json' : '*/*'],
    ];
    const type = sending.type ?? payload?.type;
    if (type) usual.push(['Content-Type', type]);
    // curl needs the password itself for a scheme such as --digest.
    const userForCurl =
      user !== undefined && options.forCurl.some((word) => /^--(digest|ntlm|negotiate|anyauth|aws)/.test(word));
    const credentials = overridden(
      this.session.headersFor(this.request),
      user === undefined ? [] : [userForCurl ? ['Authorization', undefined] : basicHeader(user)],
    );
    for (const [, value] of options.parts) this.secrets.inBody(fromBytes(value));
    if (payload) this.secrets.inBody(fromBytes(payload.bytes));
    this.loadCookies();
    const deadline = Date.now() + 1000 * (options.seconds || Number.POSITIVE_INFINITY);
    let heads = '';
    for (let count = 0; ; count++) {
      const { url, hasBody, isTrusted } = step;
      const headers = overridden(
        overridden(usual, [
          ...(isTrusted ? credentials : []),
          ...this.cookieHeader(url, isTrusted ? options.cookies : []),
        ]),
        own.filter(([name]) => isTrusted || !(/^host$/i.test(name) || this.secrets.isSecretHeader(name))),
      ).filter(([name]) => hasBody || !/^content-/i.test(name));
      const forCurl = [
        ...options.forCurl,
        ...(hasBody && partsForCurl.length > 0 ? [...partsForCurl, ...(options.dataInQuery ? ['-G'] : [])] : []),
        ...(userForCurl && isTrusted ? ['-u', user] : []),
      ];
      const body = hasBody && payload ? Buffer.from(payload.bytes, 'latin1') : undefined;
      const signal = this.context.signalOf(this.request);
      const { response, printed } = await this.hop(
        { ...step, headers, body, options, forCurl, deadline, signal },
        sending,
      );
      heads += response.head;
      const next = options.follows ? redirected(step, response, options) : undefined;
      if (!next) {
        this.deliver(options.headOutput, Buffer.from(heads, 'latin1'));
        const name = options.savesByName ? basename(first.pathname) : options.output;
        const output = name && options.outputFolder ? `${options.outputFolder}/${name}` : name;
        if (output && options.makesFolders) this.files.makeFolderOf(output);
        this.deliver(output, response.bytes);
        if (printed?.length) this.deliver('-', printed);
        return response;
      }
      if (count >= (options.mostRedirects ?? MOST_REDIRECTS))
        throw new HelperError(`it was redirected over ${count} times`);
      step = next;
    }
  }

  private async hop(hop: Hop, { isEnough }: Sending): Promise<{ response: Response; printed?: Buffer }> {
    const { session, secrets } = this;
    secrets.inUrl(hop.url.href);
    secrets.inHeaders(hop.headers);
    secrets.inCurlWords(hop.forCurl);
    const sent = await this.route(hop, isEnough);
    const { headers, body } = sent.response;
    secrets.inResponse(sent.response, () => body.toString());
    const cookies = headersIn(headers, 'set-cookie');
    this.url = hop.url;
    this.cookiesSet += session.cookies.take(cookies, hop.url).length;
    if (cookies.length > 0 && this.jar) session.cookies.save(this.files, this.jar);
    return sent;
  }

  private async route(hop: Hop, isEnough: Sending['isEnough']): Promise<{ response: Response; printed?: Buffer }> {
    const { request } = this;
    const byCurl = (): ReturnType<typeof sendByCurl> =>
      sendByCurl(hop, hop.isTrusted ? this.curl : '_warden_curl', request, this.context, isEnough);
    const needsCurl =
      (this.isCustom && hop.isTrusted) ||
      hop.forCurl.length > 0 ||
      hop.method === 'CONNECT' ||
      hop.headers.some(([name]) => CURLS_HEADERS.test(name)) ||
      (request.text('proxy') !== '' && !isLoopbackHost(hop.url.hostname));
    if (needsCurl) return byCurl();
    try {
      return { response: await directOf(this.context).send(hop, isEnough) };
    } catch (error) {
      // curl knows this machine's authorities, and the variables that name others.
      if (!(error instanceof Untrusted)) throw error;
      if ((await this.context.runInShell(request, 'command -v curl >/dev/null')) !== 0) throw error;
      return byCurl();
    }
  }

  /** A cookie of `-b` replaces the session's of that name. */
  private cookieHeader(url: URL, given: readonly Bytes[]): Header[] {
    const pairsOf = (cookies: Cookies): Bytes[] => cookies.sentTo(url).map((cookie) => cookie.cookieString());
    const own = given.flatMap((text) =>
      text.includes('=') ? text.split(/; */) : pairsOf(new Cookies(text && this.files.readIfPresent(text))),
    );
    const names = new Set(own.map((pair) => pair.split('=', 1)[0]));
    const pairs = [...pairsOf(this.session.cookies).filter((pair) => !names.has(pair.split('=', 1)[0])), ...own];
    return pairs.length > 0 ? [['Cookie', pairs.join('; ')]] : [];
  }

  private linesOf(header: Bytes): Bytes[] {
    return header.startsWith('@') ? this.files.read(header.slice(1)).split(/\r?\n/).filter(Boolean) : [header];
  }

  private deliver(name: Bytes | undefined, content: Buffer): void {
    if (name === undefined || name === '/dev/null') return;
    if (!this.files.isSendersOwn(name)) this.files.write(name, content);
    else {
      const into = name === '-' ? '' : `>|${shellQuote(name)}`;
      this.code += `_warden_call print_once ${shellQuote(toBytes(this.context.replies.newFile(content)))} ${into}\n`;
    }
  }
}
