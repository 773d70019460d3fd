import { join } from 'node:path';
import { SHELL_DIR } from '../base/installation.ts';
import { shellQuote } from '../base/text.ts';
import { findCalls } from '../plans/evidence.ts';
import { secretNamesSetBy } from '../secrets/rules.ts';
import type { Configured } from '../session/environment.ts';

const source = (path: string): string => `source ${shellQuote(path)}`;

export const AWAIT_TURN: string = source(join(SHELL_DIR, 'await-turn.sh'));
export const RECLAIM_SCRIPT: string = join(SHELL_DIR, 'reclaim.sh');

const RECLAIM = `${source(join(SHELL_DIR, 'lib', 'assert.sh'))} --again`;
const SOURCES_BY_PATH = /^[ \t]*(?:source|\.)[ \t][^\n#;&|]*lib\/\w+\.sh["']?(?=[ \t]*$)/gm;
/** A quick test for `otherFilesOf`, which spares most plans a parse. */
const MAY_SOURCE_OTHER = /(?:^|[\s;(])(?:source|\.)[ \t]+(?!"?\$\{?WARDEN_(?:LIB|ENV_FILE)\b)[\w"'$./~<]/;
const EVALUATES_OUTPUT = /\b(?:eval|export)[ \t]+"?(?:\$\(|`)/;
/** Sources an env file in what may be a function or a subshell. */
const LOADS_IN_A_BLOCK = /(?:^[ \t]+|[{(;][ \t]*)(?:source|\.)[ \t]+\S*\.env\b/m;

/** Makes the text of the files that bash runs. Line 1 is never a plan's code, so the set-up goes there. */
export class ScriptWriter {
  private readonly prelude: string;
  private readonly library: Configured['library'];

  constructor({ config, library, workspace }: Configured) {
    const declarations = config.declarations ? [source(workspace.write('config.sh', config.declarations))] : [];
    this.prelude = [...declarations, source(join(SHELL_DIR, 'plan.sh')), AWAIT_TURN].join('; ');
    this.library = library;
  }

  text(code: string): string {
    const setUp = [this.prelude];
    const ownCode = [...this.library.ownFiles].flatMap(([name, text]) => (code.includes(name) ? text : [])).join('\n');
    const watched = secretNamesSetBy(`${code}\n${ownCode}`);
    const otherFiles = otherFilesOf(code);
    const watches = watched.length > 0 || otherFiles.length > 0 || EVALUATES_OUTPUT.test(code);
    const usesOldLibrary = this.library.hasStockCopies && /lib\/\w+\.sh/.test(code);
    // Our traps reach into functions and subshells only under these options, which would change the plan's own traps.
    const hasUnseenCode = otherFiles.some((path) => !/\.env\b|(\.warden|WARDEN_DIR\}?"?)\/lib\//.test(path));
    const mayTrap = (kinds: RegExp): boolean => hasUnseenCode || kinds.test(code) || kinds.test(ownCode);
    if ((usesOldLibrary || watched.length > 0 || LOADS_IN_A_BLOCK.test(code)) && !mayTrap(/\b(RETURN|DEBUG)\b/))
      setUp.push('set -T');
    if (/\bset\s+(-\w+\s+)*-\w*e|errexit/.test(code) && !mayTrap(/\bERR\b/)) setUp.push('set -E');
    if (watches) setUp.push(`_warden_watched=(${watched.join(' ')})`, source(join(SHELL_DIR, 'watch.sh')));
    // The plan's own RETURN trap would replace the one that puts our recording back.
    const body =
      usesOldLibrary && mayTrap(/\bRETURN\b/) ? code.replace(SOURCES_BY_PATH, (line) => `${line}; ${RECLAIM}`) : code;
    // After a dangling `&&` or `|`, one more command would hide the syntax error.
    const isDangling = /(&&|\|)\s*(#.*)?$/.test(lastCommand(code).text);
    return `${setUp.join('; ')}${body}\n\n${isDangling ? '' : '_warden_finish\n'}`;
  }
}

/** The files that a plan sources, other than through `$WARDEN_LIB` and `$WARDEN_ENV_FILE`. */
function otherFilesOf(code: string): string[] {
  if (!MAY_SOURCE_OTHER.test(code)) return [];
  const sourced = findCalls(code).filter(({ program }) => program === 'source' || program === '.');
  return sourced.map(({ args: [path = ''] }) => path).filter((path) => !/^\$\{?WARDEN_(LIB|ENV_FILE)\b/.test(path));
}

/** The last line that is neither blank nor a comment. */
export function lastCommand(code: string): { line: number; text: string } {
  const lines = code.split('\n');
  const index = lines.findLastIndex((line) => !/^\s*(#|$)/.test(line));
  return { line: index < 0 ? lines.length : index + 1, text: lines[index]?.trim() ?? '' };
}
