import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { EXIT, UserError } from '../base/errors.ts';
import { pause } from '../base/liveness.ts';
import { type Bytes, fromBytes } from '../base/text.ts';
import { encodeJsonFrame } from './frames.ts';
import type { Message, Question } from './messages.ts';
import type { Status } from './status.ts';
import type { Sink } from './types.ts';

const LARGEST_BATCH = 2000;

/** How a warden command inside a plan talks to the runner. */
export class ChannelClient implements Sink {
  hasFailed = false;
  private serial = 0;
  private unsent: Message[] = [];

  constructor(
    private readonly channel: string,
    readonly run: string,
  ) {}

  /** Results that are made in one go travel together. */
  result(status: Status, name: string, detail: string): void {
    this.hasFailed ||= status === 'fail';
    if (this.unsent.length === 0) queueMicrotask(() => this.flush());
    if (this.unsent.push({ kind: 'result', status, name, detail, lines: [] }) >= LARGEST_BATCH) this.flush();
  }

  observe(name: string, value: string, note: string, series?: string): void {
    this.send({ kind: 'observe', name, value, note, series, lines: [] });
  }

  note(text: string): void {
    this.send({ kind: 'note', text });
  }

  progress(text: string): void {
    this.send({ kind: 'progress', text });
  }

  failedDestructivePlan(): string | undefined {
    const plan = this.ask({ about: 'failed-destructive' });
    return plan && fromBytes(plan);
  }

  /** Waits for the runner's answer; undefined is its "no". */
  ask(question: Question): Bytes | undefined {
    const reply = this.newFile();
    this.send({ kind: 'ask', reply: basename(reply), question, lines: [] });
    while (!existsSync(reply)) {
      if (!existsSync(this.channel)) throw new UserError('the run that this command belongs to has ended', EXIT.failed);
      pause(1);
    }
    const answer = readFileSync(reply, 'latin1');
    return answer.startsWith('y') ? answer.slice(1) : undefined;
  }

  send(message: Message): void {
    this.unsent.push(message);
    this.flush();
  }

  private flush(): void {
    if (this.unsent.length === 0) return;
    const file = this.newFile();
    writeFileSync(file, JSON.stringify(this.unsent.map((message) => ({ ...message, inTry: process.env.WARDEN_TRY }))));
    this.unsent = [];
    appendFileSync(this.channel, encodeJsonFrame(basename(this.channel), basename(file)));
  }

  private newFile(): string {
    return `${this.channel}.${process.pid}.${++this.serial}.${Date.now()}`;
  }
}
