// A journey is one request with its redirects. It decides what each hop carries, and where the last answer goes.

import { basename } from 'node:path';
import { HelperError } from '../../../base/errors.ts';
import type { PassingSecrets } from '../../../base/secrets/passing.ts';
import { type Bytes, fromBytes } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { HelperContext } from '../core/context.ts';
import type { ShellField } from '../core/shell-facts.ts';
import {
  httpUrl,
  inFull,
  isWorthSaving,
  pathAsWritten,
  redirected,
  type Step,
  takeUser,
  targetOf,
  underHostHeader,
} from './addresses.ts';
import type { Exchange } from './exchanges.ts';
import type { Answered, Hop } from './hop.ts';
import { type Header, headersIn, type Options, readHeader } from './options.ts';
import { type Payload, payloadOf, withBoundary } from './payload.ts';
import type { PlanFiles } from './plan-files.ts';
import { RequestCookies } from './request-cookies.ts';
import type { Response } from './response.ts';
import { SavedFile } from './saved-file.ts';
import { basicHeader, type HttpSession, overridden } from './session.ts';

const MOST_REDIRECTS = 50;
const SENT_KEPT = 100_000;
/** curl needs the password itself for these schemes. */
const CURLS_SCHEMES = /^--(digest|ntlm|negotiate|anyauth|aws)/;

export interface Sending {
  method: string;
  /** The address is a URL, or a path under SERVER_URL. */
  address: string;
  options: Options;
  /** The body has this content type, unless a header says otherwise. */
  type?: string;
  /** Only this origin gets credentials. By default it is the origin of the address. */
  home?: string;
  isEnough?: Hop['isEnough'];
}

export interface Visit {
  url: URL;
  /** The cookies that the answer has set, as `name=value`. */
  cookies: Bytes[];
  response: Response;
}

/** A journey needs these parts of `HttpCall`, which it cannot import without making a circle. */
interface Caller {
  request: Request<ShellField>;
  context: HelperContext;
  session: HttpSession;
  files: PlanFiles;
  secrets: PassingSecrets;
  jar: Bytes;
  visits: Visit[];
  loadCookies(): void;
  sendHop(hop: Hop): Promise<Answered>;
  deliver(name: Bytes, content: Buffer): void;
}

export class Journey {
  private readonly options: Options;
  private readonly first: Step;
  private readonly home: string;
  /** The user is `name:password`, from `-u` or from the address. */
  private readonly user?: Bytes;
  /** The payload is absent if there is no body, or if only curl can make the body. */
  private readonly payload?: Payload;
  private readonly partsForCurl: Bytes[];
  private readonly ownHeaders: ReturnType<typeof readHeader>[];
  private readonly cookies: RequestCookies;
  private readonly deadline: number;

  constructor(
    private readonly call: Caller,
    private readonly sending: Sending,
  ) {
    const { request, files, secrets } = call;
    const { options } = sending;
    const address = inFull(sending.address, request.text('base'));
    const url = httpUrl(address);
    const userInUrl = takeUser(url);
    this.options = options;
    this.user = options.user ?? userInUrl;
    this.home = sending.home ?? url.origin;
    this.deadline = Date.now() + 1000 * (options.seconds || Number.POSITIVE_INFINITY);

    const payload = options.parts.length > 0 ? payloadOf(options.parts, files) : undefined;
    this.partsForCurl = payload ? [] : options.parts.flatMap(([option, value]) => [`--${option}`, value]);
    if (options.dataInQuery && this.partsForCurl.length > 0) this.partsForCurl.push('-G');
    if (options.dataInQuery && payload) url.search += (url.search && '&') + fromBytes(payload.bytes);
    else this.payload = payload;
    for (const [, value] of options.parts) secrets.inBody(fromBytes(value));
    if (this.payload) secrets.inBody(fromBytes(this.payload.bytes));

    const method = options.method ?? sending.method;
    const path = pathAsWritten(address, options.keepsDots);
    this.first = { method, url, path, hasBody: true, isTrusted: url.origin === this.home };
    this.ownHeaders = options.headers
      .flatMap((line) => (line.startsWith('@') ? files.read(line.slice(1)).split(/\r?\n/).filter(Boolean) : [line]))
      .map(readHeader)
      .map(([name, value]) => [name, /^content-type$/i.test(name) ? withBoundary(value, this.payload) : value]);
    call.loadCookies();
    this.cookies = new RequestCookies(call, options, url);
  }

