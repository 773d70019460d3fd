// A warden command inside a plan shares the run's state and trail through these requests.
import { toBytes } from '../../../base/text.ts';
import { type Handler, inPlan } from '../core/context.ts';

export const getState: Handler = (request, { tries }) => tries.stateIn(request.inTry)?.get(request.bytes('key') ?? '');

export const setState: Handler = (request, { tries }) => {
  tries.stateIn(request.inTry)?.set(request.bytes('key') ?? '', request.bytes('value') ?? '');
  return '';
};

export const unsetState: Handler = (request, { tries }) =>
  tries.stateIn(request.inTry)?.unset(request.bytes('key') ?? '') ? '' : undefined;

/** A warden command is about to read `runs/`. */
export const opensTrail: Handler = (request, { parts }) => parts.lease?.outputs?.beginCommand(request.number('pid'));

/** A warden command has written files of its own to `runs/`. */
export const stored: Handler = (_, { parts }) => {
  parts.lease?.outputs?.endCommand();
  parts.plan?.runRecorder.keepStoredFiles();
};

export const failedDestructive: Handler = inPlan((_, plan) => {
  const id = plan.failedDestructivePlan();
  return id && toBytes(id);
});
