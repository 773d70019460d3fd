// These helpers save and read state, and the floors and ceilings that are kept in it.

import { UsageError } from '../../../base/errors.ts';
import { asNumber, shorten } from '../../../base/text.ts';
import type { Bound } from '../core/bounds.ts';
import type { Declaration } from '../core/declare.ts';
import { check, command } from '../core/declare.ts';
import { BYTES, optional, rest, shownAs, TEXT } from '../core/parameters.ts';
import { WORKING_FOLDER } from '../core/shell-facts.ts';

function boundCheck(kind: 'floor' | 'ceiling', summary: string): Declaration {
  return check({
    name: `warden_${kind}`,
    parameters: { name: TEXT, value: TEXT, margin: optional(TEXT) },
    summary,
    traits: ['state'],
    find({ name, value: given, margin = '' }, { request: { inTry }, context }) {
      const { plan } = context.parts;
      if (!name || !plan) throw new UsageError(`warden_${kind} needs a name, and works only in a plan`);
      const title = `${name} holds its ${kind}`;
      const value = given.trim();
      const what = value ? `'${shorten(context.mask(value), 80)}' is not a number` : 'the value is empty';
      if (asNumber(value) === undefined) return { name: title, detail: `${what}, so nothing is bound` };
      if ((asNumber(margin.replace(/%$/, '') || '0') ?? -1) < 0)
        return { name: title, detail: `the margin must be a number of at least 0, or a percentage, not '${margin}'` };
      const bound: Bound = { kind, name, value, compare: (stored) => compareNumber(kind, value, stored, margin) };
      const { status, detail, effect } = plan.bounds.hold(bound, plan.job, context.tries.stateIn(inTry));
      if (effect) context.add(effect, inTry);
      context.add({ name, value, note: '' }, inTry);
      return { status, name: title, detail };
    },
  });
}

function compareNumber(
  kind: Bound['kind'],
  value: string,
  stored: string,
  margin: string,
): ReturnType<Bound['compare']> {
  const bound = Number(stored);
  const amount = Number(margin.replace(/%$/, ''));
  const slack = margin.endsWith('%') ? (Math.abs(bound) * amount) / 100 : amount;
  // The limit is rounded, since 0.8 - 0.1 is a little over 0.7 in binary.
  const limit = slack === 0 ? bound : Number((kind === 'floor' ? bound - slack : bound + slack).toPrecision(14));
  const passed = kind === 'floor' ? Number(value) >= limit : Number(value) <= limit;
  const [beyond, within, by] = kind === 'floor' ? ['below', 'at or above', 'less'] : ['above', 'at or below', 'plus'];
  const allowance = slack > 0 ? ` ${by} the margin of ${margin}` : '';
  return { passed, detail: `${value} is ${passed ? within : beyond} the ${kind} of ${stored}${allowance}` };
}

export const STATE_HELPERS: Declaration[] = [
  boundCheck('floor', 'The value is not below the floor by more than the margin. The first run binds the floor'),
  boundCheck('ceiling', 'The value is not above the ceiling by more than the margin. The first run binds the ceiling'),
  check({
    name: 'warden_scores',
    parameters: {
      name: TEXT,
      file: BYTES,
      words: shownAs('[--metric mean|macro-f1] [--margin m] [--above p]', rest(TEXT, 0)),
    },
    summary: 'The scored items in a file of JSON lines are no worse than the floor, which the first run binds',
    shell: WORKING_FOLDER,
    traits: ['state'],
    find: async (args, invocation) => (await import('../scores/checking.ts')).checkScores(args, invocation),
  }),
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
