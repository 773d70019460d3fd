// Requests travel in the plan's own output pipe, which senders open by its path. So they survive
// any redirection, and keep their order with the output around them.
//
// A frame is RS and the channel's tag, a name, any `name=value` fields and an empty field. NUL ends each, and
// the frame is one atomic write. A request too large for that goes in a file, which a frame named `file` names.
// A frame named `batch` names a file with a list of requests, from a warden command.
import { readFileSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { ifPresent } from '../../base/files.ts';
import { type Bytes, fromBytes } from '../../base/text.ts';
import { DAMAGED, Request } from './request.ts';

const START = '\x1e';
const END = '\0\0';
const LONGEST_FRAME = 2048;

export function encodeBatchFrame(tag: string, file: string): string {
  return `${START}${tag}\0batch\0name=${file}${END}`;
}

export interface FrameListener {
  output(bytes: Bytes): void;
  request(tag: string, request: Request): void;
}

/** Splits a pipe's bytes into output and requests. Every tag of a run starts with the run's random `token`. */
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
        for (const request of this.decode(parts)) this.listener.request(tag, request);
      } else if (bytes.length - at < LONGEST_FRAME) {
        this.held = bytes.slice(at);
        return;
      } else {
        done = at + this.marker.length;
        this.listener.request(bytes.slice(at + 1, at + LONGEST_FRAME).split('\0')[0] ?? '', DAMAGED);
      }
    }
    const tail = bytes.slice(Math.max(done, bytes.length - this.marker.length));
    const start = tail.slice(Math.max(0, tail.lastIndexOf(START)));
    this.held = this.marker.startsWith(start) ? start : '';
    if (bytes.length - this.held.length > done)
      this.listener.output(bytes.slice(done, bytes.length - this.held.length));
  }

  end(): void {
    if (this.held.startsWith(this.marker)) this.listener.request(this.held.slice(1).split('\0')[0] ?? '', DAMAGED);
    else if (this.held) this.listener.output(this.held);
    this.held = '';
  }

  private decode([name = '', ...fields]: readonly Bytes[]): Request[] {
    const request = new Request(name, fields);
    if (name !== 'file' && name !== 'batch') return [request];
    const path = `${this.folder}/${basename(request.text('name'))}`;
    const bytes = ifPresent(() => readFileSync(path, 'latin1'));
    if (bytes === undefined) return [DAMAGED];
    unlinkSync(path);
    if (name === 'batch') return (JSON.parse(fromBytes(bytes)) as Bytes[][]).flatMap((parts) => this.decode(parts));
    return bytes.endsWith(END) ? this.decode(bytes.slice(0, -END.length).split('\0')) : [DAMAGED];
  }
}
