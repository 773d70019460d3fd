import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { EXIT, UserError } from '../base/errors.ts';
import { encodeFields, encodeFileFrame } from './frames.ts';
import type { Sink, Status } from './types.ts';

/** How a warden command inside a plan talks to the runner. */
export class ChannelClient implements Sink {
  hasFailed = false;
  private serial = 0;

  constructor(
    private readonly channel: string,
    readonly run: string,
  ) {}

  result(status: Status, name: string, detail: string): void {
    this.hasFailed ||= status === 'fail';
    this.send(status, '', name, detail);
  }

  observe(name: string, value: string, note: string): void {
    this.send('observe', '', name, value, note);
  }

  note(text: string): void {
    this.send('note', '', text);
  }

  progress(text: string): void {
    this.send('progress', '', text);
  }

  failedDestructivePlan(): string | undefined {
    return this.ask('failed-destructive')?.toString();
  }

  /** Waits for the runner's answer; undefined is its "no". */
  ask(question: string, a: string = '', b: string = ''): Buffer | undefined {
    const reply = this.newFile();
    this.send('ask', basename(reply), question, a, b);
    const idle = new Int32Array(new SharedArrayBuffer(4));
    while (!existsSync(reply)) {
      if (!existsSync(this.channel)) throw new UserError('the run that this command belongs to has ended', EXIT.failed);
      Atomics.wait(idle, 0, 0, 1);
    }
    const answer = readFileSync(reply);
    return answer.toString('latin1', 0, 1) === 'y' ? answer.subarray(1) : undefined;
  }

  private send(kind: string, where: string, a: string, b: string = '', c: string = ''): void {
    const file = this.newFile();
    writeFileSync(file, encodeFields([kind, where, a, b, c]));
    appendFileSync(this.channel, encodeFileFrame(basename(this.channel), basename(file)));
  }

  private newFile(): string {
    return `${this.channel}.${process.pid}.${++this.serial}.${Date.now()}`;
  }
}
