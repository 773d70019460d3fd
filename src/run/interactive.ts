// The shell of `warden up`. Its helpers work as in a plan, and their results are printed and not recorded.
import { indent } from '../base/text.ts';
import { maskResult } from '../events/result.ts';
import { STATUS_SYMBOLS } from '../events/status.ts';
import type { Result } from '../events/types.ts';
import { HELPERS } from '../plans/helpers.ts';
import type { Box } from '../sandbox/box.ts';
import { baseVariables } from '../session/plan-variables.ts';
import type { Lease } from './lease.ts';
import { answerFrom, controlService } from './questions.ts';
import type { Stage } from './stage.ts';

/** Returns its status. */
export async function openShell(box: Box, stage: Stage, lease: Lease, print: (text: string) => void): Promise<number> {
  const { environment, prelude, declarations } = lease.environment;
  const show = (unmasked: Result): void => {
    const { status, name, detail } = maskResult(unmasked, (text) => environment.masker.mask(text));
    print(`${STATUS_SYMBOLS[status]} ${name}${detail && `\n${indent(detail, '    ')}`}`);
  };
  // The shell borrows the channel of a command that only waits.
  const holder = stage.run('read -r', lease.environment, {
    staysOpen: true,
    onResult: show,
    answerer: (question) =>
      question.about === 'service' ? controlService(lease, question) : answerFrom(undefined, question),
  });
  const files = new Set(Array.from(HELPERS.values(), ({ file }) => `source "$WARDEN_LIB/${file}.sh"`));
  const lines = [
    'unset BASH_ENV',
    prelude,
    declarations,
    'source "$WARDEN_ENV_FILE"',
    ...files,
    "PS1='sandbox \\W \\$ '",
  ];
  const start = environment.workspace.write('up.sh', `${lines.join('\n')}\n`);
  // Without a terminal, bash takes its commands from stdin.
  const args = process.stdin.isTTY ? ['--rcfile', start, '-i'] : ['-s'];
  try {
    const env = { ...baseVariables(environment), WARDEN_CHANNEL: holder.shell.channel, BASH_ENV: start };
    return await box.shell(args, environment.home.root, env);
  } finally {
    await holder.stop();
  }
}
