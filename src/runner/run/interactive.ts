// The shell of `warden up`. Its helpers work as in a plan, and their results are printed and not recorded.

import type { Box } from '../../machine/box/box.ts';
import type { Lease } from '../../machine/sandbox/lease.ts';
import { baseVariables } from '../../project/home/plan-variables.ts';
import { HELPERS } from '../../project/vocabulary/helpers.ts';
import type { SharedServices } from './shared-services.ts';

/** Opens the shell in the box, and returns its exit status once the user leaves it. */
export async function openShell(
  box: Box,
  shared: SharedServices,
  lease: Lease,
  print: (text: string) => void,
): Promise<number> {
  const { environment } = lease;
  // The shell borrows the channel, and the mark, of a command that only waits.
  const holder = shared.shells.run('read -r', environment, {
    staysOpen: true,
    helpersFor: shared.helpersWith({ lease }, print),
  });
  const files = new Set(Array.from(HELPERS.values(), ({ file }) => `source "$WARDEN_LIB/${file}.sh"`));
  const lines = [
    'unset BASH_ENV',
    `ulimit -S -x ${holder.shell.mark}`,
    environment.prelude,
    environment.declarations,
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
    await holder.stop();
  }
}
