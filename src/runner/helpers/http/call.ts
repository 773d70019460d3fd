// An `HttpCall` is one call of an HTTP helper. It finds the session, picks the route of each request, and collects the
// bash that the calling shell runs afterwards.

import { HelperError } from '../../../base/errors.ts';
import { isLoopbackHost } from '../../../base/machine.ts';
import { PassingSecrets } from '../../../base/secrets/passing.ts';
import { type Bytes, shellQuote, toBytes } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { HelperContext } from '../core/context.ts';
import { perContext } from '../core/context.ts';
import type { ShellField } from '../core/shell-facts.ts';
import { Connections, Untrusted } from './connections.ts';
import { sendByCurl } from './curl.ts';
import { sendDirectly } from './direct.ts';
import type { Exchange } from './exchanges.ts';
import { exchangesOf } from './exchanges.ts';
import type { Answered, Hop } from './hop.ts';
import { Journey, type Sending, type Visit } from './journey.ts';
import { PlanFiles } from './plan-files.ts';
import type { Response } from './response.ts';
import { HttpSession } from './session.ts';
import { FIRST_SESSION } from './session-names.ts';

/** These headers change how a request is framed, which the direct route decides by itself. */
const CURLS_HEADERS = /^(transfer-encoding|content-length|connection|keep-alive|upgrade|expect)$/i;
/** Node would send any other method in capitals, or open a tunnel. */
const NODES_METHODS = /^(?!CONNECT$)[A-Z]+$/;

const sessionsOf = perContext(() => new Map<string, HttpSession>());
const connectionsOf = perContext((context) => {
  const connections = new Connections(context.parts.environment.machine);
  context.closed.addEventListener('abort', () => connections.close());
  return connections;
});

export class HttpCall {
  readonly session: HttpSession;
  readonly files: PlanFiles;
  readonly secrets: PassingSecrets;
  /** This lists the answers that the call has got, in order, redirects included. */
  readonly visits: Visit[] = [];
  /** The sender runs this bash when it gets the helper's answer. */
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

  /** This is the file that WARDEN_AUTH_COOKIE_JAR names, or empty if there is none. */
  get jar(): Bytes {
    return this.session.credentialsOf(this.request).jar;
  }

  /** This names the bash function that runs curl for this session. */
  get curl(): string {
    return this.isCustom ? '_warden_custom_curl' : '_warden_curl';
  }

  get lastVisit(): Visit {
    return this.visits.at(-1) as Visit;
  }

  get isCustom(): boolean {
    return this.session.strategyFor(this.request) === 'custom' && this.session.state !== 'signed out';
  }

  get lastWords(): Bytes {
    return this.session.newsFor(this.request) + this.code;
  }

  /** Moves the shell to another session. The old one keeps what the plan has assigned to its variables. */
  switchTo(name: string): void {
    const { session, request } = this;
    session.change(request, session.credentialsOf(request));
    this.code += `export _warden_session=${toBytes(shellQuote(name))}\n${this.sessionNamed(name).asExports()}`;
  }

  private sessionNamed(name: string): HttpSession {
    return sessionsOf(this.context).getOrInsertComputed(
      name,
      () => new HttpSession(name === FIRST_SESSION ? 'new' : 'signed out'),
    );
  }

  /** From here on this call's request is the last one, even if it fails. */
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
      const response = await new Journey(this, sending).follow(exchange);
      exchangesOf(this.context).keep(exchange, response);
      return response;
    } catch (error) {
      if (!(error instanceof HelperError)) throw error;
      exchange.problem = error.message;
      throw new HelperError(`${exchange.title} got no complete answer: ${error.message}`);
    }
  }

  /** Makes an earlier response of this call the last one again. */
  keep(title: string, response: Response): void {
    this.begin(title).response = response;
  }

  /** Sends one request by the route that it needs, and learns the secrets that pass. */
  async sendHop(hop: Hop): Promise<Answered> {
    const { secrets } = this;
    secrets.inUrl(hop.url.href);
    secrets.inHeaders(hop.headers);
    secrets.inCurlWords(hop.forCurl);
    const answered = await this.route(hop);
    secrets.inResponse(answered.response, () => answered.response.text);
    return answered;
  }

  /** Writes what an option such as `-D` asks for. `-` is the sender's output. */
  deliver(name: Bytes, content: Buffer): void {
    if (name === '/dev/null') return;
    if (!this.files.isSendersOwn(name)) this.files.write(name, content);
    else {
      const into = name === '-' ? '' : `>|${shellQuote(name)}`;
      this.code += `_warden_call print_once ${shellQuote(toBytes(this.context.replies.newFile(content)))} ${into}\n`;
    }
  }

  private async route(hop: Hop): Promise<Answered> {
    const { request, context } = this;
    const byCurl = (): Promise<Answered> =>
      sendByCurl(hop, hop.isTrusted ? this.curl : '_warden_curl', request, context);
    const needsCurl =
      (this.isCustom && hop.isTrusted) ||
      hop.forCurl.length > 0 ||
      hop.savesTo?.isDecoded ||
      !NODES_METHODS.test(hop.method) ||
      hop.headers.some(([name]) => CURLS_HEADERS.test(name)) ||
      (request.text('proxy') !== '' && !isLoopbackHost(hop.url.hostname));
    if (needsCurl) return byCurl();
    try {
      return { response: await sendDirectly(hop, connectionsOf(context)) };
    } catch (error) {
      // curl knows this machine's authorities, and the variables that name others.
      if (!(error instanceof Untrusted)) throw error;
      if ((await context.runInShell(request, 'command -v curl >/dev/null')) !== 0) throw error;
      return byCurl();
    }
  }
}
