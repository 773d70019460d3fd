// Messages travel in the plan's own output pipe, which senders open by its path. So they survive
// any redirection, and keep their order with the output around them.
//
// A frame is RS, the channel's tag and five fields, each ended by NUL, in one atomic write.
// A message too large for that goes in a file, which a frame of kind `file` names.
// shell/channel.sh is the other sender.
import { readFileSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { ifPresent } from '../base/files.ts';
import type { Bytes } from '../base/text.ts';

const START = '\x1e';
const FIELDS = 5;
const LONGEST_FRAME = 2048;

/** `where` holds line numbers, or for an `ask` the name of the file that the reply goes in. */
export type Message = [kind: string, where: string, a: Bytes, b: Bytes, c: Bytes];

export const DAMAGED: Message = ['damaged', '', '', '', ''];

export function encodeFields(fields: readonly string[]): string {
  return fields.map((field) => `${field.replaceAll('\0', '')}\0`).join('');
}

export function encodeFileFrame(tag: string, file: string): string {
  return START + encodeFields([tag, 'file', '', file, '', '']);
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
      const fields = bytes.slice(at + 1, at + LONGEST_FRAME).split('\0', FIELDS + 2);
      if (fields.length > FIELDS + 1) {
        const [tag, ...message] = fields.slice(0, -1) as [string, ...Message];
        done = at + 1 + tag.length + message.join('').length + FIELDS + 1;
        this.listener.message(tag, message[0] === 'file' ? this.readFile(message[2]) : message);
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

  private readFile(name: string): Message {
    const path = `${this.folder}/${basename(name)}`;
    const fields = ifPresent(() => readFileSync(path, 'latin1'))?.split('\0');
    if (!fields) return DAMAGED;
    unlinkSync(path);
    return fields.length === FIELDS + 1 ? (fields.slice(0, FIELDS) as Message) : DAMAGED;
  }
}