  async follow(exchange: Exchange): Promise<Response> {
    const { call, options, cookies, first } = this;
    exchange.title = `${first.method} ${first.url.origin}${targetOf(first)}`;
    exchange.sent = fromBytes(this.payload?.bytes.slice(0, SENT_KEPT) ?? '');
    const output = this.outputName();
    const isFile = output !== undefined && !call.files.isSendersOwn(output);
    const savesTo = isFile ? new SavedFile(call.files, output, options.decodes ?? false) : undefined;
    let heads = '';
    for (let step = first, count = 0; ; count++) {
      const hop = this.hopOf(step, savesTo);
      const { response, printed } = await call.sendHop(hop);
      call.visits.push({ url: step.url, response, cookies: this.takeCookies(hop, response) });
      heads += response.head;
      const next = options.follows ? redirected(step, response, options, this.home) : undefined;
      if (!next) {
        if (options.headOutput) call.deliver(options.headOutput, Buffer.from(heads, 'latin1'));
        if (output && !isFile) this.print(output, response);
        if (options.cookieOutput) call.deliver(options.cookieOutput, cookies.asFile());
        if (printed?.length) call.deliver('-', printed);
        return response;
      }
      if (count >= (options.mostRedirects ?? MOST_REDIRECTS))
        throw new HelperError(`it was redirected over ${count} times`);
      step = next;
    }
  }

  private hopOf(step: Step, savesTo: SavedFile | undefined): Hop {
    const { options, payload, user, deadline } = this;
    const { context, request } = this.call;
    const { hasBody, isTrusted } = step;
    return {
      ...step,
      headers: this.headersOf(step),
      body: hasBody && payload ? Buffer.from(payload.bytes, 'latin1') : undefined,
      options,
      forCurl: [
        ...options.forCurl,
        ...(hasBody ? this.partsForCurl : []),
        ...(user !== undefined && this.curlSignsIn && isTrusted ? ['-u', user] : []),
      ],
      savesTo,
      isEnough: this.sending.isEnough,
      deadline,
      signal: context.signalOf(request),
    };
  }

  private get curlSignsIn(): boolean {
    return this.options.forCurl.some((word) => CURLS_SCHEMES.test(word));
  }

  /** The request's own headers replace the session's, and those replace the usual ones. */
  private headersOf({ url, hasBody, isTrusted }: Step): Header[] {
    const { request, session, secrets } = this.call;
    const { user, options } = this;
    const usual: Header[] = [
      ['User-Agent', 'warden'],
      ['Accept', options.parts.some(([option]) => option === 'json') ? 'application/json' : '*/*'],
    ];
    const type = this.sending.type ?? this.payload?.type;
    if (type) usual.push(['Content-Type', type]);
    const credentials = overridden(
      session.headersFor(request),
      user === undefined ? [] : [this.curlSignsIn ? ['Authorization', undefined] : basicHeader(user)],
    );
    const own = this.ownHeaders.filter(
      ([name]) => isTrusted || !(/^host$/i.test(name) || secrets.isSecretHeader(name)),
    );
    const others = overridden(overridden(usual, isTrusted ? credentials : []), own);
    const cookie = this.cookies.headerFor(underHostHeader(url, others), isTrusted);
    const hasOwnCookie = own.some(([name]) => /^cookie$/i.test(name));
    const headers = cookie && !hasOwnCookie ? overridden(others, [['Cookie', cookie]]) : others;
    return headers.filter(([name]) => hasBody || !/^content-/i.test(name));
  }

  private takeCookies({ url, headers }: Hop, response: Response): Visit['cookies'] {
    const { session, files, jar } = this.call;
    const lines = headersIn(response.headers, 'set-cookie');
    if (lines.length === 0) return [];
    const pairs = this.cookies.take(lines, underHostHeader(url, headers));
    if (jar) session.cookies.save(files, jar);
    return pairs;
  }

  private outputName(): Bytes | undefined {
    const { savesByName, output, outputFolder, makesFolders } = this.options;
    const name = savesByName ? basename(this.first.url.pathname) : output;
    if (savesByName && !name) throw new HelperError('-O needs an address that ends in a name');
    const path = name && name !== '-' && outputFolder ? `${outputFolder}/${name}` : name;
    if (path && makesFolders) this.call.files.makeFolderOf(path);
    return path;
  }

  /** Has the sender write the body to an output that only it can open. Only `--compressed` decodes it, as in curl. */
  private print(output: Bytes, response: Response): void {
    if (!isWorthSaving(response, this.options)) return;
    this.call.deliver(output, this.options.decodes ? response.bytes : response.raw);
  }
}
