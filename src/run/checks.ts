import { writeFileSync } from 'node:fs';
import { type Bytes, fromBytes, oneLine, shellQuote, shorten } from '../base/text.ts';
import { AWAIT_TURN } from './script-file.ts';
import type { Setting, Supervisor } from './supervisor.ts';

const KEPT_OUTPUT = 64 * 1024;

/** Runs a `PREFLIGHT` or `RUNTIME_CHECKS` command as a plan's bash would, and says how it failed, if it did. */
export async function runCheck(
  command: string,
  supervisor: Supervisor,
  setting: Setting,
  { declarations, mask }: { declarations: string; mask(text: string): string },
): Promise<string | undefined> {
  const channel = supervisor.newChannel();
  writeFileSync(
    `${channel}.sh`,
    `${AWAIT_TURN}\n${declarations}\nsource "$WARDEN_ENV_FILE"\neval ${shellQuote(command)}\n`,
  );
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
      message: ([kind, reply]) => {
        recordedFailure ||= kind === 'fail';
        // A check has no state to read, and must not wait for it.
        if (kind === 'ask')
          writeFileSync(
            channel.replace(/[^/]*$/, () => reply),
            'n',
          );
      },
      caughtUp: () => {},
    },
  }).ended;
  if (status === 0 && !cause && !recordedFailure) return undefined;
  const lastLines = mask(fromBytes(output)).replaceAll(`${channel}.sh`, 'bash').trim().split('\n').slice(-3).join('\n');
  const how = cause === 'timeout' ? 'timed out' : `failed (${signal ?? `status ${status}`})`;
  return `\`${command}\` ${how}${lastLines && `: ${shorten(oneLine(lastLines), 400)}`}`;
}
