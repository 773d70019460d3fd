// What the runner does for one plan's helpers: checks, polling, attachments, and the evidence of a failure.

import { readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { ifPresent, tailOf } from '../base/files.ts';
import { isPrintedFailure } from '../bash/verdict/printed.ts';
import { Checker } from '../checks/checker.ts';
import type { Jq } from '../checks/jq.ts';
import { LogSlice } from '../checks/log-slice.ts';
import type { Evidence } from '../events/evidence.ts';
import type { Asked, Message } from '../events/messages.ts';
import { noCounts } from '../events/status.ts';
import type { Result } from '../events/types.ts';
import { processesOf, signal, withDescendants } from '../process/processes.ts';
import type { Shell } from '../process/shell.ts';
import type { Lease } from '../sandbox/lease.ts';
import type { Service } from '../services/service.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Answer } from './questions.ts';
import { type Held, Tries } from './tries.ts';

const LARGEST_ATTACHMENT_MB = 20;
const OUTPUT_LINES = 15;
/** A server often logs a request just after it has answered. */
const LAST_WORDS_MS = 50;

export interface Recording extends Pick<PlanRecorder, 'evidence' | 'attach'> {
  /** Records in the plan, or holds in the try with this id. */
  add(held: Held, inTry: string | undefined): void;
  /** Adds a command's output, which is in a file, to the log. */
  replay(path: string): void;
}

export class Assistant {
  readonly tries: Tries;
  readonly checker: Checker;
  private readonly mask: (text: string) => string;
  private readonly logs: { title: string; path: string; slice: LogSlice; service?: Service }[];

  constructor(
    shell: Shell,
    private readonly lease: Lease,
    jq: Jq,
    private readonly recording: Recording,
  ) {
    const { home, variables, masker } = lease.environment;
    this.mask = (text) => masker.mask(text);
    this.checker = new Checker(jq, shell.enclosure, this.mask);
    this.tries = new Tries((pid) => {
      const all = processesOf([shell]);
      for (const one of withDescendants(
        all.filter((found) => found.pid === pid),
        all,
      ))
        signal(one, 'SIGKILL');
    });
    this.logs = lease.services.flatMap((service) => {
      if (service.state === 'found') return [];
      service.catchUp();
      const path = join(home.logs, basename(service.log));
      return { title: service.spec.title, path, slice: new LogSlice(service.log), service };
    });
    const own = variables.WARDEN_SERVER_LOG && resolve(home.root, variables.WARDEN_SERVER_LOG);
    if (own) this.logs.push({ title: 'the server', path: own, slice: new LogSlice(shell.enclosure.pathOf(own)) });
  }

  /** False for a message that is not its own. */
  hear(message: Message): boolean {
    if (message.kind === 'request') this.checker.responses.add(message);
    else if (message.kind === 'try') this.tries.begin(message);
    else return false;
    return true;
  }

  /** A "no" for a question that is not its own. */
  async answer({ question, lines, inTry }: Asked): Promise<Answer> {
    const { checker, recording } = this;
    const record = (result: Result): Answer => {
      recording.add({ ...result, lines }, inTry);
      return result.status === 'pass' ? '' : undefined;
    };
    switch (question.about) {
      case 'assert':
        return record(await checker.assert(question, this.tries.signalOf(inTry)));
      case 'read':
        return checker.read(question, this.tries.signalOf(inTry));
      case 'ran': {
        const { name, command, status, output } = question;
        const detail = status === 0 ? '' : `\`${command}\` failed with status ${status}${this.endOf(output)}`;
        recording.replay(output);
        return record({ status: status === 0 ? 'pass' : 'fail', name, detail });
      }
      case 'tried': {
        const { output, command } = question;
        const last = await this.tries.end(question, tailOf(output).some(isPrintedFailure));
        if (!last) return void rmSync(output, { force: true });
        const failure: Result[] = last.failure
          ? [
              {
                status: 'fail',
                name: '_eventually',
                detail: `\`${command}\` ${last.failure}${this.endOf(output)}`,
                lines,
              },
            ]
          : [];
        recording.replay(output);
        const counts = noCounts();
        for (const held of [...last.held, ...failure]) {
          recording.add(held, inTry);
          if ('status' in held) counts[held.status]++;
        }
        return `${counts.pass} ${counts.fail} ${counts.skip}`;
      }
      case 'attach':
        return this.attach(question.path, question.name);
      default:
        return undefined;
    }
  }

  async hearLastWords(): Promise<void> {
    if (this.logs.length > 0) await sleep(LAST_WORDS_MS);
    for (const { service } of this.logs) service?.catchUp();
  }

  /** Records what the plan's services logged while it ran. Its failures show the logs of the `dead` already. */
  showLogs(dead: ReadonlySet<Service>): void {
    if (this.logs.length === 0) return;
    const evidence = this.logs.map(({ title, path, slice, service }): Evidence => {
      const isTold = service !== undefined && dead.has(service);
      const text = isTold ? '' : slice.excerpt(this.mask);
      return {
        kind: 'log',
        title: text || isTold ? `The log of ${title}` : `Nothing new in the log of ${title}`,
        text,
        path,
      };
    });
    this.recording.evidence(evidence);
  }

  private endOf(output: string): string {
    const end = this.mask(tailOf(output).join('\n')).split('\n').slice(-OUTPUT_LINES).join('\n');
    return end && `. The end of its output:\n${end.slice(-2000)}`;
  }

  private attach(path: string, name: string): Answer {
    const found = this.lease.environment.enclosure.pathOf(path);
    const stats = ifPresent(() => statSync(found));
    if (!stats?.isFile()) return { refusal: `${path} is no file` };
    if (stats.size > LARGEST_ATTACHMENT_MB * 1e6)
      return { refusal: `${path} is over the limit of ${LARGEST_ATTACHMENT_MB} MB` };
    let bytes: Buffer;
    try {
      bytes = readFileSync(found);
    } catch (error) {
      return { refusal: messageOf(error) };
    }
    this.recording.attach(name || basename(path), basename(path), bytes);
    return '';
  }
}
