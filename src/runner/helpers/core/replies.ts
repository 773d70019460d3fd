// Answers go back to bash in files, or if they are short, on a FIFO. `_warden_ask` in shell/channel.sh reads them.

import { closeSync, constants, existsSync, openSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { HelperError } from '../../../base/errors.ts';
import { type Bytes, shellQuote, toBytes } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import { ring } from '../../../machine/process/pipes.ts';

/** Bash reads a longer text more slowly than it starts `cat`. */
const LONGEST_TEXT = 100_000;

/** Only a short answer goes on the FIFO, since bash reads a FIFO a byte at a time. */
const FITS_THE_LINE = /^[\n -~]{1,200}$/;

export interface Reply {
  text?: Bytes;
  /** The sender runs this bash first. If it fails, its status is the helper's. */
  code?: Bytes;
}

/** A text or a reply is a "yes", and nothing is a "no". */
export type Answer = Bytes | Reply | undefined;

export class Replies {
  /** Each callback runs once a sender has run the runner's bash. Its key is the name under which that sender waited. */
  private readonly running = new Map<string, (resumed: Request) => void>();
  private readonly codeWithAnswer = new WeakMap<Request, Bytes>();
  /** After it has run the runner's bash, a sender waits under another name. */
  private readonly resumed = new WeakMap<Request, Request>();
  /** The FIFO is held open, so that an answer stays in it until the reader has opened it. */
  private line?: number;
  private files = 0;

  /** `isLost` is called if the answer to a request cannot be written. */
  constructor(
    private readonly channel: string,
    private readonly hooks: { beforeEach(): void; isLost(request: Request): void },
  ) {}

  /** Answers a request, unless its sender does not wait. */
  send(request: Request, answer: Answer): void {
    const { text = '', code = '' }: Reply = typeof answer === 'string' ? { text: answer } : (answer ?? {});
    this.write(request, answer === undefined ? 'n' : `y${text}`, (this.codeWithAnswer.get(request) ?? '') + code);
  }

  /** Has the sender run these lines of bash when it gets its answer, whatever that answer is. */
  runWithAnswer(request: Request, code: Bytes): void {
    if (code) this.codeWithAnswer.set(request, code);
  }

  /** Has the sender run this bash, where it has its own variables and descriptors. Returns the status. */
  runInShell(request: Request, code: Bytes, signal: AbortSignal): Promise<number> {
    return new Promise((resolve, reject) => {
      const abandon = (): void => reject(new HelperError('it did not end'));
      signal.addEventListener('abort', abandon, { once: true });
      this.running.set((this.resumed.get(request) ?? request).text('reply'), (resumed) => {
        signal.removeEventListener('abort', abandon);
        this.resumed.set(request, resumed);
        resolve(resumed.number('status'));
      });
      this.write(request, 'r', code);
    });
  }

  /**
   * Handles a request that only says that the runner's bash has ended, and returns whether it was one. The earlier
   * request's answer then goes to it.
   */
  resumes(request: Request): boolean {
    if (request.name !== 'resume') return false;
    const name = request.text('of');
    this.running.get(name)?.(request);
    this.running.delete(name);
    return true;
  }

  /** Returns the path for a new private file. The sender finds the file by the same path. */
  newFile(content?: Buffer): string {
    const path = `${this.channel}.file.${++this.files}`;
    if (content) writeFileSync(path, content);
    return path;
  }

  /** Has the sender print any bytes, NUL included. */
  printing(bytes: Buffer): Reply {
    if (bytes.length <= LONGEST_TEXT && !bytes.includes(0)) return { text: bytes.toString('latin1') };
    return { code: toBytes(`_warden_call print_once ${shellQuote(this.newFile(bytes))}`) };
  }

  /** Has the sender print one of its own files. */
  printingFile(path: string): Reply {
    return { code: toBytes(`_warden_call print_file ${shellQuote(path)}`) };
  }

  close(): void {
    if (this.line !== undefined) closeSync(this.line);
    this.line = undefined;
  }

  private write(request: Request, answer: Bytes, code: Bytes): void {
    const waiting = this.resumed.get(request) ?? request;
    const name = waiting.text('reply');
    if (!name) return;
    const folder = dirname(this.channel);
    const isOnLine = waiting.text('line') !== '';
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
