import type { Status } from '../events/status.ts';

/** One test of another runner. */
export interface Case {
  /** The names of the test's suites from the outermost, and then its own name. */
  path: string[];
  status: Status;
  detail: string;
}

export interface Report {
  cases: Case[];
  /** What is wrong with the report, so that cases may be missing from it. */
  problem?: string;
}

/** Takes a report's lines, which hold no control characters. */
export interface Reader {
  read(line: string): void;
  finish(): Report;
}
