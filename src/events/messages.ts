// What a plan's processes tell the runner. shell/ sends these as frames, and client.ts as JSON.
import type { Bytes } from '../base/text.ts';
import type { Observation, Result } from './types.ts';

/** Lines of the plan's markdown on the call stack, innermost first. */
type Placed = { lines: number[] };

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
export interface Trace extends Placed {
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
export interface Mishap extends Trace {
  /**
   * A command was `not-found` or has `failed`, a subshell has `ended`, a file was `unopened` by a redirection or
   * `unsourced`, the code of an eval is `unparsed`, or a `helper` could not do its work.
   */
  kind: 'not-found' | 'failed' | 'ended' | 'unopened' | 'unsourced' | 'unparsed' | 'helper';
  /** The command, the file or the cause. */
  name: string;
  status: number;
  site?: number;
  inTry?: string;
}

/** One request of `warden_http`. */
export interface Request {
  /** Starts the paths of its files. */
  file: string;
  /** The file of the last response that its shell had seen. */
  after: string;
  pid: number;
  /** curl's. */
  status: number;
  method: string;
  url: string;
  body: string;
}

/** Something that the runner works out for a plan, to `assert` it or to `read` it. */
export interface Check {
  about: 'assert' | 'read';
  of: 'status' | 'header' | 'json' | 'sql' | 'body';
  name: string;
  expected: string;
  /** The header's name, the filter or the query. */
  subject: string;
  /** The file of the last response that the shell has seen. */
  after: string;
  json?: string;
  parameters: string[];
  /** Those that tell psql where to go. */
  variables: Record<string, string>;
}

/** One try of a `poll`, which is a call of `warden_eventually`. */
type Try = { poll: string; id: string; seconds: number };
/** A command has ended, and its output is in this file. */
type Ran = { command: string; status: number; output: string };

export type Question =
  | Check
  | ({ about: 'ran'; name: string } & Ran)
  | ({ about: 'tried' } & Try & Ran)
  | { about: 'attach'; path: string; name: string }
  | { about: 'get' | 'unset'; key: Bytes }
  | { about: 'set'; key: Bytes; value: Bytes }
  | { about: 'floor' | 'ceiling'; name: string; value: string; margin: string }
  | { about: 'source'; path: string; code: string }
  | { about: 'dotenv'; path: string }
  | { about: 'service'; action: string; name: string }
  | { about: 'eval'; site: number; code: string }
  | { about: 'halt'; pid: number }
  /** `sync` asks only that everything before it has been dealt with. */
  | { about: 'failed-destructive' | 'sync' };

export type Asked = Extract<Message, { kind: 'ask' }>;

/** `inTry` is the try that its sender runs in. */
export type Message = { inTry?: string } & Content;

type Content =
  /** The start of `body`, an HTTP answer, joins the detail. */
  | ({ kind: 'result'; body?: string } & Result & Placed)
  | ({ kind: 'observe' } & Observation & Placed)
  | { kind: 'note' | 'progress' | 'secret'; text: string }
  /** `key` is that of an array's item. */
  | { kind: 'variable'; name: string; key: string; value: string }
  /** A file to remove when the run ends. */
  | { kind: 'discard'; path: string }
  /** A command has written files of its own to `runs/`. */
  | { kind: 'stored' }
  | Departure
  | Mishap
  /** Bash gave up on the block or the subshell that starts at this site. */
  | ({ kind: 'dropped'; what: string; site: number } & Placed)
  /** A job has started. A pipeline's pids go from `firstPid` to `pid`. */
  | ({ kind: 'background'; pid: number; site: number; firstPid?: number } & Trace)
  /** A job has ended, and not with 0. */
  | { kind: 'job'; pid: number; status: number }
  /** A `>(…)`, which output passes through. */
  | ({ kind: 'relay'; pid: number } & Placed)
  /** The answer goes in the file named `reply`. */
  | ({ kind: 'ask'; reply: string; question: Question } & Placed)
  | ({ kind: 'request' } & Request)
  | ({ kind: 'try'; pid: number } & Try)
  | { kind: 'damaged' };

export const DAMAGED: Message = { kind: 'damaged' };
