import type { Status } from '../events/status.ts';

/** One test of another runner. */
export interface Case {
  /** Its suites from the outermost, and then its own name. */
  path: string[];
  status: Status;
  detail: string;
}

export interface Report {
  cases: Case[];
  /** Why the cases may not be the whole story. */
  problem?: string;
}

/** Takes a report's lines, which hold no control characters. */
export interface Reader {
  read(line: string): void;
  finish(): Report;
}
