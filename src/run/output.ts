import { type Bytes, fromBytes, toBytes } from '../base/text.ts';
import type { Masker } from '../secrets/masker.ts';
import { MaskedStream } from '../secrets/stream.ts';
import { RESULT_PREFIX } from './printed.ts';

const OTHER_COMPLAINT = /^([^\n:]{1,1000}): (?:(?:line )?(\d+): )?(.*)/gm;

export interface OutputListener {
  output(masked: Bytes): void;
  /** A program printed a `WARDEN_RESULT` line; `words` is the rest of it. */
  printedResult(words: string): void;
  /** Bash complained of a line of the plan. */
  complaint(line: number, message: string): void;
  /** A line that may be a shell's complaint of another script. */
  otherComplaint(script: string, line: number, message: string): void;
}

/** Masks a plan's output, takes out the results that programs print, and points bash's messages at the markdown. */
export class OutputReader {
  private readonly stream: MaskedStream;
  private readonly script: Bytes;
  private readonly markdown: Bytes;
  private isMidLine = false;
  private lineMayEnd = false;

  constructor(
    masker: Masker,
    paths: { script: string; markdown: string },
    private readonly listener: OutputListener,
  ) {
    this.stream = new MaskedStream(masker);
    this.script = toBytes(paths.script);
    this.markdown = toBytes(paths.markdown);
  }

  push(bytes: Bytes): void {
    const needsBreak = this.lineMayEnd && this.stream.isMidLine && bytes.startsWith(RESULT_PREFIX);
    this.lineMayEnd = false;
    this.read(this.stream.push(needsBreak ? `\n${bytes}` : bytes));
  }

  /** To its author an assertion ends the line, so a result printed next starts one. */
  assertionMade(): void {
    this.lineMayEnd = true;
  }

  end(): void {
    this.read(this.stream.end());
  }

  private read(masked: Bytes): void {
    if (!masked) return;
    if (masked.includes('not found') || masked.includes('/lib/')) {
      for (const [, script = '', line = 0, message = ''] of masked.matchAll(OTHER_COMPLAINT)) {
        if (script !== this.script) this.listener.otherComplaint(fromBytes(script), Number(line), fromBytes(message));
      }
    }
    const bytes = masked.includes(this.script) ? this.readComplaints(masked) : masked;
    let done = 0;
    for (let at = bytes.indexOf(RESULT_PREFIX); at >= 0; at = bytes.indexOf(RESULT_PREFIX, at + 1)) {
      if (at === 0 ? this.isMidLine : bytes[at - 1] !== '\n') continue;
      this.listener.output(bytes.slice(done, at));
      done = bytes.indexOf('\n', at) + 1 || bytes.length;
      // Through a buffer, so that a kept result does not keep the whole chunk in memory.
      this.listener.printedResult(Buffer.from(bytes.slice(at + RESULT_PREFIX.length, done), 'latin1').toString());
    }
    this.listener.output(bytes.slice(done));
    this.isMidLine = !bytes.endsWith('\n');
  }

  private readComplaints(bytes: Bytes): Bytes {
    const [first, ...rest] = bytes.split(this.script);
    for (const part of rest) {
      const [, line, message] = /^: (?:eval: |command substitution: )?line (\d+): (.*)/.exec(part) ?? [];
      if (message) this.listener.complaint(Number(line), fromBytes(message));
    }
    return [first, ...rest].join(this.markdown);
  }
}
