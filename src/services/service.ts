import { setTimeout as sleep } from 'node:timers/promises';
import type { Variables } from '../base/settings.ts';
import { indent } from '../base/text.ts';
import { portOf } from './address.ts';
import { commandOf, SERVICE_TITLE, type ServiceName, settingName } from './catalog.ts';
import { askIfReady, type Readiness } from './readiness.ts';

/** How long one question may take, where nothing is known to be starting. */
const ANSWER_MS = 5000;
/** A Postgres that answers with an error for this long is as ready as it will get. */
const SETTLING_MS = 2000;

/** A shell command that is running, or has run. */
export interface Running {
  /** Its status; undefined if it was killed or timed out. */
  exited: Promise<number | undefined>;
  /** The last lines of its output, masked. */
  tail(): string;
  /** Ends it and everything that it has started. */
  stop(): Promise<void>;
}

/** Where a service's commands run: in the project's root, with a plan's environment. */
export interface Host {
  /** With the env file's values. */
  variables: Variables;
  run(command: string, options: { extra?: Variables; log?: string; timeoutMs?: number }): Running;
  notice(text: string): void;
  readyMs: number;
  /** Aborted when the run is interrupted. */
  signal: AbortSignal;
}

/** A service is not there for the plans that need it. They fail without running. */
export class ServiceDown extends Error {}

/** One service that has a start command. */
export class Service {
  private running?: Running;
  private isStopped = false;
  private status?: number | 'killed';

  constructor(
    readonly name: ServiceName,
    private readonly host: Host,
  ) {}

  async isUp(): Promise<boolean> {
    const { problem, isAnswering } = await this.ask(ANSWER_MS);
    return !problem || isAnswering === true;
  }

  /** Resolves once it is ready. */
  async start(): Promise<void> {
    const { host, name } = this;
    this.running = host.run(commandOf(name, 'START', host.variables) as string, { extra: this.port(), log: name });
    const failed = this.running.exited.then((status) => {
      this.status = status ?? 'killed';
      // A command such as `docker start` returns while its service goes on starting.
      return status === 0
        ? new Promise<never>(() => {})
        : Promise.reject(this.down(`exited with status ${this.status}`));
    });
    failed.catch(() => {});
    const deadline = Date.now() + host.readyMs;
    let answeringSince = Number.POSITIVE_INFINITY;
    for (let pause = 5; ; pause = Math.min(pause * 1.3, 200)) {
      await Promise.race([failed, sleep(pause)]);
      const { problem, isAnswering } = await Promise.race([failed, this.ask(Math.max(100, deadline - Date.now()))]);
      answeringSince = isAnswering ? Math.min(answeringSince, Date.now()) : Number.POSITIVE_INFINITY;
      if (!problem || Date.now() - answeringSince > SETTLING_MS) return;
      if (host.signal.aborted) throw this.down('was interrupted as it started');
      if (Date.now() >= deadline)
        throw this.down(`was not ready after ${host.readyMs / 1000} s (WARDEN_READY_TIMEOUT): ${problem}`);
    }
  }

  /** Throws if its command has ended and it no longer answers. */
  async confirm(): Promise<void> {
    if (this.status !== undefined && !(await this.isUp()))
      throw this.down(`has stopped${this.status === 0 ? '' : `, with status ${this.status}`}`);
  }

  async stop(): Promise<void> {
    if (!this.running || this.isStopped) return;
    this.isStopped = true;
    const command = commandOf(this.name, 'STOP', this.host.variables);
    const stopping = command
      ? this.host.run(command, { extra: this.port(), log: this.name, timeoutMs: this.host.readyMs })
      : undefined;
    const hasFailed = stopping && (await stopping.exited) !== 0;
    await Promise.all([this.running.stop(), stopping?.stop()]);
    if (hasFailed) this.host.notice(`${settingName(this.name, 'STOP')} failed: ${stopping.tail()}`);
  }

  private async ask(withinMs: number): Promise<Readiness> {
    const { host, name } = this;
    const command = commandOf(name, 'READY', host.variables);
    if (!command) {
      const asking = new AbortController();
      const abort = (): void => asking.abort();
      const timer = setTimeout(abort, withinMs);
      host.signal.addEventListener('abort', abort);
      return askIfReady(name, host.variables, asking.signal).finally(() => {
        clearTimeout(timer);
        host.signal.removeEventListener('abort', abort);
      });
    }
    const running = host.run(command, { extra: this.port(), timeoutMs: withinMs });
    const status = await running.exited;
    await running.stop();
    return {
      problem:
        status === 0 ? undefined : `${settingName(name, 'READY')} fails${running.tail() && ` (${running.tail()})`}`,
    };
  }

  private port(): Variables {
    return { PORT: String(portOf(this.name, this.host.variables)) };
  }

  private down(what: string): ServiceDown {
    const tail = this.running?.tail();
    const log = tail ? `The end of its log:\n${indent(tail, '  ')}` : 'It printed nothing.';
    return new ServiceDown(`${SERVICE_TITLE[this.name]} (${settingName(this.name, 'START')}) ${what}. ${log}`);
  }
}
