import { renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Bytes } from '../base/text.ts';
import type { Message, Question } from '../events/messages.ts';
import type { RunState } from '../session/run-state.ts';
import type { JobEnvironment } from './job-environment.ts';

/** Undefined is a "no". */
export type Answer = Bytes | undefined;
export type Answerer = (question: Question) => Answer | Promise<Answer>;

/** Deals with the messages that mean the same from a plan and from a command of the config. False for any other. */
export function serve(message: Message, channel: string, lease: JobEnvironment, answerer: Answerer): boolean {
  const { masker, rules } = lease.environment;
  if (message.kind === 'secret') masker.add(message.text);
  else if (message.kind === 'variable')
    for (const secret of rules.secretsOf(message.name, message.value)) masker.add(secret);
  else if (message.kind === 'ask') {
    const path = `${dirname(channel)}/${basename(message.reply)}`;
    const { question } = message;
    const answer = question.about === 'readdress' ? lease.readdress(question.text) : answerer(question);
    if (answer instanceof Promise) void answer.then((later) => reply(path, later));
    else reply(path, answer);
  } else return false;
  return true;
}

/** Answers questions about state. Any other gets a "no". */
export function answerFrom(state: Pick<RunState, 'get' | 'set' | 'unset'> | undefined, question: Question): Answer {
  switch (question.about) {
    case 'get':
      return state?.get(question.key);
    case 'set':
      if (question.key) state?.set(question.key, question.value);
      return '';
    case 'unset':
      return state?.unset(question.key) ? '' : undefined;
    default:
      return question.about === 'sync' ? '' : undefined;
  }
}

function reply(path: string, answer: Answer): void {
  // The asker reads it as soon as it exists.
  writeFileSync(`${path}.part`, answer === undefined ? 'n' : `y${answer}`, 'latin1');
  renameSync(`${path}.part`, path);
}
