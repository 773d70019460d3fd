import { writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Variables } from '../../base/settings.ts';
import type { Bytes } from '../../base/text.ts';
import type { Workspace } from '../../base/workspace.ts';
import { FrameReader } from '../../events/frames.ts';
import { DAMAGED, type Message } from '../../events/messages.ts';
import { Launcher } from './launcher.ts';
import { makeFifos, openEnds, Pipe } from './pipes.ts';
import { type Ancestor, GRACE_MS, type Process, processesOf, signal, signalAll, terminate } from './processes.ts';

/** Time for a `> >(tee …)` to deliver its last lines, before the pipe is taken to be a server's. */
const LINGER_MS = 50;
const FIFOS_AT_ONCE = 32;

export interface BackgroundJob {
  /** A `check` can assert, and a `relay` is a `>(…)`. */
  kind: 'check' | 'relay';
  isPipeline: boolean;
  lines: number[];
}

export interface ShellListener {
  /** By pid. */
  readonly jobs?: ReadonlyMap<number, BackgroundJob>;
  output(bytes: Bytes): void;
  message(message: Message): void;
  /** All that has arrived is delivered; with `isLast`, no output will follow. */
  caughtUp(isLast: boolean): void;
  /** This process could still have reported, and is about to be stopped. */
  unfinished?(process: Process): void;
}

export interface Ending {
  /** As bash gives it: 128 and more for a signal. Absent if it could not be learnt. */
  status?: number;
  /** Set if warden ended it. */
  cause?: 'timeout' | 'interrupt';
}

/** A bash in a process group of its own, and everything that it starts. */
export interface Shell extends Ancestor {
  /** Its FIFO. Its script is at this path plus `.sh`. */
  channel: string;
  listener: ShellListener;
  pid?: number;
  ended: Promise<Ending>;
}

/** Owns every process and pipe of a run. */
export class Supervisor {
  private readonly token: string = Math.random().toString(36).slice(2, 10).padEnd(8, '0');
  private readonly shells = new Map<string, Shell>();
  private readonly idle: Launcher[] = [];
  /** How to stop each bash that has not exited. */
  private readonly running = new Map<Shell, (name: NodeJS.Signals) => void>();
  /** The pipes of shells that have exited and left something behind. */
  private readonly lingering = new Map<Shell, Pipe>();
  /** Takes the messages of processes that outlive their shell. */
  private readonly late: Pipe;
  private readonly sweeper: NodeJS.Timeout;
  private channels = 0;
  private fifos = 0;

  /** `onError` hears of a listener that threw, as one does when the disk is full. */
  constructor(
    private readonly workspace: Workspace,
    private readonly start: { cwd: string; env: Variables; shells: number },
    private readonly onError: (error: unknown) => void,
  ) {
    this.idle.push(this.newLauncher());
    this.makeFifos(start.shells, ['late']);
    this.late = this.openPipe(workspace.path('late'), undefined);
    this.sweeper = setInterval(() => {
      for (const shell of this.lingering.keys()) this.forgetIfFinished(shell);
    }, 1000).unref();
  }

  /** Writes a script for `launch`, and returns its channel. */
  newChannel(script: string): string {
    if (this.channels === this.fifos) this.makeFifos(FIFOS_AT_ONCE);
    const channel = this.workspace.path(this.token + this.channels++);
    writeFileSync(`${channel}.sh`, script);
    return channel;
  }

  /** `timeoutMs` is 0 for none. */
  launch(channel: string, listener: ShellListener, timeoutMs: number): Shell {
    const name = basename(channel);
    const mark = this.workspace.marks + name.slice(this.token.length).padStart(7, '0');
    const shell = { channel, listener, mark } as Shell;
    this.shells.set(name, shell);
    const pipe = this.openPipe(channel, shell);
    shell.ended = this.watch(shell, timeoutMs).then(async (ending) => {
      if (!pipe.isReachable()) listener.message(DAMAGED);
      pipe.redirect(this.workspace.path('late'));
      pipe.release();
      this.lingering.set(shell, pipe);
      if (!pipe.hasEnded) await within(LINGER_MS, pipe.ended);
      this.forgetIfFinished(shell);
      this.late.drain();
      return ending;
    });
    return shell;
  }

