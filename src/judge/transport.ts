import { unescape as percentDecoded } from 'node:querystring';
import { codeOf, messageOf } from '../base/errors.ts';
import type { Fields } from './parameters.ts';
import type { Message } from './prompt.ts';
import { type Reply, readReply } from './reply.ts';
import { openRoute, type Route } from './route.ts';
import type { JudgeSettings } from './settings.ts';

/** Sends one chat completion, within the deadline. */
export class Transport {
  private readonly route: Promise<Route>;

  constructor(private readonly settings: JudgeSettings) {
    const { url, key } = settings;
    const basic =
      url.username && `Basic ${Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString('base64')}`;
    const authorization = basic || (key && `Bearer ${key}`);
    this.route = openRoute(url, { 'content-type': 'application/json', ...(authorization && { authorization }) });
  }

  async send(fields: Fields, messages: Message[]): Promise<Reply> {
    const { url, timeoutMs } = this.settings;
    const { response, cancel } = (await this.route).post(JSON.stringify({ ...fields, messages }));
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      cancel();
    }, timeoutMs);
    try {
      return readReply(await response);
    } catch (error) {
      const what = isLate
        ? `no reply within ${timeoutMs / 1000} s (WARDEN_NLI_TIMEOUT)`
        : `the connection to ${url.host} failed (${messageOf(error) || codeOf(error)})`;
      return { outcome: { kind: 'transient', what } };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Ends the calls in flight. */
  abort(): void {
    void this.route.then((route) => route.close());
  }
}
