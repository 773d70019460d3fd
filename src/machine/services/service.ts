import { setTimeout as sleep } from 'node:timers/promises';
import type { Machine } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';
import { type Bytes, cell, fromBytes, indent, printable } from '../../base/text.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import type { Readiness } from '../addresses/protocol.ts';
import { targetOf } from './address.ts';
import { type ServiceSpec, settingName } from './graph.ts';

/** A Postgres that answers with an error for this long is as ready as it will get. */
const SETTLING_MS = 2000;
/** How long a service's port may be closed, as while it reloads, before it counts as dead. */
const GAP_MS = 1000;

/** A shell command that is running, or has run. */
export interface Running {
  /** The command's exit status, or undefined if it was killed or timed out. */
  exited: Promise<number | undefined>;
  /** The last lines of its output, masked. */
  tail(): string;
  /** Writes to its log all that it has printed so far. */
  catchUp(): void;
  /** Whether the command, or anything that it has started, still runs. */
  isAlive(): boolean;
  /** Waits until the command's processes that are already exiting have gone. */
  settle(): Promise<unknown>;
  /** The TCP ports that its processes listen on, where the system tells. */
  ports(): number[];
  /** Ends the command and everything that it has started. */
  stop(): Promise<void>;
}

export interface RunOptions {
  extra?: Variables;
  /** The file that the command's output is appended to. */
  log?: string;
  timeoutMs?: number;
  /** The command's stdin never ends, since some servers exit when it does. */
  staysOpen?: boolean;
  /** Receives the command's masked output: whole lines, and after `catchUp` an unfinished one. */
  onLines?(lines: Bytes): void;
}

/** Where a service's commands run: in the project's root, with a plan's environment. */
export interface ServiceHost {
  /** The variables that the commands see, including the env file's. */
  variables: Variables;
  machine: Machine;
  run(command: string, options: RunOptions): Running;
  logOf(service: string): string;
  notice(text: string): void;
  readyMs: number;
  /** Aborted when the run is interrupted. */
  signal: AbortSignal;
}

/** What a service has done to fail a plan. */
export interface Trouble {
  what: string;
  isDeath?: boolean;
}

/** Thrown when a service is not there for the plans that need it. */
export class ServiceDown extends Error {}

/** One service that has a start command. */
export class Service {
  /** A `found` service was up before the run, and a `paused` one was stopped by a plan. */
  state: 'new' | 'found' | 'started' | 'paused' | 'stopped' = 'new';
  readonly log: string;
  /** A plan has given the service these with `warden_service`. They last until another plan wants the service. */
  plansVariables: Variables = {};
  private running?: Running;
  private status?: number | 'killed';
  private emit?: ResultSink;
  private hasReportedLine = false;

  constructor(
    readonly spec: ServiceSpec,
    private readonly host: ServiceHost,
  ) {
    this.log = host.logOf(spec.name);
  }

  /** The long timeout is cheap: a closed port refuses at once, so only a running service can be slow to answer. */
  async isUp(): Promise<boolean> {
    if (!this.hasCheck) return false;
    const { problem, isAnswering } = await this.ask(this.host.readyMs);
    return !problem || isAnswering === true;
  }

  /** Starts the service, and resolves once it is ready. */
  async start(): Promise<void> {
    const { host, spec } = this;
    // Python would keep its log lines back, and a failure needs them.
    const running = host.run(spec.start as string, {
      extra: { ...this.port(), PYTHONUNBUFFERED: host.variables.PYTHONUNBUFFERED ?? '1', ...this.plansVariables },
      log: this.log,
      staysOpen: true,
      onLines: spec.failOn && ((lines) => this.read(lines)),
    });
    this.running = running;
    this.status = undefined;
    this.state = 'started';
    const failed = running.exited.then((status) => {
      if (this.running === running) this.status = status ?? 'killed';
      // A command such as `docker start` returns while its service goes on starting.
      return status === 0
        ? new Promise<never>(() => {})
        : Promise.reject(this.down(`exited with status ${this.status}`));
    });
    failed.catch(() => {});
    const deadline = Date.now() + host.readyMs;
    let answeringSince = Number.POSITIVE_INFINITY;
    for (let pause = 5; this.hasCheck; pause = Math.min(pause * (spec.isReady ? 1.02 : 1.3), spec.ready ? 200 : 40)) {
      await Promise.race([failed, sleep(pause)]);
      const { problem, isAnswering } = await Promise.race([failed, this.ask(Math.max(100, deadline - Date.now()))]);
      answeringSince = isAnswering ? Math.min(answeringSince, Date.now()) : Number.POSITIVE_INFINITY;
      if (!problem || Date.now() - answeringSince > SETTLING_MS) return;
      if (host.signal.aborted) throw this.down('was interrupted as it started');
      if (Date.now() >= deadline)
        throw this.down(
          `was not ready after ${host.readyMs / 1000} s (WARDEN_READY_TIMEOUT): ${problem}${this.otherPorts()}`,
        );
    }
  }

