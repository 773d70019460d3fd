// Helpers reach the HTTP client through this file. It loads the client on first use, since its libraries load slowly.
import type { Invocation } from '../core/declare.ts';
import type { HttpCall } from './call.ts';

/** Turns work on an `HttpCall` into a handler, whose answer also updates the sender's session variables. */
export function withHttp<Args, Outcome>(
  work: (args: Args, call: HttpCall) => Outcome | Promise<Outcome>,
): (args: Args, invocation: Invocation) => Promise<Outcome> {
  return async (args, { request, context }) => {
    const call = new (await import('./call.ts')).HttpCall(request, context);
    try {
      await context.pages?.shareCookies(call.request);
      return await work(args, call);
    } finally {
      context.replies.runWithAnswer(request, call.lastWords);
    }
  };
}
