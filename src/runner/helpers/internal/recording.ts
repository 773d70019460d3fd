// Takes the results and notes of `warden_pass` and its kin, and of a warden command inside a plan.

import type { Status } from '../../../records/events/status.ts';
import { type Handler, perContext } from '../core/context.ts';
import { UNSEEN_VALUE } from '../core/unseen.ts';

/** How often each name has been used. The turns of a loop share a name, and each needs a history of its own. */
const usesOf = perContext(() => new Map<string, number>());

export const result: Handler = (request, context) => {
  const given = request.text('name');
  const name = request.text('numbered') ? numbered(given, usesOf(context)) : given;
  const plain = { status: request.name as Status, name, detail: request.text('detail') };
  if (plain.status === 'pass') return context.record(request, plain);
  const values = { expected: request.optional('expected'), actual: request.optional('actual') };
  context.record(request, { ...plain, ...values, folder: request.optional('cwd') });
};

function numbered(name: string, uses: Map<string, number>): string {
  const turn = (uses.get(name) ?? 0) + 1;
  uses.set(name, turn);
  return turn > 1 ? `${name} (${turn})` : name;
}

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
