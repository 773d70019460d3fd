// Turns the fields of a frame into a message.
import { type Bytes, fromBytes } from '../base/text.ts';
import { type Check, DAMAGED, type Frame, type Message, type Question, type Trace } from './messages.ts';

/** A marker is a site, and then the last digits of the line that it ran on. */
export const MARKED_LINES = 100_000;

/** Each is `name=value`. A name may come several times. */
export class Fields {
  constructor(private readonly parts: readonly Bytes[]) {}

  all(name: string): Bytes[] {
    const start = `${name}=`;
    return this.parts.filter((part) => part.startsWith(start)).map((part) => part.slice(start.length));
  }

  bytes(name: string): Bytes | undefined {
    const start = `${name}=`;
    return this.parts.find((part) => part.startsWith(start))?.slice(start.length);
  }

  optional(name: string): string | undefined {
    const bytes = this.bytes(name);
    return bytes && fromBytes(bytes);
  }

  text(name: string): string {
    return this.optional(name) ?? '';
  }

  texts<Name extends string>(...names: Name[]): Record<Name, string> {
    return Object.fromEntries(names.map((name) => [name, this.text(name)])) as Record<Name, string>;
  }

  number(name: string): number {
    return Number(this.text(name));
  }
}

export function decodeMessage(kind: string, fields: Fields): Message {
  const inTry = fields.optional('try');
  const message = decodeContent(kind, fields);
  return inTry ? { ...message, inTry } : message;
}

function decodeContent(kind: string, fields: Fields): Message {
  const name = fields.text('name');
  const lines = fields.text('lines').split(' ').filter(Boolean).map(Number);
  switch (kind) {
    case 'pass':
      return { kind: 'result', status: kind, name, detail: fields.text('detail'), lines };
    case 'fail':
    case 'skip':
      return {
        kind: 'result',
        status: kind,
        name,
        detail: fields.text('detail'),
        expected: fields.optional('expected'),
        actual: fields.optional('actual'),
        body: fields.text('body'),
        isKnown: fields.text('known') !== '',
        lines,
      };
    case 'ask':
      return { kind, reply: fields.text('reply'), question: decodeQuestion(fields), lines };
    case 'request':
      return {
        kind,
        ...fields.texts('file', 'after', 'method', 'url', 'body'),
        pid: fields.number('pid'),
        status: fields.number('status'),
      };
    case 'try':
      return { kind, ...fields.texts('poll', 'id'), pid: fields.number('pid'), seconds: fields.number('seconds') };
    case 'observe':
      return { kind, name, value: fields.text('value'), note: fields.text('note'), lines };
    case 'note':
    case 'secret':
      return { kind, text: fields.text('text') };
    case 'variable':
      return { kind, name, key: fields.text('key'), value: fields.text('value') };
    case 'discard':
      return { kind, path: fields.text('path') };
    case 'exit':
    case 'exec':
    case 'errexit':
    case 'end':
    case 'trap':
      return { kind, status: fields.number('status'), ...decodeTrace(fields, lines) };
    case 'not-found':
    case 'failed':
    case 'ended':
    case 'unopened':
    case 'unsourced':
    case 'unparsed':
    case 'helper': {
      const [status, site] = [fields.number('status'), fields.number('site') || undefined];
      return { kind, name, status, site, ...decodeTrace(fields, lines) };
    }
    case 'dropped':
      return { kind, what: fields.text('what'), site: fields.number('site'), lines };
    case 'background': {
      const [pid, site, firstPid] = [fields.number('pid'), fields.number('site'), fields.number('first') || undefined];
      return { kind, pid, site, firstPid, ...decodeTrace(fields, lines) };
    }
    case 'job':
      return { kind, pid: fields.number('pid'), status: fields.number('status') };
    case 'relay':
      return { kind, pid: fields.number('pid'), lines };
    default:
      return DAMAGED;
  }
}

function decodeQuestion(fields: Fields): Question {
  const about = fields.text('about');
  switch (about) {
    case 'assert':
    case 'read':
      return {
        about,
        of: fields.text('of') as Check['of'],
        ...fields.texts('name', 'expected', 'subject', 'after'),
        json: fields.optional('json'),
        parameters: fields.all('parameter').map(fromBytes),
        variables: Object.fromEntries(fields.all('variable').map((pair) => fromBytes(pair).split(/=(.*)/s, 2))),
      };
    case 'ran':
      return { about, ...fields.texts('name', 'command', 'output'), status: fields.number('status') };
    case 'tried':
      return {
        about,
        ...fields.texts('poll', 'id', 'command', 'output'),
        status: fields.number('status'),
        seconds: fields.number('seconds'),
      };
    case 'attach':
      return { about, ...fields.texts('path', 'name') };
    case 'get':
    case 'unset':
    case 'set':
      return { about, key: fields.bytes('key') ?? '', value: fields.bytes('value') ?? '' };
    case 'floor':
    case 'ceiling':
      return { about, name: fields.text('name'), value: fields.text('value'), margin: fields.text('margin') };
    case 'service':
      return { about, action: fields.text('action'), name: fields.text('name') };
    case 'source':
      return { about, path: fields.text('path'), code: fields.text('code') };
    case 'dotenv':
      return { about, path: fields.text('path') };
    case 'eval':
      return { about, site: fields.number('site'), code: fields.text('code') };
    case 'halt':
      return { about, pid: fields.number('pid') };
    default:
      return { about: 'sync' };
  }
}

function decodeTrace(fields: Fields, lines: number[]): Trace {
  return {
    lines,
    stack: fields.all('frame').map(decodeFrame),
    options: fields.text('options').split(':'),
    cwd: fields.text('cwd'),
    child: fields.optional('child'),
  };
}

function decodeFrame(bytes: Bytes): Frame {
  const [line, callee = '', marker, file = '', within = ''] = fromBytes(bytes).split('\x1f');
  const isFresh = marker && Number(marker) % MARKED_LINES === Number(line) % MARKED_LINES;
  return {
    line: Number(line),
    callee,
    file,
    within,
    site: isFresh ? Math.floor(Number(marker) / MARKED_LINES) : undefined,
  };
}
