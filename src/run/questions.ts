import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { type Bytes, toBytes } from '../base/text.ts';
import type { Asked, Message, Question } from '../events/messages.ts';
import { asExports, readDotenv } from '../home/dotenv.ts';
import { ring } from '../process/pipes.ts';
import type { Lease } from '../sandbox/lease.ts';
import type { JobEnvironment } from '../services/job-environment.ts';
import type { RunState } from '../session/run-state.ts';

/** Undefined is a "no", and so is a refusal, which gives its reason. */
export type Answer = Bytes | undefined | { refusal: string };
export type Answerer = (question: Question, asked: Asked) => Answer | Promise<Answer>;

/** Deals with the messages that mean the same from a plan and from a command of the config. False for any other. */
export function serve(message: Message, channel: string, lease: JobEnvironment, answerer: Answerer): boolean {
  const { masker, rules } = lease;
  if (message.kind === 'secret') masker.add(message.text);
  else if (message.kind === 'variable')
    for (const secret of rules.secretsOfItem(message.name, message.key, message.value)) masker.add(secret);
  else if (message.kind === 'ask') {
    const path = `${dirname(channel)}/${basename(message.reply)}`;
    const { question } = message;
    const answer = question.about === 'dotenv' ? exportsOf(question.path, lease) : answerer(question, message);
    if (answer instanceof Promise) void answer.then((later) => reply(path, channel, later));
    else reply(path, channel, answer);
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

export async function controlService(
  lease: Lease,
  { action, name }: Extract<Question, { about: 'service' }>,
): Promise<Answer> {
  const refusal = await lease.control(action, name);
  return refusal ? { refusal } : '';
}

function exportsOf(path: string, { readdress, enclosure }: JobEnvironment): Answer {
  try {
    return toBytes(asExports(readDotenv(path, enclosure.pathOf(path)), readdress));
  } catch (error) {
    return { refusal: messageOf(error) };
  }
}

function reply(path: string, channel: string, answer: Answer): void {
  // A late answer may find the run over.
  if (!existsSync(dirname(path))) return;
  // The asker reads it as soon as it exists.
  writeFileSync(
    `${path}.part`,
    typeof answer === 'string' ? `y${answer}` : `n${toBytes(answer?.refusal ?? '')}`,
    'latin1',
  );
  renameSync(`${path}.part`, path);
  ring(`${channel}.bell`);
}
