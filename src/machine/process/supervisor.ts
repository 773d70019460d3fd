import { closeSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { type Machine, THIS_MACHINE } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';
import type { Workspace } from '../../base/workspace.ts';
import { FrameReader } from '../channel/frames.ts';
import { DAMAGED } from '../channel/request.ts';
import { type Launch, Launcher, waitForTurn } from './launcher.ts';
import { type Ends, makeFifos, openEnds, Pipe } from './pipes.ts';
import { GRACE_MS, processesOf, signalAll, terminate } from './processes.ts';
import type { Ending, Shell, ShellListener, ShellScript } from './shell.ts';

/** Time for a `> >(tee …)` to deliver its last lines, before the pipe is taken to be a server's. */
const LINGER_MS = 50;
const FIFOS_AT_ONCE = 32;

interface Started {
  launcher: Launcher;
  launch: Launch;
}

/** A script that waits for its turn. */
interface Waiting extends Started {
  channel: string;
  mark: string;
  ends: Ends;
}

/** Owns every process and pipe of a run. */
export class Supervisor {
  private readonly token: string = Math.random().toString(36).slice(2, 10).padEnd(8, '0');
  private readonly shells = new Map<string, Shell>();
  private idle: Launcher[] = [];
  /** The scripts that were started before their turn, by their set-up. */
  private readonly early = new Map<string, Waiting>();
  /** How to stop each bash that has not exited. */
  private readonly running = new Map<Shell, (name: NodeJS.Signals) => void>();
  private readonly pipes = new WeakMap<Shell, Pipe>();
  /** The shells that have exited and left something behind. */
  private readonly lingering = new Set<Shell>();
  /** Takes the requests of processes that outlive their shell. */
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
    this.idle.push(this.newLauncher(THIS_MACHINE));
    this.makeFifos(start.shells, ['late', 'silence']);
    this.late = this.openPipe(workspace.path('late'), openEnds(workspace.path('late')), undefined);
    this.sweeper = setInterval(() => {
      for (const shell of this.lingering) this.forgetIfFinished(shell);
    }, 1000).unref();
  }

  /** A FIFO that nothing writes to. */
  get silence(): string {
    return this.workspace.path('silence');
  }

  /** Forgets a box that is about to end. An unsealed sandbox has no box, and its launchers serve on. */
  leave(machine: Machine): void {
    if (machine !== THIS_MACHINE) this.idle = this.idle.filter((launcher) => launcher.machine !== machine);
  }

  /** Starts bash early, for a later `launch`, which finds it by `setUp`. No two scripts may have the same `setUp`. */
  expect(script: ShellScript): void {
    // A BASH_ENV is the user's code, which may not run out of turn.
    if (!this.start.env.BASH_ENV && !this.early.has(script.setUp))
      this.early.set(script.setUp, this.startShell(script, THIS_MACHINE));
  }

  /** A `timeoutMs` of 0 means no limit. */
  launch(script: ShellScript, listener: ShellListener, timeoutMs: number, machine: Machine): Shell {
    const early = this.early.get(script.setUp);
    this.early.delete(script.setUp);
    const { channel, mark, ends, launcher, launch } = early ?? this.startShell(script, machine);
    const shell = { channel, listener, mark, machine } as Shell;
    const watched = this.watch(shell, { launcher, launch }, timeoutMs, early !== undefined);
    this.shells.set(basename(channel), shell);
    const pipe = this.openPipe(channel, ends, shell);
    this.pipes.set(shell, pipe);
    shell.ended = watched.then(async (ending) => {
      if (!pipe.isReachable()) listener.request(DAMAGED);
      pipe.redirect(this.workspace.path('late'));
      pipe.release();
      this.lingering.add(shell);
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

  /** Delivers what a shell's processes have sent so far. */
  catchUp(shell: Shell): void {
    this.pipes.get(shell)?.drain();
    this.late.drain();
  }

  /** Reads the last words of shells whose processes have all ended. */
  release(shells: readonly Shell[]): void {
    for (const shell of shells) {
      this.pipes.get(shell)?.drain();
      this.pipes.get(shell)?.close();
      this.forgetIfFinished(shell);
    }
    this.late.drain();
    for (const shell of shells) this.shells.delete(basename(shell.channel));
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
    const early = [...this.early.values()];
    const launchers = [...this.idle.splice(0), ...early.map(({ launcher }) => launcher)];
    const ended = Promise.all(launchers.map((launcher) => launcher.end()));
    for (const { ends } of early) for (const end of Object.values(ends)) closeSync(end);
    this.early.clear();
    this.late.release();
    this.late.close();
    await within(GRACE_MS, ended);
  }

  private makeFifos(count: number, others: string[] = []): void {
    const channels = Array.from({ length: count }, () => this.token + this.fifos++);
    makeFifos(this.workspace.dir, [...others, ...channels.flatMap((name) => [name, `${name}.bell`, `${name}.line`])]);
  }

  private newLauncher(machine: Machine): Launcher {
    return new Launcher(machine, { folder: this.workspace.dir, cwd: this.start.cwd, env: this.start.env });
  }

  private startShell({ setUp, body }: ShellScript, machine: Machine): Waiting {
    if (this.channels === this.fifos) this.makeFifos(FIFOS_AT_ONCE);
    const mark = this.workspace.marks + String(this.channels).padStart(7, '0');
    const channel = this.workspace.path(this.token + this.channels++);
    writeFileSync(`${channel}.sh`, `${setUp}; ${waitForTurn(this.start.cwd)}${body}`);
    return { channel, mark, ends: openEnds(channel), ...this.startBash({ channel, mark, machine }) };
  }

  private startBash({ channel, mark, machine }: Pick<Shell, 'channel' | 'mark' | 'machine'>): Started {
    const at = this.idle.findLastIndex((one) => one.machine === machine);
    const launcher = (at < 0 ? undefined : this.idle.splice(at, 1)[0]) ?? this.newLauncher(machine);
    return { launcher, launch: launcher.start(basename(channel), mark) };
  }

  private async watch(
    shell: Shell,
    { launcher, launch }: Started,
    timeoutMs: number,
    isEarly: boolean,
  ): Promise<Ending> {
    const { exited } = launch;
    const started = launch.started.then(() => {
      shell.pid = launch.pid;
      shell.group = launch.pid;
      if (launch.pid !== undefined) shell.machine.janitorOf(this.workspace)?.adoptGroup(launch.pid);
      // The script's requests travel by another route than its pid, so it gets its turn only once the pid is known.
      launcher.giveTurn();
    });
    let cause: Ending['cause'];
    let stopped: Promise<void> | undefined;
    const stop = async (name: NodeJS.Signals): Promise<void> => {
      await started;
      if (name !== 'SIGTERM') {
        signalAll([shell], name);
        await within(GRACE_MS, exited);
      }
      await terminate(() => processesOf([shell]));
    };
    const end = (why: Ending['cause'], name: NodeJS.Signals): void => {
      cause ??= why;
      shell.isInterrupted = cause === 'interrupt';
      if (name === 'SIGKILL') signalAll([shell], name);
      stopped ??= stop(name).catch(this.onError);
    };
    this.running.set(shell, (name) => end('interrupt', name));
    const timer = timeoutMs > 0 ? setTimeout(() => end('timeout', 'SIGTERM'), timeoutMs) : undefined;
    // An early start fails if the plan before has moved the project's root just then.
    const status = await exited
      .catch((error: unknown) => (isEarly ? undefined : Promise.reject(error)))
      .finally(() => clearTimeout(timer));
    if (launcher.isAlive) this.idle.push(launcher);
    // An earlier plan can kill a shell that waits for its turn, or a launcher that is idle.
    const wasIdle = isEarly || (launch.pid === undefined && launcher.hasServed);
    if (wasIdle && !launch.hasBegun && !cause) {
      this.releaseGroup(shell);
      return this.watch(shell, this.startBash(shell), timeoutMs, false);
    }
    if (!launcher.isAlive) stopped ??= stop('SIGTERM');
    await stopped;
    this.running.delete(shell);
    return { status, cause };
  }

  private openPipe(path: string, ends: Ends, owner: Shell | undefined): Pipe {
    const frames = new FrameReader(this.token, this.workspace.dir, {
      output: (bytes) => owner?.listener.output(bytes),
      request: (tag, request) => {
        const shell = owner ?? this.shells.get(tag);
        shell?.listener.request(request);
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
      ends,
      (bytes) => deliver(() => frames.push(bytes), false),
      () => deliver(() => frames.end(), true),
    );
  }

  private forgetIfFinished(shell: Shell): void {
    if (shell.group !== undefined && !(shell.machine.hasGroup(shell.group) ?? processesOf([shell]).length > 0))
      this.releaseGroup(shell);
    if (shell.group === undefined && this.pipes.get(shell)?.hasEnded && this.lingering.delete(shell))
      shell.isGone = true;
  }

  private releaseGroup(shell: Shell): void {
    if (shell.group !== undefined) shell.machine.janitorOf(this.workspace)?.releaseGroup(shell.group);
    shell.group = undefined;
  }
}

/** Waits for `event`, but no longer than `ms`. */
async function within(ms: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([event, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}
