import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { pause } from '../../base/liveness.ts';
import { type Bytes, fromBytes, toBytes } from '../../base/text.ts';
import type { Status } from '../../records/events/status.ts';
import type { Sink } from '../../records/events/types.ts';
import { encodeBatchFrame } from './frames.ts';

const LARGEST_BATCH = 2000;

let filesMade = 0;

type Fields = Record<string, string | undefined>;

/** How a warden command inside a plan talks to the runner. */
export class ChannelClient implements Sink {
  hasFailed = false;
  private unsent: Bytes[][] = [];

  constructor(
    private readonly channel: string,
    readonly run: string,
  ) {}

  /** Results that are recorded in the same tick are sent as one batch. */
  result(status: Status, name: string, detail: string): void {
    this.hasFailed ||= status === 'fail';
    if (this.unsent.length === 0) queueMicrotask(() => this.flush());
    if (this.queue(status, { name, detail }) >= LARGEST_BATCH) this.flush();
  }

  observe(name: string, value: string, note: string, series?: string): void {
    this.send('observe', { name, value, note, series });
  }

  note(text: string): void {
    this.send('note', { text });
  }

  progress(text: string): void {
    this.send('progress', { text });
  }

  failedDestructivePlan(): string | undefined {
    const plan = this.ask('failed-destructive');
    return plan && fromBytes(plan);
  }

  /** Sends a request and blocks until the runner answers. Returns undefined if the answer is no. */
  ask(name: string, fields: Fields = {}): Bytes | undefined {
    const reply = this.newFile();
    this.send(name, { ...fields, reply: basename(reply) });
    while (!existsSync(reply)) {
      if (!existsSync(this.channel)) throw new UserError('the run that this command belongs to has ended', EXIT.failed);
      pause(1);
    }
    const [answer = ''] = readFileSync(reply, 'latin1').split('\0');
    return answer.startsWith('y') ? answer.slice(1) : undefined;
  }

  send(name: string, fields: Fields = {}): void {
    this.queue(name, fields);
    this.flush();
  }

  /** Queues a request, and returns how many are now unsent. */
  private queue(name: string, fields: Fields): number {
    const all = Object.entries({ ...fields, try: process.env.WARDEN_TRY });
    return this.unsent.push([
      name,
      ...all.flatMap(([key, value]) => (value === undefined ? [] : toBytes(`${key}=${value}`))),
    ]);
  }

  private flush(): void {
    if (this.unsent.length === 0) return;
    const file = this.newFile();
    writeFileSync(file, JSON.stringify(this.unsent));
    this.unsent = [];
    appendFileSync(this.channel, encodeBatchFrame(basename(this.channel), basename(file)));
  }

  private newFile(): string {
    return `${this.channel}.${process.pid}.${++filesMade}.${Date.now()}`;
  }
}
