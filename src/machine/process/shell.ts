// What the rest of a run sees of a supervised bash.

import type { Bytes } from '../../base/text.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import type { Request } from '../channel/request.ts';
import type { Ancestor } from './processes.ts';

export interface BackgroundJob {
  /** A `check` can assert, and a `relay` is a `>(…)`. */
  kind: 'check' | 'relay';
  /** Of a pipeline's first command. */
  firstPid?: number;
  lines: number[];
}

export interface ShellListener {
  /** By pid. */
  readonly background?: ReadonlyMap<number, BackgroundJob>;
  output(bytes: Bytes): void;
  request(request: Request): void;
  /** All that has arrived is delivered; with `isLast`, no output will follow. */
  caughtUp(isLast: boolean): void;
  /** Only a plan has this. */
  emit?: ResultSink;
}

export interface Ending {
  /** As bash gives it: 128 and more for a signal. Absent if it could not be learnt. */
  status?: number;
  /** Set if warden ended it. */
  cause?: 'timeout' | 'interrupt';
}

/** A bash in a process group of its own, and everything that it starts. */
export interface Shell extends Ancestor {
  /** Its FIFO. Its script is at this path plus `.sh`. */
  channel: string;
  listener: ShellListener;
  pid?: number;
  /** warden has passed an interrupt on to it. */
  isInterrupted?: boolean;
  ended: Promise<Ending>;
  /** Its process group is empty, and nothing holds its pipe. */
  isGone?: boolean;
}

/** The text of a script. `setUp` may run early, so it must not depend on what a plan can change. */
export interface ShellScript {
  /** On one line. */
  setUp: string;
  /** Starts with a line break. */
  body: string;
}
