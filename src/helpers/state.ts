// State, and the floors and ceilings that are kept in it.
import { toBytes } from '../base/text.ts';
import { type Handler, inPlan } from './caller.ts';

export const get: Handler = (request, { tries }) => tries.stateIn(request.inTry)?.get(request.bytes('key') ?? '');

export const set: Handler = (request, { tries, parts }) => {
  const key = request.bytes('key');
  if (key) tries.stateIn(request.inTry)?.set(key, request.bytes('value') ?? '');
  else parts.outlet.fault('_usage', 'warden_save_state needs a key', request);
  return '';
};

export const unset: Handler = (request, { tries }) =>
  tries.stateIn(request.inTry)?.unset(request.bytes('key') ?? '') ? '' : undefined;

export const bound: Handler = inPlan((request, { bounds, job }, caller) => {
  const { inTry } = request;
  const reading = { kind: request.name as 'floor' | 'ceiling', ...request.texts('name', 'value', 'margin') };
  const { status, detail, isReading, effect } = bounds.compare(reading, job, caller.tries.stateIn(inTry));
  if (effect) caller.add(effect, inTry);
  if (isReading) caller.add({ name: reading.name, value: reading.value.trim(), note: '' }, inTry);
  return toBytes(`${status} ${detail}`);
});

/** A warden command is about to read `runs/`. */
export const opensTrail: Handler = (request, { parts }) => parts.lease?.outputs?.beginCommand(request.number('pid'));

/** A warden command has written files of its own to `runs/`. */
export const stored: Handler = (_, { parts }) => {
  parts.lease?.outputs?.endCommand();
  parts.plan?.session.keepStoredFiles();
};

export const failedDestructive: Handler = inPlan((_, plan) => {
  const id = plan.failedDestructivePlan();
  return id && toBytes(id);
});
