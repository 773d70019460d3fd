// What bash's own messages add to the probes: the cause of a fault, and errors where no probe can stand.

import { distance } from 'fastest-levenshtein';
import { didYouMean } from '../../base/nearest.ts';
import { HELPERS } from '../../project/vocabulary/helpers.ts';

/** The failure message for a command that was not found, or undefined if the command was not meant as a helper. */
export function unknownHelperMessage(command: string): string | undefined {
  const file = HELPERS.get(command)?.file;
  if (file) return `${command}: command not found; it needs: source "$WARDEN_LIB/${file}.sh"`;
  const wasMeant = /^warden[_-]/i.test(command) || [...HELPERS.keys()].some((helper) => distance(helper, command) <= 2);
  return wasMeant ? `${command}: command not found.${didYouMean(command, HELPERS.keys())}` : undefined;
}

/** After these errors, bash drops the rest of the enclosing `if`, loop or subshell, assertions and all, and goes on. */
const DROPS_COMMANDS =
  /syntax error|unexpected EOF|bad substitution|division by 0|value too great for base|invalid indirect expansion|: invalid variable name$|bad array subscript|^\w+: readonly variable$|^no match: /;

/** Whether bash's complaint about a line means that it passed over some commands. */
export function dropsCommands(complaint: string, code: string): boolean {
  if (/^(\[\[|\(\(|let):/.test(complaint) || /^\s*readonly\b/.test(code)) return false;
  return DROPS_COMMANDS.test(complaint);
}

/** Whether the complaint is about an unset variable, which ends the shell or subshell that meets it. */
export function endsShell(complaint: string, code: string): boolean {
  const name = /^\w+(?=: )/.exec(complaint)?.[0];
  return complaint.endsWith(': unbound variable') || code.includes(`\${${name}:?`);
}
