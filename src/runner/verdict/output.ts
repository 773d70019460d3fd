import { stripVTControlCharacters } from 'node:util';
import type { Masker } from '../../base/secrets/masker.ts';
import type { SecretRules } from '../../base/secrets/rules.ts';
import { MaskedStream } from '../../base/secrets/stream.ts';
import { type Bytes, fromBytes, toBytes } from '../../base/text.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import { findPrinted, RESULT_WORD } from './printed.ts';

const LONGEST_HELD_LINE = 64 * 1024;
/** The lines of a `set -x` trace that come from warden's own `exit` and probes, and not from the plan. */
const OWN_TRACE = /^\++ (builtin exit\b|_warden_\w*=|_warden_pass_on |BASH_ENV=.*watch-secrets|:$).*\n/gm;

/** Takes the shells' error messages, which show a fault only together with what else is known of the plan. */
export interface ComplaintReader {
  /** Bash complained of a line of one of the scripts in the workspace. */
  complaint(script: string, line: number, message: string): void;
  /** Some other bash complained of a line of this file. */
  childComplaint(file: string, line: number, message: string): void;
  /** Some other shell did not find this command. */
  notFound(command: string): void;
  /** Gives the name to show in place of the path of a script in the workspace. */
  scripts: { nameAt(script: string): string | undefined };
}

/** Reads a plan's output by lines, before it is masked: a secret may be part of the very words that it looks for. */
export class OutputReader {
  private readonly stream: MaskedStream;
  private readonly folder: Bytes;
  private held: Bytes = '';

  constructor(
    private readonly secrets: { masker: Masker; rules: SecretRules },
    workspace: string,
    private readonly complaints: ComplaintReader,
    private readonly emit: ResultSink,
  ) {
    this.stream = new MaskedStream(secrets.masker);
    this.folder = toBytes(workspace);
  }

  push(chunk: Bytes): void {
    const bytes = this.held + chunk;
    const lineEnd = bytes.lastIndexOf('\n') + 1;
    const cut = bytes.length - lineEnd > LONGEST_HELD_LINE ? cutInLongLine(bytes) : lineEnd;
    this.held = bytes.slice(cut);
    if (cut > 0) this.read(bytes.slice(0, cut));
  }

  /** Reads a printed result that has no line end yet, so that it comes before the result now being recorded. */
  endLine(): void {
    if (this.held.includes(RESULT_WORD)) this.readHeld();
  }

  end(): void {
    this.readHeld();
    this.emit({ type: 'output', masked: this.stream.end() });
  }

  private readHeld(): void {
    const { held } = this;
    this.held = '';
    if (held) this.read(held);
  }

  private read(lines: Bytes): void {
    let bytes = lines;
    if (bytes.includes('+ ')) {
      for (const secret of this.secrets.rules.secretsInTrace(fromBytes(bytes))) this.secrets.masker.add(secret);
      bytes = bytes.replace(OWN_TRACE, '');
    }
    if (bytes.includes('not found'))
      for (const [, command = ''] of bytes.matchAll(/: (warden_\w+): (?:command )?not found$/gm))
        this.complaints.notFound(command);
    if (bytes.includes(': line '))
      for (const [, file = '', line, message = ''] of bytes.matchAll(/^([^:\n]+): line (\d+): (.*)/gm))
        this.complaints.childComplaint(fromBytes(file), Number(line), fromBytes(message));
    if (bytes.includes(this.folder)) bytes = this.readComplaints(bytes);
    let done = 0;
    for (let at = bytes.indexOf(RESULT_WORD); at >= 0; ) {
      const start = bytes.lastIndexOf('\n', at) + 1;
      const end = bytes.indexOf('\n', at) + 1 || bytes.length;
      // The line is copied through a buffer, so that a kept result does not keep the whole chunk in memory.
      const printed = findPrinted(stripVTControlCharacters(Buffer.from(bytes.slice(start, end), 'latin1').toString()));
      if (printed) {
        this.show(bytes.slice(done, start) + (printed.before && `${toBytes(printed.before)}\n`));
        this.emit({ type: 'printed-result', words: printed.words });
        done = end;
      }
      at = bytes.indexOf(RESULT_WORD, end);
    }
    this.show(bytes.slice(done));
  }

  private show(bytes: Bytes): void {
    if (bytes) this.emit({ type: 'output', masked: this.stream.push(bytes) });
  }

  private readComplaints(bytes: Bytes): Bytes {
    const complaint = '(?=(?:: (?:command substitution: )?line (\\d+): (.*))?)';
    const paths = new RegExp(`${RegExp.escape(this.folder)}/[\\w.-]+${complaint}`, 'g');
    return bytes.replace(paths, (path, line: string | undefined, message: Bytes) => {
      const name = this.complaints.scripts.nameAt(fromBytes(path));
      if (name && line) this.complaints.complaint(fromBytes(path), Number(line), fromBytes(message));
      return name ? toBytes(name) : path;
    });
  }
}

/** Keeps back the end of a line that is too long to hold, since a result may be starting there. */
function cutInLongLine(bytes: Bytes): number {
  const start = bytes.indexOf(RESULT_WORD, bytes.length - LONGEST_HELD_LINE / 2);
  return start < 0 ? bytes.length - RESULT_WORD.length : start;
}
