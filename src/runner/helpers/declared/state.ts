// These helpers save and read state, and the floors and ceilings that are kept in it.

import { UsageError } from '../../../base/errors.ts';
import type { Declaration } from '../core/declare.ts';
import { check, command } from '../core/declare.ts';
import { BYTES, optional, shownAs, TEXT } from '../core/parameters.ts';

function boundCheck(kind: 'floor' | 'ceiling', summary: string): Declaration {
  return check({
    name: `warden_${kind}`,
    parameters: { name: TEXT, value: TEXT, margin: optional(TEXT) },
    summary,
    traits: ['state'],
    find({ name, value, margin = '' }, { request: { inTry }, context }) {
      const { plan } = context.parts;
      if (!name || !plan) throw new UsageError(`warden_${kind} needs a name, and works only in a plan`);
      const reading = { kind, name, value, margin };
      const { status, detail, isReading, effect } = plan.bounds.compare(
        reading,
        plan.job,
        context.tries.stateIn(inTry),
      );
      if (effect) context.add(effect, inTry);
      if (isReading) context.add({ name, value: value.trim(), note: '' }, inTry);
      return { status, name: `${name} holds its ${kind}`, detail };
    },
  });
}

export const STATE_HELPERS: Declaration[] = [
  boundCheck('floor', 'The value is not below the first one bound, less the margin'),
  boundCheck('ceiling', 'The value is not above the first one bound, plus the margin'),
  command({
    name: 'warden_save_state',
    parameters: { key: BYTES, value: BYTES },
    summary: 'Saves any bytes but NUL, for later plans and runs',
    traits: ['state'],
    run({ key, value }, { request, context }) {
      if (!key) throw new UsageError('warden_save_state needs a key');
      context.tries.stateIn(request.inTry)?.set(key, value);
    },
  }),
  command({
    name: 'warden_get_state',
    parameters: { key: BYTES, usual: shownAs('[default]', optional(BYTES)) },
    summary: 'Prints exactly what was saved',
    traits: ['state'],
    run: ({ key, usual }, { request, context }) => context.tries.stateIn(request.inTry)?.get(key) ?? usual,
  }),
];
