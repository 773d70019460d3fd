// Answers go back to bash in files, or if they are short, on a FIFO. `_warden_ask` in shell/on-demand.sh reads them.
import { closeSync, constants, existsSync, openSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type Bytes, shellQuote, toBytes } from '../base/text.ts';
import type { Request } from '../events/request.ts';
import { ring } from '../process/pipes.ts';
import { Unanswerable } from './unanswerable.ts';

/** Bash reads a longer text more slowly than it starts `cat`. */
const LONGEST_TEXT = 100_000;

/** Bash reads a FIFO a byte at a time. */
const FITS_THE_LINE = /^[\n -~]{1,200}$/;

export interface Reply {
  text?: Bytes;
  /** Makes it a "no", for this reason. */
  refusal?: string;
  /** Bash that the sender runs first. */
  code?: Bytes;
}

/** A text is a "yes", and nothing is a "no". */
export type Answer = Bytes | undefined | Reply;

export function asReply(answer: Answer): Reply {
  return typeof answer === 'string' ? { text: answer } : (answer ?? { refusal: '' });
}

export class Replies {
  private readonly errands = new Map<string, (resumed: Request) => void>();
  /** After an errand, its sender waits under another name. */
  private readonly resumed = new WeakMap<Request, Request>();
  /** Held open, so that an answer stays in the FIFO until its reader has opened that. */
  private line?: number;
  private files = 0;

  /** `isLost` is called if the answer to a request cannot be written. */
  constructor(
    private readonly channel: string,
    private readonly hooks: { beforeEach(): void; isLost(request: Request): void },
  ) {}

  /** Does nothing if its sender does not wait. */
  send(request: Request, answer: Answer): void {
    const { text = '', refusal, code = '' } = asReply(answer);
    this.write(request, refusal === undefined ? `y${text}` : `n${toBytes(refusal)}`, code);
  }

  /** Has the sender run this bash, where it has its own variables and descriptors. Returns the status. */
  errand(request: Request, code: Bytes, signal: AbortSignal): Promise<number> {
    return new Promise((resolve, reject) => {
      const abandon = (): void => reject(new Unanswerable('it did not end'));
      signal.addEventListener('abort', abandon, { once: true });
      this.errands.set((this.resumed.get(request) ?? request).text('reply'), (resumed) => {
        signal.removeEventListener('abort', abandon);
        this.resumed.set(request, resumed);
        resolve(resumed.number('status'));
      });
      this.write(request, 'r', code);
    });
  }

  /** Whether this request ends an errand. Its answer is then that of the request which began the errand. */
  resumes(request: Request): boolean {
    if (request.name !== 'resume') return false;
    const errand = request.text('errand');
    this.errands.get(errand)?.(request);
    this.errands.delete(errand);
    return true;
  }

  /** The path of a new private file, which the sender finds there too. */
  newFile(content?: Buffer): string {
    const path = `${this.channel}.file.${++this.files}`;
    if (content) writeFileSync(path, content);
    return path;
  }

  /** Has the sender print any bytes, NUL included. */
  printing(bytes: Buffer): Reply {
    if (bytes.length <= LONGEST_TEXT && !bytes.includes(0)) return { text: bytes.toString('latin1') };
    return { code: toBytes(`_warden_print_once ${shellQuote(this.newFile(bytes))}`) };
  }

  close(): void {
    if (this.line !== undefined) closeSync(this.line);
    this.line = undefined;
  }

  private write(request: Request, answer: Bytes, code: Bytes): void {
    const waiting = this.resumed.get(request) ?? request;
    const [name, folder, isOnLine] = [waiting.text('reply'), dirname(this.channel), waiting.text('line') !== ''];
    if (!name) return;
    const path = `${folder}/${basename(name)}`;
    const isShort = isOnLine && !code && FITS_THE_LINE.test(answer);
    this.hooks.beforeEach();
    try {
      if (!isShort) {
        // The sender reads the file as soon as it exists.
        writeFileSync(`${path}.part`, `${answer.replaceAll('\0', '')}\0${code}`, 'latin1');
        renameSync(`${path}.part`, path);
      }
      if (isOnLine) {
        this.line ??= openSync(`${this.channel}.line`, constants.O_RDWR | constants.O_NONBLOCK);
        writeSync(this.line, `${isShort ? answer : ''}\0`);
      } else ring(`${this.channel}.bell`);
    } catch {
      // A late answer may find the run over.
      if (existsSync(folder)) this.hooks.isLost(request);
    }
  }
}
