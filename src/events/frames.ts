// Messages travel in the plan's own output pipe, which senders open by its path. So they survive
// any redirection, and keep their order with the output around them.
//
// A frame is RS and the channel's tag, a kind, any `name=value` fields and an empty field. NUL ends each, and
// the frame is one atomic write. A message too large for that goes in a file, which a frame of kind `file` names.
// A frame of kind `json` names a file with a list of messages, from a warden command.
import { readFileSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { ifPresent } from '../base/files.ts';
import { type Bytes, fromBytes } from '../base/text.ts';
import { decodeMessage, Fields } from './decode.ts';
import { DAMAGED, type Message } from './messages.ts';

const START = '\x1e';
const END = '\0\0';
const LONGEST_FRAME = 2048;

export function encodeJsonFrame(tag: string, file: string): string {
  return `${START}${tag}\0json\0name=${file}${END}`;
}

export interface FrameListener {
  output(bytes: Bytes): void;
  message(tag: string, message: Message): void;
}

/** Parts a pipe's bytes into output and messages. Every tag of a run starts with its random `token`. */
export class FrameReader {
  private held: Bytes = '';
  private readonly marker: string;

  constructor(
    token: string,
    private readonly folder: string,
    private readonly listener: FrameListener,
  ) {
    this.marker = START + token;
  }

  push(chunk: Bytes): void {
    const bytes = this.held + chunk;
    let done = 0;
    for (let at = bytes.indexOf(this.marker); at >= 0; at = bytes.indexOf(this.marker, done)) {
      if (at > done) this.listener.output(bytes.slice(done, at));
      const end = bytes.indexOf(END, at);
      if (end >= 0 && end - at <= LONGEST_FRAME) {
        done = end + END.length;
        const [tag = '', ...parts] = bytes.slice(at + 1, end).split('\0');
        for (const message of this.decode(parts)) this.listener.message(tag, message);
      } else if (bytes.length - at < LONGEST_FRAME) {
        this.held = bytes.slice(at);
        return;
      } else {
        done = at + this.marker.length;
        this.listener.message(bytes.slice(at + 1, at + LONGEST_FRAME).split('\0')[0] ?? '', DAMAGED);
      }
    }
    const tail = bytes.slice(Math.max(done, bytes.length - this.marker.length));
    const start = tail.slice(Math.max(0, tail.lastIndexOf(START)));
    this.held = this.marker.startsWith(start) ? start : '';
    if (bytes.length - this.held.length > done)
      this.listener.output(bytes.slice(done, bytes.length - this.held.length));
  }

  end(): void {
    if (this.held.startsWith(this.marker)) this.listener.message(this.held.slice(1).split('\0')[0] ?? '', DAMAGED);
    else if (this.held) this.listener.output(this.held);
    this.held = '';
  }

  private decode([kind = '', ...parts]: readonly Bytes[]): Message[] {
    const fields = new Fields(parts);
    if (kind !== 'file' && kind !== 'json') return [decodeMessage(kind, fields)];
    const path = `${this.folder}/${basename(fields.text('name'))}`;
    const bytes = ifPresent(() => readFileSync(path, 'latin1'));
    if (bytes === undefined) return [DAMAGED];
    unlinkSync(path);
    if (kind === 'json') return JSON.parse(fromBytes(bytes));
    return bytes.endsWith(END) ? this.decode(bytes.slice(0, -END.length).split('\0')) : [DAMAGED];
  }
}
