// Messages travel in the plan's own output pipe, which senders open by its path. So they survive
// any redirection, and keep their order with the output around them.
//
// A frame is RS, the channel's tag and five fields, each ended by NUL, in one atomic write.
// Fields too large for that go in a file, which a frame of kind `file` names. shell/channel.sh sends both.
// A frame of kind `json` names a file with a list of messages, from a warden command.
import { readFileSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { ifPresent } from '../base/files.ts';
import { type Bytes, fromBytes } from '../base/text.ts';
import { DAMAGED, decodeMessage, type Fields, type Message } from './messages.ts';

const START = '\x1e';
const FIELDS = 5;
const LONGEST_FRAME = 2048;

export function encodeJsonFrame(tag: string, file: string): string {
  return `${START}${tag}\0json\0\0${file}\0\0\0`;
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
      const fields: Bytes[] = [];
      let next = at + 1;
      while (fields.length <= FIELDS) {
        const end = bytes.indexOf('\0', next);
        if (end < 0 || end - at > LONGEST_FRAME) break;
        fields.push(bytes.slice(next, end));
        next = end + 1;
      }
      if (fields.length > FIELDS) {
        done = next;
        const tag = fields.shift() as string;
        for (const message of this.decode(fields as Fields)) this.listener.message(tag, message);
      } else if (bytes.length - at < LONGEST_FRAME) {
        this.held = bytes.slice(at);
        return;
      } else {
        done = at + this.marker.length;
        this.listener.message(fields[0] ?? '', DAMAGED);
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

  private decode(fields: Fields): Message[] {
    const [kind, , name] = fields;
    if (kind !== 'file' && kind !== 'json') return [decodeMessage(fields)];
    const path = `${this.folder}/${basename(name)}`;
    const bytes = ifPresent(() => readFileSync(path, 'latin1'));
    if (bytes === undefined) return [DAMAGED];
    unlinkSync(path);
    if (kind === 'json') return JSON.parse(fromBytes(bytes));
    const inFile = bytes.split('\0');
    return [inFile.length === FIELDS + 1 ? decodeMessage(inFile as Fields) : DAMAGED];
  }
}
