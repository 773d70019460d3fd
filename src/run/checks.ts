import { writeFileSync } from 'node:fs';
import { type Bytes, fromBytes, oneLine, shellQuote, shorten } from '../base/text.ts';
import type { Session } from '../session/session.ts';
import { serve } from './questions.ts';
import { AWAIT_TURN } from './script-file.ts';
import type { Setting, Supervisor } from './supervisor.ts';

const KEPT_OUTPUT = 64 * 1024;

/** Runs a `PREFLIGHT` or `RUNTIME_CHECKS` command as a plan's bash would, and says how it failed, if it did. */
export async function runCheck(
  command: string,
  session: Session,
  supervisor: Supervisor,
  setting: Setting,
): Promise<string | undefined> {
  const channel = supervisor.newChannel();
  const script = [
    AWAIT_TURN,
    session.environment.config.declarations,
    'source "$WARDEN_ENV_FILE"',
    `eval ${shellQuote(command)}`,
  ];
  writeFileSync(`${channel}.sh`, `${script.join('\n')}\n`);
  let output: Bytes = '';
  let recordedFailure = false;
  const { status, signal, cause } = await supervisor.launch({
    ...setting,
    owner: command,
    channel,
    listener: {
      output: (bytes) => {
        output = (output + bytes).slice(-KEPT_OUTPUT);
      },
      message: (message) => {
        if (!serve(session, channel, message) && message[0] === 'fail') recordedFailure = true;
      },
      caughtUp: () => {},
    },
  }).ended;
  if (status === 0 && !cause && !recordedFailure) return undefined;
  const lastLines = session.masker
    .mask(fromBytes(output))
    .replaceAll(`${channel}.sh`, 'bash')
    .trim()
    .split('\n')
    .slice(-3)
    .join('\n');
  const how = cause === 'timeout' ? 'timed out' : `failed (${signal ?? `status ${status}`})`;
  return `\`${command}\` ${how}${lastLines && `: ${shorten(oneLine(lastLines), 400)}`}`;
}
