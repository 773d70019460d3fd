// What a plan's processes tell the runner. shell/ sends these as five fields, and client.ts as JSON.
import { type Bytes, fromBytes } from '../base/text.ts';
import type { Observation, Status } from './types.ts';

/** Lines of the plan's markdown on the call stack, innermost first. */
type Placed = { lines: number[] };

/** One call on bash's stack. */
export interface Frame {
  file: string;
  line: number;
  callee: string;
}

/** How a plan's bash ends: by a command that leaves, by `set -e`, past its last line, or by a trap's `exit`. */
export interface Departure extends Placed {
  kind: 'exit' | 'exec' | 'errexit' | 'end' | 'trap';
  status: number;
  stack: Frame[];
}

export type Question =
  | { about: 'get' | 'unset'; key: Bytes }
  | { about: 'set'; key: Bytes; value: Bytes }
  | { about: 'floor' | 'ceiling'; name: string; value: string; margin: string }
  | { about: 'source'; path: string }
  /** The answer is the text with the sandbox's addresses. */
  | { about: 'readdress'; text: Bytes }
  | { about: 'halt'; pid: number }
  /** `sync` asks only that everything before it has been dealt with. */
  | { about: 'failed-destructive' | 'sync' };

export type Message =
  /** `isExpected` marks the skip of a known failure. The start of `body`, an HTTP answer, joins the detail. */
  | ({ kind: 'result'; status: Status; name: string; detail: string; isExpected?: boolean; body?: string } & Placed)
  | ({ kind: 'observe' } & Observation & Placed)
  | { kind: 'note' | 'progress' | 'secret'; text: string }
  | { kind: 'variable'; name: string; value: string }
  /** A file to remove when the run ends. */
  | { kind: 'discard'; path: string }
  /** A command has written files of its own to `runs/`. */
  | { kind: 'stored' }
  | ({ kind: 'unknown-command'; command: string } & Placed)
  | Departure
  /** Bash gave up on code that starts at this line of this file. */
  | ({ kind: 'dropped'; what: string; file: string; line: number } & Placed)
  | ({ kind: 'missing'; path: string } & Placed)
  /** The two sides of a block's redirections. `redirected` never comes if one of them fails. */
  | ({ kind: 'redirecting' | 'redirected'; key: string } & Placed)
  /** A job has started from this stretch of this file. A pipeline's pids go from `firstPid` to `pid`. */
  | ({ kind: 'background'; pid: number; file: string; from: number; to: number; firstPid?: number } & Placed)
  /** A `>(…)`, which output passes through. */
  | ({ kind: 'relay'; pid: number } & Placed)
  /** The answer goes in the file named `reply`. */
  | { kind: 'ask'; reply: string; question: Question }
  | { kind: 'damaged' };

/** `where` holds line numbers, or for an `ask` the name of its reply. */
export type Fields = [kind: string, where: string, a: Bytes, b: Bytes, c: Bytes];

export const DAMAGED: Message = { kind: 'damaged' };
const PART = '\x1f';

export function decodeMessage([kind, where, ...bytes]: Fields): Message {
  if (kind === 'ask') return { kind, reply: where, question: decodeQuestion(...bytes) };
  const [a, b, c] = [fromBytes(bytes[0]), fromBytes(bytes[1]), fromBytes(bytes[2])];
  const lines = where ? where.trimEnd().split(' ').map(Number) : [];
  switch (kind) {
    case 'pass':
    case 'fail':
      return { kind: 'result', status: kind, name: a, detail: b, body: c, lines };
    case 'skip':
      return { kind: 'result', status: kind, name: a, detail: b, isExpected: c !== '', lines };
    case 'observe':
      return { kind, name: a, value: b, note: c, lines };
    case 'note':
    case 'secret':
      return { kind, text: a };
    case 'variable':
      return { kind, name: a, value: b };
    case 'discard':
    case 'missing':
      return { kind, path: a, lines };
    case 'unknown-command':
      return { kind, command: a, lines };
    case 'exit':
    case 'exec':
    case 'errexit':
    case 'end':
    case 'trap':
      return { kind, status: Number(a), stack: decodeStack(b), lines };
    case 'dropped':
      return { kind, what: a, line: Number(b), file: c, lines };
    case 'redirecting':
    case 'redirected':
      return { kind, key: a, lines };
    case 'background': {
      const [from, to, firstPid] = b.split(' ');
      return {
        kind,
        pid: Number(a),
        file: c,
        from: Number(from),
        to: Number(to),
        firstPid: firstPid ? Number(firstPid) : undefined,
        lines,
      };
    }
    case 'relay':
      return { kind, pid: Number(a), lines };
    default:
      return DAMAGED;
  }
}

function decodeQuestion(about: string, a: Bytes, b: Bytes): Question {
  switch (about) {
    case 'get':
    case 'unset':
    case 'set':
      return { about, key: a, value: b };
    case 'floor':
    case 'ceiling': {
      const [value = '', margin = ''] = fromBytes(b).split(PART);
      return { about, name: fromBytes(a), value, margin };
    }
    case 'source':
      return { about, path: fromBytes(a) };
    case 'readdress':
      return { about, text: a };
    case 'halt':
      return { about, pid: Number(a) };
    default:
      return { about: 'sync' };
  }
}

function decodeStack(text: string): Frame[] {
  return text
    .split(PART)
    .filter(Boolean)
    .map((frame) => {
      const [line, callee = '', ...file] = frame.split(' ');
      return { line: Number(line), callee, file: file.join(' ') };
    });
}
