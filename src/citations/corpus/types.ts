import { UserError } from '../../base/errors.ts';
import type { SandboxOrigin } from '../../records/trail/judgments.ts';

export interface Place {
  wiki: string;
  anchor: string;
}

/** A section of a wiki, and the sources that it cites. */
export interface Declaration extends Place {
  statement: string;
  sources: string[];
  /** The signal id of each source, where the corpus has ids. */
  sourceIds?: string[];
  /** Cited ids that name no live signal. They are left out of `sources`. */
  dangling: string[];
  /** Why the declaration cannot be judged, if it cannot. */
  unresolved?: string;
}

export interface Corpus {
  /** Names the corpus in messages, such as `database robin_ci on 127.0.0.1:5433`. */
  readonly description: string;
  readonly declarations: number;
  readonly wikis: number;
  /** Is set only if the corpus comes from a sandbox's database. */
  readonly sandbox?: SandboxOrigin;
  /** The corpus was opened again for an earlier measurement, and `sandbox` is what that measurement recorded. */
  readonly isReopened?: boolean;
  /** warden has restored the corpus's database from a dump. */
  readonly isRestored?: boolean;
  /**
   * Yields the declarations, from the same snapshot each time. A caller that will stop after `wanted` of them gets the
   * first by wiki and anchor.
   */
  read(wanted?: number): AsyncIterable<Declaration>;
  /** Throws if the source was lost since it was opened. */
  confirm(): Promise<void>;
  close(): Promise<void>;
}

/** There is no corpus to measure yet. CR-25 reports this as a pending skip, and other commands as an error. */
export class CorpusUnavailable extends UserError {
  constructor(
    readonly problem: string,
    advice?: string,
  ) {
    super(advice ? `${problem}; ${advice}` : problem);
  }
}

export function placeOf({ wiki, anchor }: Place): string {
  return `${wiki}#${anchor}`;
}

export function describeUnresolved(unresolved: Place & { reason: string }): string {
  return `${placeOf(unresolved)} (${unresolved.reason})`;
}

export function isBlank(text: string): boolean {
  return !/[^ \t\n\v\f\r]/.test(text);
}
