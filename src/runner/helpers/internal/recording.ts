// Takes the results and notes of `warden_pass` and its kin, and of a warden command inside a plan.

import type { Status } from '../../../records/events/status.ts';
import type { Handler } from '../core/context.ts';
import { UNSEEN_VALUE } from '../core/unseen.ts';

export const result: Handler = (request, context) => {
  const plain = { status: request.name as Status, name: request.text('name'), detail: request.text('detail') };
  if (plain.status === 'pass') return context.record(request, plain);
  context.record(request, { ...plain, expected: request.optional('expected'), actual: request.optional('actual') });
};

export const observe: Handler = (request, context) =>
  context.add({ ...request.texts('name', 'value', 'note'), series: request.optional('series') }, request.inTry);

export const note: Handler = (request, { parts }) => parts.emit({ type: 'note', text: request.text('text') });

export const progress: Handler = (request, { parts }) => parts.emit({ type: 'progress', text: request.text('text') });

export const damaged: Handler = (request, context) => context.damaged(request);

/** Fails a check in a child script whose value is empty, since the command that made it may have failed unseen. */
export const unseen: Handler = (request, context) => {
  context.record(request, { status: 'fail', name: request.text('name'), detail: UNSEEN_VALUE });
  return '';
};
