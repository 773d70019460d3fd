// What the probes report. shell/probes.sh sends it.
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
  /** Those of the plan's markdown on the call stack, innermost first. */
  lines: number[];
  /** Innermost first. */
  stack: Frame[];
  /** Those of `set -o` that are on. */
  options: string[];
  cwd: string;
  /** Present for a shell that the plan has started: the code of `bash -c`, or nothing for a file. */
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
   * A command was `not-found` or has `failed`, a subshell has `ended`, a check's value came from one that failed and
   * was `silent`, a file was `unopened` by a redirection or `unsourced`, the code of an eval is `unparsed`, or a `helper` could not do its work.
   * `stages` comes before a `silent` that may follow, with the first status other than 0 in that value's pipeline.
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