  /** Passes a signal on to a shell, and sees to it that it ends. */
  interrupt(shell: Shell, name: NodeJS.Signals): void {
    this.running.get(shell)?.(name);
  }

  /** Reads the last words of shells whose processes have all ended. */
  release(shells: readonly Shell[]): void {
    for (const shell of shells) {
      this.lingering.get(shell)?.drain();
      this.lingering.get(shell)?.close();
      this.forgetIfFinished(shell);
    }
    this.late.drain();
    for (const shell of shells) this.shells.delete(basename(shell.channel));
  }

  close(): void {
    clearInterval(this.sweeper);
    for (const launcher of this.idle.splice(0)) launcher.end();
    this.late.release();
    this.late.close();
  }

  private makeFifos(count: number, others: string[] = []): void {
    makeFifos(this.workspace.dir, [...others, ...Array.from({ length: count }, () => this.token + this.fifos++)]);
  }

  private newLauncher(): Launcher {
    return new Launcher(this.workspace.dir, this.start.cwd, this.start.env);
  }

  private async watch(shell: Shell, timeoutMs: number): Promise<Ending> {
    const launcher = this.idle.pop() ?? this.newLauncher();
    let onStart = (): void => {};
    const started = new Promise<void>((resolve) => (onStart = resolve));
    const exited = launcher.run(basename(shell.channel), shell.mark, (pid) => {
      [shell.pid, shell.group] = [pid, pid];
      this.workspace.adoptGroup(pid);
      onStart();
    });
    let cause: Ending['cause'];
    let stopped: Promise<void> | undefined;
    const stop = async (name: NodeJS.Signals): Promise<void> => {
      await Promise.race([started, exited]);
      if (name !== 'SIGTERM') {
        signalAll([shell], name);
        await within(GRACE_MS, exited);
      }
      await terminate(() => processesOf([shell]));
    };
    const end = (why: Ending['cause'], name: NodeJS.Signals): void => {
      cause ??= why;
      if (name === 'SIGKILL') signalAll([shell], name);
      stopped ??= stop(name).catch(this.onError);
    };
    this.running.set(shell, (name) => end('interrupt', name));
    const timer = timeoutMs > 0 ? setTimeout(() => end('timeout', 'SIGTERM'), timeoutMs) : undefined;
    const status = await exited.finally(() => clearTimeout(timer));
    if (launcher.isAlive) this.idle.push(launcher);
    // An earlier plan has killed the launcher while it was idle.
    else if (shell.pid === undefined && !cause && launcher.hasServed) return this.watch(shell, timeoutMs);
    else stopped ??= stop('SIGTERM');
    await stopped;
    this.running.delete(shell);
    return { status, cause };
  }

  private openPipe(path: string, owner: Shell | undefined): Pipe {
    const frames = new FrameReader(this.token, this.workspace.dir, {
      output: (bytes) => owner?.listener.output(bytes),
      message: (tag, message) => {
        const shell = owner ?? this.shells.get(tag);
        shell?.listener.message(message);
        if (!owner) shell?.listener.caughtUp(false);
      },
    });
    const deliver = (read: () => void, isLast: boolean): void => {
      try {
        read();
        owner?.listener.caughtUp(isLast);
      } catch (error) {
        this.onError(error);
      }
    };
    return new Pipe(
      path,
      openEnds(path),
      (bytes) => deliver(() => frames.push(bytes), false),
      () => deliver(() => frames.end(), true),
    );
  }

  private forgetIfFinished(shell: Shell): void {
    if (shell.group !== undefined && !signal(-shell.group, 0)) {
      this.workspace.releaseGroup(shell.group);
      shell.group = undefined;
    }
    if (shell.group === undefined && this.lingering.get(shell)?.hasEnded) this.lingering.delete(shell);
  }
}

/** Waits for `event`, but no longer than `ms`. */
async function within(ms: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([event, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}
