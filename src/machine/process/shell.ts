// What the rest of a run sees of a supervised bash.

import type { Bytes } from '../../base/text.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import type { Request } from '../channel/request.ts';
import type { Ancestor } from './processes.ts';

export interface BackgroundJob {
  /** A `check` can assert, and a `relay` is a `>(…)`. */
  kind: 'check' | 'relay';
  /** If the job is a pipeline, the pid of its first command. */
  firstPid?: number;
  lines: number[];
}

export interface ShellListener {
  /** The shell's background jobs, by pid. */
  readonly background?: ReadonlyMap<number, BackgroundJob>;
  output(bytes: Bytes): void;
  request(request: Request): void;
  /** Called once all that has arrived is delivered. With `isLast`, no output will follow. */
  caughtUp(isLast: boolean): void;
  /** Takes the events of an attempt. Only a plan's listener has it. */
  emit?: ResultSink;
}

export interface Ending {
  /** The exit status as bash gives it, which is 128 or more for a signal. Absent if it is unknown. */
  status?: number;
  /** Why warden ended the shell, if it did. */
  cause?: 'timeout' | 'interrupt';
}

/** A bash in a process group of its own, and everything that it starts. */
export interface Shell extends Ancestor {
  /** The path of the shell's FIFO. Its script is at this path plus `.sh`. */
  channel: string;
  listener: ShellListener;
  pid?: number;
  /** warden has passed an interrupt on to the shell. */
  isInterrupted?: boolean;
  ended: Promise<Ending>;
  /** The shell's process group is empty, and nothing holds its pipe open. */
  isGone?: boolean;
}

/** The text of a script. `setUp` may run early, so it must not depend on what a plan can change. */
export interface ShellScript {
  /** The set-up must be a single line. */
  setUp: string;
  /** The body must start with a line break. */
  body: string;
}
