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
  /** Why it cannot be judged, if so. */
  unresolved?: string;
}

export interface Corpus {
  /** For people, such as `database robin_ci on 127.0.0.1:5433`. */
  readonly description: string;
  readonly declarations: number;
  readonly wikis: number;
  /** Present if the corpus is that of a sandbox's database. */
  readonly sandbox?: SandboxOrigin;
  /** The corpus was opened again for an earlier measurement, whose record `sandbox` is. */
  readonly isReopened?: boolean;
  /** warden has restored its database from a dump. */
  readonly isRestored?: boolean;
  /**
   * Every declaration, from the same snapshot each time. A caller that will stop after `wanted` of them gets the first
   * by wiki and anchor.
   */
  read(wanted?: number): AsyncIterable<Declaration>;
  /** Throws if the source was lost since it was opened. */
  confirm(): Promise<void>;
  close(): Promise<void>;
}

/** There is no corpus to measure yet: for CR-25 a pending skip, for anything else an error. */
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
