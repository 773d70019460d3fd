import { messageOf } from '../../base/errors.ts';
import { toBytes } from '../../base/text.ts';
import type { Request } from '../../events/request.ts';
import type { Caller, Handler } from '../caller.ts';
import { check, differing, type Finding, type Show } from '../check.ts';
import { asReply, type Reply } from '../replies.ts';
import { Unanswerable } from '../unanswerable.ts';
import type { Response } from './response.ts';

type Sending = Omit<typeof import('./sending.ts'), 'callFor'>;

/** The handler that runs this function of sending.ts. */
export function sending(name: keyof Sending): Handler {
  return async (request, caller) => {
    const helpers = await import('./sending.ts');
    const call = helpers.callFor(request, caller);
    let reply: Reply;
    try {
      reply = asReply(await helpers[name](call));
    } catch (error) {
      if (!(error instanceof Unanswerable)) throw error;
      reply = { refusal: messageOf(error) };
    }
    return { ...reply, code: call.lastWords + (reply.code ?? '') };
  };
}

export const fork: Handler = (request, { exchanges }) => exchanges.fork(request);

export const input: Handler = (request, { exchanges }) => void exchanges.inputs.add(request.number('pid'));

export const statusEq: Handler = (request, caller) =>
  checkResponse(request, caller, ({ status }) => differing(request.text('expected'), status, 'status'));

export const headerEq: Handler = (request, caller) =>
  checkResponse(request, caller, (response) =>
    differing(request.text('expected'), headerOf(response, request), `the ${request.text('header')} header`),
  );

export const body: Handler = (request, caller) => caller.replies.printing(responseFor(request, caller).body);

export const status: Handler = (request, caller) => `${responseFor(request, caller).status}\n`;

export const header: Handler = (request, caller) => toBytes(`${headerOf(responseFor(request, caller), request)}\n`);

function headerOf(response: Response, request: Request): string {
  const value = response.header(request.text('header'));
  if (value === undefined) throw new Unanswerable(`the response has no header ${request.text('header')}`);
  return value;
}

function checkResponse(request: Request, caller: Caller, find: (response: Response) => Finding): ReturnType<Handler> {
  return check(request, caller, (show) => find(responseFor(request, caller, show)));
}

/** The last response. `show` gets its exchange, as the evidence of a check that reads it. */
export function responseFor(request: Request, caller: Caller, show?: Show): Response {
  const exchange = caller.exchanges.meantBy(request);
  show?.(() => exchange.evidence(caller.mask));
  return exchange.answer;
}
