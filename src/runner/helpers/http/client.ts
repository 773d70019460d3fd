// The way into the HTTP client. The first helper that needs the client loads it, since its libraries are slow to load.
import type { Invocation } from '../core/declare.ts';
import type { HttpCall } from './call.ts';

/** Makes a helper's handler of work on an `HttpCall`. The answer also brings the sender's session variables up to date. */
export function withHttp<Args, Outcome>(
  work: (args: Args, call: HttpCall) => Outcome | Promise<Outcome>,
): (args: Args, invocation: Invocation) => Promise<Outcome> {
  return async (args, { request, context }) => {
    const call = new (await import('./call.ts')).HttpCall(request, context);
    try {
      return await work(args, call);
    } finally {
      context.replies.runWithAnswer(request, call.lastWords);
    }
  };
}
