import { renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type Bytes, fromBytes, toBytes } from '../base/text.ts';
import type { Message } from '../events/frames.ts';
import { secretsOf } from '../secrets/rules.ts';
import type { Session } from '../session/session.ts';

/** Deals with the messages that mean the same from a plan and from a preflight check. False for any other. */
export function serve(session: Session, channel: string, [kind, replyName, a, b, c]: Message): boolean {
  if (kind === 'variable') {
    for (const secret of secretsOf(fromBytes(a), fromBytes(b))) session.masker.add(secret);
  } else if (kind === 'ask') {
    const answer = answerTo(session, a, b, c);
    const path = `${dirname(channel)}/${basename(replyName)}`;
    // The asker reads it as soon as it exists.
    writeFileSync(`${path}.part`, answer === undefined ? 'n' : `y${answer}`, 'latin1');
    renameSync(`${path}.part`, path);
  } else return false;
  return true;
}

/** Undefined is a "no". */
function answerTo(session: Session, question: string, a: Bytes, b: Bytes): Bytes | undefined {
  const { state, masker } = session;
  switch (question) {
    case 'get':
      return state.get(a);
    case 'set':
      if (a && !state.set(a, b)) {
        session.notice(
          `State key ${fromBytes(a)} holds a secret: plans can read it until this run ends, and it is not written to runs/.`,
        );
      }
      return '';
    case 'unset':
      return state.unset(a) ? '' : undefined;
    case 'secret':
      masker.add(fromBytes(a));
      return '';
    case 'failed-destructive': {
      const plan = session.failedDestructivePlan();
      return plan && toBytes(plan);
    }
    default:
      // The others ask only that everything before them has been dealt with.
      return '';
  }
}
