// What the probes report. src/runner/shell/probes.sh sends it.
import type { Request } from '../../machine/channel/request.ts';
import { MARKED_LINES } from '../instrument/markers.ts';

/** One call on bash's stack. */
export interface Frame {
  file: string;
  line: number;
  callee: string;
  /** The function that makes the call. */
  within: string;
  /** The site that last marked itself at this depth, if it did so on this line. */
  site?: number;
}

/** The state of a shell when something happened in it. */
export interface Trace {
  /** The lines of the plan's markdown that are on the call stack, innermost first. */
  lines: number[];
  /** The call stack, innermost first. */
  stack: Frame[];
  /** The options of `set -o` that are on. */
  options: string[];
  cwd: string;
  /** Set only in a shell that the plan has started: the code of `bash -c`, or an empty string if it runs a file. */
  child?: string;
}

/** How a plan's bash ends: by a command that leaves, by `set -e`, past its last line, or by a trap's `exit`. */
export interface Departure extends Trace {
  kind: 'exit' | 'exec' | 'errexit' | 'end' | 'trap';
  status: number;
}

/** Something went wrong, which fails the plan unless the plan handles it. */
export interface ShellError extends Trace {
  /**
   * - `not-found`, `failed`: a command was not found, or has failed.
   * - `ended`: a subshell has ended with an error.
   * - `silent`: a check's value came from a command that failed and printed nothing.
   * - `stages`: gives the first status other than 0 in such a value's pipeline. A `silent` may follow.
   * - `unopened`, `unsourced`: a file could not be opened by a redirection, or could not be sourced.
   * - `unparsed`: the code of an eval has a syntax error.
   * - `helper`: a helper could not do its work.
   */
  kind: 'not-found' | 'failed' | 'ended' | 'silent' | 'stages' | 'unopened' | 'unsourced' | 'unparsed' | 'helper';
  /** The command, the file or the cause. */
  name: string;
  status: number;
  site?: number;
  inTry?: string;
}

export function traceOf(request: Request): Trace {
  return {
    lines: request.lines,
    stack: request.all('frame').map(frameOf),
    options: request.text('options').split(':'),
    cwd: request.text('cwd'),
    child: request.optional('child'),
  };
}

function frameOf(text: string): Frame {
  const [line, callee = '', marker, file = '', within = ''] = text.split('\x1f');
  const isFresh = marker && Number(marker) % MARKED_LINES === Number(line) % MARKED_LINES;
  const site = isFresh ? Math.floor(Number(marker) / MARKED_LINES) : undefined;
  return { line: Number(line), callee, file, within, site };
}
