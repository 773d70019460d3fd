import { basename } from 'node:path';
import type { Bytes } from '../base/text.ts';
import type { Workspace } from '../base/workspace.ts';
import { DAMAGED, FrameReader, type Message } from '../events/frames.ts';
import { Bash, type Command, type Exit } from './bash.ts';
import { type Ends, makeFifos, openEnds, Pipe } from './pipes.ts';
import { GRACE_MS, type Process, processesOf, signal, signalAll, terminate } from './processes.ts';

/** Time for a `> >(tee …)` to deliver its last lines, before the pipe is taken to be a server's. */
const LINGER_MS = 50;

export interface ShellListener {
  output(bytes: Bytes): void;
  message(message: Message): void;
  /** All that has arrived is delivered; with `isLast`, no output will follow. */
  caughtUp(isLast: boolean): void;
}

export interface Launch extends Command {
  /** Whom to name for what it leaves running. */
  owner: string;
  timeoutMs: number;
  listener: ShellListener;
  /** It may leave process groups other than its own, which only a slow look at all processes finds. */
  mayStartGroups?: boolean;
}

/** What every launch of a run has in common. */
export type Setting = Pick<Launch, 'cwd' | 'env' | 'timeoutMs'>;

export interface Ending extends Exit {
  /** Set if warden ended it. */
  cause?: 'timeout' | 'interrupt';
}

export interface Shell {
  pid: number | undefined;
  ended: Promise<Ending>;
}

/** Owns every process and pipe of a run. */
export class Supervisor {
  private readonly token: string = Math.random().toString(36).slice(2, 10).padEnd(8, '0');
  private readonly listeners = new Map<string, ShellListener>();
  /** How to stop each bash that has not exited. */
  private readonly running = new Map<number, (name: NodeJS.Signals) => void>();
  /** Plans that have exited and left something behind. */
  private readonly lingering = new Map<number, { owner: string; pipe: Pipe }>();
  /** Takes the messages of processes that outlive their plan. */
  private readonly late: Pipe;
  private readonly sweeper: NodeJS.Timeout;
  private channels = 0;
  private standby?: Bash;

  /** `onError` hears of a listener that threw, as one does when the disk is full. */
  constructor(
    private readonly workspace: Workspace,
    shells: number,
    private readonly onError: (error: unknown) => void,
  ) {
    makeFifos(workspace.dir, ['late', ...Array.from({ length: shells }, (_, index) => this.token + index)]);
    this.late = this.openPipe(workspace.path('late'), openEnds(workspace.path('late')), undefined);
    // An id must be forgotten before the system can give it to a stranger.
    this.sweeper = setInterval(() => this.forgetFinished(), 1000).unref();
  }

  newChannel(): string {
    return this.workspace.path(this.token + this.channels++);
  }

  /** Starts the bash of a later launch now, since that takes longer than many a plan. */
  standBy(command: Command): void {
    if (this.standby?.channel === command.channel) return;
    void this.standby?.dismiss();
    this.standby = new Bash(command);
  }

  launch({ owner, timeoutMs, listener, mayStartGroups, ...command }: Launch): Shell {
    const bash = this.takeStandby(command.channel) ?? new Bash(command);
    bash.go();
    this.listeners.set(basename(bash.channel), listener);
    const pipe = this.openPipe(bash.channel, bash.ends, listener);
    const ended = this.watch(bash, timeoutMs).then(async (ending) => {
      if (!pipe.isReachable()) listener.message(DAMAGED);
      pipe.redirect(this.workspace.path('late'));
      pipe.release();
      this.lingering.set(bash.pid as number, { owner, pipe });
      for (const { group } of mayStartGroups ? processesOf([bash.pid as number]) : []) {
        this.lingering.set(group, { owner, pipe });
        this.workspace.adoptGroup(group);
      }
      if (!pipe.hasEnded) await within(LINGER_MS, pipe.ended);
      this.forgetIfFinished(bash.pid as number, pipe);
      this.late.drain();
      return ending;
    });
    return { pid: bash.pid, ended };
  }

  /** Passes a signal on to the running plans, and sees to it that they end. */
  interrupt(name: NodeJS.Signals): void {
    for (const stop of this.running.values()) stop(name);
  }

  /** Stops what the plans left running, reads their last words, and returns what it stopped. */
  async finish(): Promise<(Process & { owner: string })[]> {
    clearInterval(this.sweeper);
    await this.standby?.dismiss();
    this.forgetFinished();
    const leaders = [...this.lingering.keys()];
    const left = leaders.length > 0 ? processesOf(leaders) : [];
    if (left.length > 0) await terminate(leaders);
    for (const pipe of [...Array.from(this.lingering.values(), (entry) => entry.pipe), this.late]) {
      pipe.drain();
      pipe.close();
    }
    for (const leader of leaders) this.workspace.releaseGroup(leader);
    return left.map((found) => ({ ...found, owner: this.lingering.get(found.leader)?.owner ?? '' }));
  }

  private takeStandby(channel: string): Bash | undefined {
    const bash = this.standby;
    if (bash?.channel !== channel) return undefined;
    this.standby = undefined;
    if (bash.isAlive) return bash;
    // An earlier plan has killed it.
    void bash.dismiss();
    return undefined;
  }

  private async watch({ pid, exited }: Bash, timeoutMs: number): Promise<Ending> {
    if (pid === undefined) return exited;
    let cause: Ending['cause'];
    let stopped: Promise<void> | undefined;
    const stop = async (name: NodeJS.Signals): Promise<void> => {
      if (name !== 'SIGTERM') {
        signalAll([pid], name);
        await within(GRACE_MS, exited);
      }
      await terminate([pid]);
    };
    this.workspace.adoptGroup(pid);
    this.running.set(pid, (name) => {
      cause ??= 'interrupt';
      if (name === 'SIGKILL') signalAll([pid], name);
      else stopped ??= stop(name);
    });
    const expire = (): void => {
      cause ??= 'timeout';
      stopped ??= stop('SIGTERM');
    };
    const timer = timeoutMs > 0 ? setTimeout(expire, timeoutMs) : undefined;
    const ending = await exited;
    clearTimeout(timer);
    await stopped;
    this.running.delete(pid);
    return { ...ending, cause };
  }

  private openPipe(path: string, ends: Ends, owner: ShellListener | undefined): Pipe {
    const frames = new FrameReader(this.token, this.workspace.dir, {
      output: (bytes) => owner?.output(bytes),
      message: (tag, message) => {
        const listener = owner ?? this.listeners.get(tag);
        listener?.message(message);
        if (!owner) listener?.caughtUp(false);
      },
    });
    const deliver = (read: () => void, isLast: boolean): void => {
      try {
        read();
        owner?.caughtUp(isLast);
      } catch (error) {
        this.onError(error);
      }
    };
    return new Pipe(
      path,
      ends,
      (bytes) => deliver(() => frames.push(bytes), false),
      () => deliver(() => frames.end(), true),
    );
  }

  private forgetFinished(): void {
    for (const [leader, { pipe }] of this.lingering) this.forgetIfFinished(leader, pipe);
  }

  private forgetIfFinished(leader: number, pipe: Pipe): void {
    if (!pipe.hasEnded || signal(-leader, 0)) return;
    this.lingering.delete(leader);
    this.workspace.releaseGroup(leader);
  }
}

/** Waits for `event`, but no longer than `ms`. */
async function within(ms: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([
    event,
    new Promise((resolve) => {
      timer = setTimeout(resolve, ms);
    }),
  ]);
  clearTimeout(timer);
}
