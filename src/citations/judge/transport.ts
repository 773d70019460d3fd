import { unescape as percentDecoded } from 'node:querystring';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { codeOf, messageOf } from '../../base/errors.ts';
import { isLoopback, type JudgeSettings } from './core/settings.ts';
import type { Fields } from './parameters.ts';
import type { Message } from './prompt.ts';
import { type Reply, readReply } from './reply.ts';

/** A server's padding defeats undici's own timeouts, so `send` keeps the deadline. */
const LIMITS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: 16e6 };

/** Sends one chat completion, within the deadline. */
export class Transport {
  private readonly agent: Dispatcher;
  private readonly target: Dispatcher.RequestOptions;

  constructor(private readonly settings: JudgeSettings) {
    const { url, key } = settings;
    const basic =
      url.username && `Basic ${Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString('base64')}`;
    const authorization = basic || (key && `Bearer ${key}`);
    const headers = { 'content-type': 'application/json', ...(authorization && { authorization }) };
    this.target = { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers };
    // What is meant for a judge on this machine must not leave it through a proxy.
    const hasProxy = Object.entries(process.env).some(
      ([name, proxy]) => /^https?_proxy$/i.test(name) && proxy && (!isLoopback(url.href) || isLoopback(proxy)),
    );
    this.agent = hasProxy ? new EnvHttpProxyAgent({ ...LIMITS, proxyTunnel: true }) : new Agent(LIMITS);
  }

  async send(fields: Fields, messages: Message[]): Promise<Reply> {
    const { url, timeoutMs } = this.settings;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    try {
      const body = JSON.stringify({ ...fields, messages });
      const reply = await this.agent.request({ ...this.target, body, signal: deadline.signal });
      return readReply({ status: reply.statusCode, headers: reply.headers, text: await reply.body.text() });
    } catch (error) {
      const what = deadline.signal.aborted
        ? `no reply within ${timeoutMs / 1000} s (WARDEN_NLI_TIMEOUT)`
        : `the connection to ${url.host} failed (${messageOf(error) || codeOf(error)})`;
      return { outcome: { kind: 'transient', what } };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Ends the calls in flight. */
  abort(): void {
    this.agent.destroy().catch(() => {});
  }
}
