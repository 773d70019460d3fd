// The shell of `warden up`. Its helpers work as in a plan, and their results are printed and not recorded.

import { scanPieces } from '../base/pieces.ts';
import { indent } from '../base/text.ts';
import { Jq } from '../checks/jq.ts';
import { maskResult, spelledOut } from '../events/result.ts';
import { STATUS_SYMBOLS } from '../events/status.ts';
import { HELPERS } from '../helpers/catalog.ts';
import type { Box } from '../sandbox/box/box.ts';
import type { Lease } from '../sandbox/lease.ts';
import type { Shells } from '../services/shells.ts';
import { baseVariables } from '../session/plan-variables.ts';
import { Assistant } from './assistant.ts';
import { type Answerer, answerFrom, controlService, serve } from './questions.ts';
import type { Held } from './tries.ts';

/** Returns its status. */
export async function openShell(
  box: Box,
  shells: Shells,
  lease: Lease,
  print: (text: string) => void,
): Promise<number> {
  const { environment } = lease;
  const { prelude, declarations } = environment;
  const mask = (text: string): string => environment.masker.mask(text);
  const add = (held: Held, inTry: string | undefined): void => {
    if (assistant.tries.hold(inTry, held) || !('status' in held)) return;
    const { status, name, detail } = spelledOut(maskResult(held, mask));
    print(`${STATUS_SYMBOLS[status]} ${name}${detail && `\n${indent(detail, '    ')}`}`);
  };
  // The shell borrows the channel, and the mark, of a command that only waits.
  const answerer: Answerer = async (question, asked) =>
    question.about === 'service'
      ? controlService(lease, question)
      : (answerFrom(undefined, question) ?? assistant.answer(asked));
  const holder = shells.run('read -r', environment, {
    staysOpen: true,
    hear: (message, channel) => {
      if (serve(message, channel, environment, answerer)) return;
      if (message.kind === 'result') add(message, message.inTry);
      else if (!assistant.hear(message) && message.kind === 'helper' && !message.inTry) print(mask(message.name));
    },
  });
  const replay = (path: string): void => scanPieces(path, (piece) => print(mask(piece.trimEnd())));
  const assistant = new Assistant(holder.shell, lease, new Jq(), { add, replay, evidence: () => {}, attach: () => {} });
  const files = new Set(Array.from(HELPERS.values(), ({ file }) => `source "$WARDEN_LIB/${file}.sh"`));
  const lines = [
    'unset BASH_ENV',
    `ulimit -S -x ${holder.shell.mark}`,
    prelude,
    declarations,
    'source "$WARDEN_ENV_FILE"',
    ...files,
  ];
  const start = environment.workspace.write('up.sh', `${lines.join('\n')}\nPS1='sandbox \\W \\$ '\n`);
  // Without a terminal, bash takes its commands from stdin.
  const args = process.stdin.isTTY ? ['--rcfile', start, '-i'] : ['-s'];
  try {
    const env = { ...baseVariables(environment), WARDEN_CHANNEL: holder.shell.channel, BASH_ENV: start };
    return await box.shell(args, environment.home.root, env);
  } finally {
    assistant.checker.close();
    await holder.stop();
  }
}
