// The failures that the runner records for a plan. Their names start with an underscore.
import { shorten } from '../base/text.ts';
import type { Counts, Status } from '../events/types.ts';
import type { Script } from '../plans/script.ts';
import { lastCommand } from './script-file.ts';
import type { Ending } from './supervisor.ts';

export interface Fault {
  name: string;
  message: string;
  lines: readonly number[];
}

/** What the plan's bash said on its way out. */
export interface Clues {
  /** How it ended: by `exit`, by `set -e`, by running past its last line, or by none of these before a trap's `exit`. */
  way?: { kind: 'exit' | 'errexit' | 'end' | 'trap'; lines: number[]; status: string };
  halted?: boolean;
  /** The helpers that it called and that do not exist. */
  unknownHelpers: Set<string>;
  lastComplaint?: { line: number; message: string };
  /** An unset variable, which under `set -u` ends whichever shell meets it. */
  unbound?: { line: number; message: string };
  lastLine?: number;
  lastStatus?: Status;
}

export function faultOfEnding(
  ending: Ending,
  clues: Clues,
  counts: Counts,
  script: Script,
  timeoutMs: number,
): Fault | undefined {
  const start = script.blocks[0]?.first ?? 1;
  const somewhere = (name: string, message: string): Fault => ({
    name,
    message: clues.lastLine ? `${message}, at or after this line` : message,
    lines: [clues.lastLine ?? start],
  });
  if (ending.cause === 'timeout')
    return somewhere('_timeout', `timed out after ${timeoutMs / 1000} s (--timeout, WARDEN_TIMEOUT)`);
  if (ending.cause === 'interrupt') return somewhere('_interrupted', 'interrupted');
  if (clues.halted) return undefined;
  if (ending.signal) {
    const killer = script.code
      .split('\n')
      .findIndex((line, index) => index >= (clues.lastLine ?? 0) - 1 && /^[^#]*\bkill\b.*(\$\$| 0\b)/.test(line));
    const message = `killed by ${ending.signal}`;
    return killer < 0 ? somewhere('_exit', message) : { name: '_exit', message, lines: [killer + 1] };
  }

  const { way, lastComplaint } = clues;
  // An EXIT trap that ends in `exit 0` does not take back an `exit 7`.
  const status = ending.status || (way?.kind === 'exit' || way?.kind === 'errexit' ? Number(way.status) % 256 : 0);
  const complained = (what: string, complaint: Clues['lastComplaint']): Fault =>
    complaint
      ? { name: '_exit', message: `${what}: ${complaint.message}`, lines: [complaint.line] }
      : somewhere('_exit', what);
  if (!status) {
    // A trap that skips and exits is an ending that the plan has named.
    if (way?.kind === 'trap' && clues.lastStatus !== 'skip')
      return complained('ended early, and its trap hid that with exit 0', lastComplaint);
    if (clues.unbound) return complained('a subshell ended early', clues.unbound);
    if (counts.pass + counts.fail + counts.skip > 0) return undefined;
    return {
      name: '_no_assertions',
      message: 'the plan has bash but recorded no assertion; call warden_pass, warden_fail or warden_skip',
      lines: [start],
    };
  }
  // Plans end with 1 to say what their failed assertions have said already.
  const isEcho = (status === 1 && counts.fail > 0) || (status === 127 && clues.unknownHelpers.size > 0);
  if (isEcho && (way?.kind === 'exit' || way?.kind === 'end' || (way?.kind === 'trap' && !lastComplaint)))
    return undefined;

  const exited = `exited with status ${status}`;
  if (way?.kind !== 'trap' && way?.status === '0') return somewhere('_exit', `its EXIT trap ${exited}`);
  if (way?.kind === 'end') return lastCommandFault(exited, script);
  if (way && way.kind !== 'trap')
    return {
      name: '_exit',
      message: way.kind === 'exit' ? exited : `${exited}: this command failed under set -e`,
      lines: way.lines.length > 0 ? way.lines : [start],
    };
  return complained(exited, lastComplaint);
}

function lastCommandFault(exited: string, { code }: Script): Fault {
  const last = lastCommand(code);
  // A loop or an `if` has the status of the last command inside it.
  const inner = /^(fi|done|esac|[})])/.test(last.text) ? lastCommand(code.split('\n', last.line - 1).join('\n')) : last;
  const { line, text } = inner.text.includes('&&') ? inner : last;
  const advice = text.includes('&&')
    ? ". When the test before && is false, its status becomes the whole plan's: write it as `if …; then …; fi`, or add `|| true`"
    : '';
  return {
    name: '_exit',
    message: `${exited}, the status of its last command, \`${shorten(text, 120)}\`${advice}`,
    lines: [line],
  };
}
