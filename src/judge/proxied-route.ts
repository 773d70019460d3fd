import { EnvHttpProxyAgent } from 'undici';
import { type Headers, LARGEST_REPLY, type Route } from './route.ts';

export function proxiedRoute(url: URL, headers: Headers): Route {
  // A server's padding defeats undici's own timeouts, so the caller keeps the deadline.
  const agent = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: LARGEST_REPLY });
  const target = { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers };
  return {
    post(body) {
      const cancelling = new AbortController();
      const response = agent
        .request({ ...target, body, signal: cancelling.signal })
        .then(async (reply) => ({ status: reply.statusCode, headers: reply.headers, text: await reply.body.text() }));
      return { response, cancel: () => cancelling.abort() };
    },
    close: () => void agent.destroy().catch(() => {}),
  };
}
