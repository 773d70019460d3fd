// These helpers give the fakes their answers, and check the calls and the mail that the fakes have got.

import type { Declaration } from '../core/declare.ts';
import { check, command } from '../core/declare.ts';
import { BYTES, rest, SECONDS, shownAs, TEXT, withDefault } from '../core/parameters.ts';
import { NEW_RESPONSE, WORKING_FOLDER } from '../core/shell-facts.ts';
import { fakesOf, giveAnswer } from '../fakes/giving.ts';
import { CALLS, type Kind, MAILS } from '../fakes/items.ts';
import { written } from '../json/exact.ts';

function waiter<Item>(name: `warden_${string}`, kind: Kind<Item>): Declaration {
  return check({
    name,
    parameters: { id: TEXT, pattern: TEXT, seconds: withDefault(SECONDS, '8') },
    summary: `A ${kind.noun} that fits the pattern comes within that many seconds. It becomes the last response`,
    shell: NEW_RESPONSE,
    find: async (args, invocation) => (await import('../fakes/awaiting.ts')).awaitItem(kind, args, invocation),
  });
}

function lister<Item>(name: `warden_${string}`, kind: Kind<Item>): Declaration {
  return command({
    name,
    parameters: {},
    summary: `Prints this plan's ${kind.noun}s as a JSON list`,
    run(_, { context }) {
      const items = kind.itemsIn(fakesOf(context).journal);
      return context.replies.printing(Buffer.from(`${written(items.map(kind.asJson))}\n`));
    },
  });
}

export const FAKE_HELPERS: Declaration[] = [
  command({
    name: 'warden_fake',
    parameters: {
      method: TEXT,
      url: TEXT,
      status: TEXT,
      more: shownAs('[body | --file path] [--times n] [--delay seconds] [-H header]…', rest(BYTES, 0)),
    },
    summary: 'Gives a fake its answer for that method and path. The status `drop` closes the connection',
    shell: WORKING_FOLDER,
    run: giveAnswer,
  }),
  waiter('warden_called', CALLS),
  waiter('warden_mailed', MAILS),
  lister('warden_calls', CALLS),
  lister('warden_inbox', MAILS),
];
