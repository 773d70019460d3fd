// Hand-written bash keeps the HTTP helpers informed through these requests.
import type { Handler } from '../core/context.ts';
import { withHttp } from '../http/client.ts';
import { exchangesOf } from '../http/exchanges.ts';

/** Every answer of the client brings the sender's variables up to date, and this one does nothing else. */
export const news: Handler = (request, context) => withHttp(() => '')(undefined, { request, context });

/** The plan's own function for the `custom` strategy has succeeded. */
export const signedIn: Handler = (request, context) =>
  withHttp(async (_, call) => {
    await (await import('../http/sign-in.ts')).finishCustomSignIn(call);
    return '';
  })(undefined, { request, context });

/** A background job is about to start. */
export const fork: Handler = (request, context) => exchangesOf(context).fork(request);

/** A `< <(…)` has started. */
export const input: Handler = (request, context) => void exchangesOf(context).inputs.add(request.number('pid'));