  /** Throws `ServiceDown` if the service has died since it was ready. */
  async confirm(): Promise<void> {
    if (this.state !== 'started' && this.state !== 'found') return;
    for (const deadline = Date.now() + GAP_MS; !this.status && !(await this.isThere()); await sleep(10))
      if (Date.now() > deadline) throw this.down(`has stopped${this.status === 0 ? ', with status 0' : ''}`);
    // Whatever its command left running may be the service.
    if (this.status && !(this.running?.isAlive() && this.hasCheck && (await this.isThere())))
      throw this.down(`has stopped, with status ${this.status}`);
  }

  /**
   * Waits for exiting processes. A crashed server drops its clients a moment before it closes its port, and a stop just
   * then would hide the crash.
   */
  async settle(): Promise<void> {
    if (this.state === 'started') await this.running?.settle();
  }

  /** From now on, `emit` is told of the service's death and of the first line that `FAIL_ON` matches. */
  reportTo(emit: ResultSink | undefined): void {
    this.catchUp();
    this.emit = emit;
    this.hasReportedLine = false;
  }

  report(trouble: Trouble): void {
    this.emit?.({ type: 'service-trouble', service: this.spec.name, ...trouble });
  }

  catchUp(): void {
    this.running?.catchUp();
  }

  async stop(state: 'paused' | 'stopped' = 'stopped', mayRunCommand: boolean = true): Promise<void> {
    const { running, spec, host } = this;
    if (!running || this.state !== 'started') return;
    this.catchUp();
    this.state = state;
    const stopping =
      spec.stop && mayRunCommand
        ? host.run(spec.stop, { extra: this.port(), log: this.log, timeoutMs: host.readyMs })
        : undefined;
    const hasFailed = stopping && (await stopping.exited) !== 0;
    await Promise.all([running.stop(), stopping?.stop()]);
    if (hasFailed) host.notice(`${settingName(spec.name, 'STOP')} failed: ${stopping.tail()}`);
  }

  /** Looks for a line that `FAIL_ON` matches. What the service logs while it is being stopped fails no plan. */
  private read(lines: Bytes): void {
    const { failOn, name, title } = this.spec;
    if (!this.emit || this.hasReportedLine || this.state !== 'started') return;
    const line = printable(fromBytes(lines))
      .split('\n')
      .slice(0, lines.endsWith('\n') ? -1 : undefined)
      .find((one) => failOn?.test(one));
    this.hasReportedLine = line !== undefined;
    if (line !== undefined)
      this.report({ what: `${title} logged a line that ${settingName(name, 'FAIL_ON')} matches: ${cell(line)}` });
  }

  private get hasCheck(): boolean {
    return Boolean(this.spec.ready ?? this.host.variables[this.spec.address]);
  }

  /** Checks without sending a request where it can, since that would show in the service's log after every plan. */
  private async isThere(): Promise<boolean> {
    const { spec, host, running } = this;
    if (spec.isReady) return !this.status && spec.isReady();
    const target = spec.protocol.logsBareConnections || spec.ready ? undefined : targetOf(spec, host.variables);
    if (target)
      return host.machine.connect(target).then(
        (socket) => Boolean(socket.destroy()),
        () => false,
      );
    if (this.status === undefined && running?.isAlive()) return true;
    // With a stop command and no check, the service may be a container, which nothing here can see.
    return this.hasCheck ? this.isUp() : Boolean(running?.isAlive() || (spec.stop && this.status === 0));
  }

  private async ask(withinMs: number): Promise<Readiness> {
    const { host, spec } = this;
    if (spec.isReady) return { problem: spec.isReady() ? undefined : 'it is still starting' };
    if (!spec.ready) {
      const asking = new AbortController();
      const abort = (): void => asking.abort();
      const timer = setTimeout(abort, withinMs);
      host.signal.addEventListener('abort', abort);
      const url = host.variables[spec.address] ?? '';
      return spec.protocol.askIfReady(url, host.variables, host.machine, asking.signal).finally(() => {
        clearTimeout(timer);
        host.signal.removeEventListener('abort', abort);
      });
    }
    const running = host.run(spec.ready, { extra: this.port(), timeoutMs: withinMs });
    const status = await running.exited;
    await running.stop();
    const said = running.tail() && ` (${running.tail()})`;
    return { problem: status === 0 ? undefined : `${settingName(spec.name, 'READY')} fails${said}` };
  }

  private port(): Variables {
    const port = targetOf(this.spec, this.host.variables)?.port;
    return { PORT: port ? String(port) : undefined };
  }

  private otherPorts(): string {
    const { PORT } = this.port();
    const ports = this.running?.ports() ?? [];
    if (!PORT || ports.length === 0 || ports.includes(Number(PORT))) return '';
    return `. It listens on port ${ports.join(' and ')}, and not on $PORT, which is ${PORT}. Pass it $PORT, or set ${this.spec.address} to its own port, which only a sealed sandbox can keep`;
  }

  private down(what: string): ServiceDown {
    const { spec, host, running } = this;
    running?.catchUp();
    const tail = running?.tail() ?? '';
    const cause = host.machine.explainFailure(spec.start ?? '', tail)?.replace(/^/, ' ') ?? '';
    const log = tail ? ` The end of its log:\n${indent(tail, '  ')}` : running ? ' It printed nothing.' : '';
    return new ServiceDown(`${spec.title} (${spec.origin ?? settingName(spec.name, 'START')}) ${what}.${cause}${log}`);
  }
}
