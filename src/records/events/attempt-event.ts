// Whatever happens during one attempt of a plan reaches that attempt as one of these events.

import type { Bytes } from '../../base/text.ts';
import type { Evidence } from './evidence.ts';
import type { OwnFailure } from './failures.ts';
import type { Observation, Result } from './types.ts';

/** A failure that warden itself has found, as opposed to a failed assertion of the plan's. */
export interface Fault extends Pick<Result, 'evidence' | 'lateEvidence'> {
  name: OwnFailure;
  message: string;
  lines: readonly number[];
  /** A script often exits with 1 because its assertions failed, so such a fault counts only if none has failed. */
  mayEcho?: boolean;
}

export type AttemptEvent =
  | { type: 'result'; result: Result }
  /** `inTry` names the try of `warden_eventually` that holds the fault back. An empty text means that no try does. */
  | { type: 'fault'; fault: Fault; inTry?: string }
  /** A program printed a `WARDEN_RESULT` line, and `words` is the rest of that line. */
  | { type: 'printed-result'; words: string }
  | { type: 'observation'; observation: Observation }
  | { type: 'note' | 'progress'; text: string }
  | { type: 'attachment'; name: string; fileName: string; bytes: Buffer }
  | { type: 'output'; masked: Bytes }
  /** The output of a check's command is in this file. */
  | { type: 'command-output'; path: string }
  /** The plan has connected to a store that its sandbox does not hold. */
  | { type: 'trespass'; title: string; label: string }
  /** A service has died, or has logged a line that fails the plan. */
  | { type: 'service-trouble'; service: string; what: string; isDeath?: boolean }
  /** A fake has had no answer for a call, or has refused an item. */
  | { type: 'fake-trouble'; message: string; evidence: Evidence[] }
  /** This process could still have reported, and is about to be stopped. */
  | { type: 'unfinished'; pid: number; words: string[] }
  /** A sender is about to get its answer, and may then read its log or the state file. */
  | { type: 'answering' }
  /** Something has gone wrong in warden itself. */
  | { type: 'error'; error: unknown };

export type ResultSink = (event: AttemptEvent) => void;
