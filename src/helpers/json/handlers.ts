import { existsSync } from 'node:fs';
import { toBytes } from '../../base/text.ts';
import type { Request } from '../../events/request.ts';
import type { Handler } from '../caller.ts';
import { check } from '../check.ts';
import { type Response, Responses } from '../http/responses.ts';
import { Unanswerable } from '../unanswerable.ts';
import { compareJson, jsonValue } from './compare.ts';
import type { Input } from './jq-worker.ts';

export const equals: Handler = (request, caller) => {
  const [subject, json] = [request.text('filter'), request.optional('json')];
  const response = caller.responses.seenAfter(request.text('after'));
  const filter = { subject, variables: request.variables() };
  return check(
    request,
    caller,
    async () => {
      try {
        const { isEqual, ...values } = await compareJson(
          caller.parts.jq,
          inputOf(request, response),
          filter,
          request.text('expected'),
          caller.signalOf(request),
        );
        return isEqual ? undefined : { detail: subject, ...values };
      } catch (error) {
        throw error instanceof Unanswerable ? new Unanswerable(`${subject}: ${error.message}`) : error;
      }
    },
    () =>
      json !== undefined
        ? [{ kind: 'query', title: 'The JSON', text: json }]
        : response
          ? [response.evidence(caller.mask)]
          : [],
  );
};

export const read: Handler = async (request, caller) => {
  const input = inputOf(request, caller.responses.seenAfter(request.text('after')));
  const filter = { subject: request.text('filter'), variables: request.variables() };
  return toBytes(`${await jsonValue(caller.parts.jq, input, filter, caller.signalOf(request))}\n`);
};

function inputOf(request: Request, response: Response | undefined): Input {
  const text = request.optional('json');
  if (text !== undefined) return { text };
  const { bodyPath } = Responses.answered(response);
  // curl makes no file for an empty body.
  return existsSync(bodyPath) ? { path: bodyPath } : { text: '' };
}
