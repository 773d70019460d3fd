import { join } from 'node:path';
import { SHELL_DIR } from '../base/installation.ts';
import { shellQuote } from '../base/text.ts';
import { secretNamesSetBy } from '../secrets/rules.ts';
import type { Configured } from '../session/environment.ts';

const source = (path: string): string => `source ${shellQuote(path)}`;

export const AWAIT_TURN: string = source(join(SHELL_DIR, 'await-turn.sh'));
export const RECLAIM_SCRIPT: string = join(SHELL_DIR, 'reclaim.sh');

/** Makes the text of the files that bash runs. Line 1 is never a plan's code, so the set-up goes there. */
export class ScriptWriter {
  private readonly prelude: string;
  private readonly hasStockCopies: boolean;

  constructor({ config, library, workspace }: Configured) {
    const declarations = config.declarations ? [source(workspace.write('config.sh', config.declarations))] : [];
    this.prelude = [...declarations, source(join(SHELL_DIR, 'plan.sh')), AWAIT_TURN].join('; ');
    this.hasStockCopies = library.hasStockCopies;
  }

  text(code: string): string {
    const setUp = [this.prelude];
    // The trap that puts our recording back reaches into functions and subshells only under -T.
    if (this.hasStockCopies && /lib\/\w+\.sh/.test(code) && !/\b(RETURN|DEBUG)\b/.test(code)) setUp.push('set -T');
    const watched = secretNamesSetBy(code);
    if (watched.length > 0) setUp.push(`_warden_watched=(${watched.join(' ')})`, source(join(SHELL_DIR, 'watch.sh')));
    // After a dangling `&&` or `|`, one more command would hide the syntax error.
    const isDangling = /(&&|\|)\s*(#.*)?$/.test(lastCommand(code).text);
    return `${setUp.join('; ')}${code}\n\n${isDangling ? '' : '_warden_finish\n'}`;
  }
}

/** The last line that is neither blank nor a comment. */
export function lastCommand(code: string): { line: number; text: string } {
  const lines = code.split('\n');
  const index = lines.findLastIndex((line) => !/^\s*(#|$)/.test(line));
  return { line: index < 0 ? lines.length : index + 1, text: lines[index]?.trim() ?? '' };
}
