import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { bashNotStarted } from '../base/installation.ts';
import type { Variables } from '../base/settings.ts';
import { type Ends, openEnds } from './pipes.ts';

export interface Command {
  /** Its FIFO. The script is at this path plus `.sh`, and has to source `shell/await-turn.sh` first. */
  channel: string;
  cwd: string;
  env: Variables;
}

export interface Exit {
  status: number | null;
  signal: NodeJS.Signals | null;
}

/** A bash in a session of its own. It runs none of its script until `go`. */
export class Bash {
  readonly channel: string;
  readonly ends: Ends;
  readonly exited: Promise<Exit>;
  private readonly child: ChildProcess;

  constructor({ channel, cwd, env }: Command) {
    this.channel = channel;
    this.ends = openEnds(channel);
    this.child = spawn('bash', [`${channel}.sh`], {
      cwd,
      env: { ...env, WARDEN_CHANNEL: channel },
      detached: true,
      stdio: ['pipe', this.ends.writer, this.ends.writer],
    });
    this.child.stdin?.on('error', () => {});
    this.exited = new Promise((resolve, reject) => {
      this.child.once('exit', (status, signal) => resolve({ status, signal }));
      this.child.once('error', (error) => reject(bashNotStarted(error)));
    });
    // Its rejection is met when its turn comes.
    this.exited.catch(() => {});
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  get isAlive(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  go(): void {
    this.child.stdin?.write('\n');
  }

  /** Ends one whose turn never came. */
  async dismiss(): Promise<void> {
    if (this.pid) this.child.kill('SIGKILL');
    closeSync(this.ends.reader);
    closeSync(this.ends.writer);
    await this.exited.catch(() => {});
  }
}
