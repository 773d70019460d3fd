import { EnvHttpProxyAgent } from 'undici';
import { codeOf, messageOf } from '../base/errors.ts';
import type { Fields } from './parameters.ts';
import type { Message } from './prompt.ts';
import { type Reply, readReply } from './reply.ts';
import type { JudgeSettings } from './settings.ts';

const LARGEST_REPLY = 16e6;

/** Sends one chat completion, within the deadline. */
export class Transport {
  // Padding defeats undici's own timeouts, so each call has an abort signal instead.
  private readonly agent = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: LARGEST_REPLY });
  private readonly headers: Record<string, string>;

  constructor(private readonly settings: JudgeSettings) {
    const { url, key } = settings;
    const basic =
      url.username && `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64')}`;
    const authorization = basic || (key && `Bearer ${key}`);
    this.headers = { 'content-type': 'application/json', ...(authorization && { authorization }) };
  }

  async send(fields: Fields, messages: Message[]): Promise<Reply> {
    const { url, timeoutMs } = this.settings;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    try {
      const { statusCode, headers, body } = await this.agent.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: 'POST',
        headers: this.headers,
        body: JSON.stringify({ ...fields, messages }),
        signal: deadline.signal,
      });
      return readReply({ status: statusCode, headers, text: await body.text() });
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
