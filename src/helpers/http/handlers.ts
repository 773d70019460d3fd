import { readFileSync } from 'node:fs';
import { ifPresent } from '../../base/files.ts';
import type { Request } from '../../events/request.ts';
import type { Caller, Handler } from '../caller.ts';
import { check, differing, type Finding } from '../check.ts';
import { Unanswerable } from '../unanswerable.ts';
import { type Response, Responses } from './responses.ts';

export const made: Handler = (request, { responses }) =>
  responses.add({
    ...request.texts('file', 'after', 'method', 'url', 'body'),
    pid: request.number('pid'),
    status: request.number('status'),
  });

export const statusEq: Handler = (request, caller) =>
  checkResponse(request, caller, ({ status }) => differing(request.text('expected'), status, 'status'));

export const headerEq: Handler = (request, caller) =>
  checkResponse(request, caller, (response) => {
    const { expected, header } = request.texts('expected', 'header');
    const actual = response.header(header);
    if (actual === undefined) throw new Unanswerable(`the response has no header ${header}`);
    return differing(expected, actual, header);
  });

export const body: Handler = (request, { responses }) =>
  ifPresent(() => readFileSync(Responses.answered(responses.seenAfter(request.text('after'))).bodyPath, 'latin1')) ??
  '';

function checkResponse(request: Request, caller: Caller, find: (response: Response) => Finding): ReturnType<Handler> {
  const response = caller.responses.seenAfter(request.text('after'));
  return check(
    request,
    caller,
    () => find(Responses.answered(response)),
    () => (response ? [response.evidence(caller.mask)] : []),
  );
}
