import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { bashNotStarted, bashTooOld, OLD_BASH_STATUS, SHELL_DIR } from '../../base/installation.ts';
import type { Variables } from '../../base/settings.ts';

interface Request {
  onStart(pid: number): void;
  resolve(status: number | undefined): void;
  reject(error: Error): void;
  hasStarted?: boolean;
}

/** A long-lived shell that starts one bash at a time: shell/launcher.sh. */
export class Launcher {
  isAlive = true;
  hasServed = false;
  private readonly shell: ChildProcessByStdio<Writable, Readable, null>;
  private request?: Request;
  private failure?: Error;

  constructor(folder: string, cwd: string, { BASH_ENV, SHELLOPTS, BASHOPTS, ...env }: Variables) {
    this.shell = spawn('bash', [join(SHELL_DIR, 'launcher.sh'), folder], {
      cwd,
      env: { ...env, WARDEN_PLAN_BASH_ENV: BASH_ENV },
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    let lastLine = '';
    this.shell.stdin.on('error', () => {});
    this.shell.stdout.setEncoding('latin1').on('data', (lines: string) => {
      for (lastLine of lines.trimEnd().split('\n')) if (/^\d+$/.test(lastLine)) this.hear(Number(lastLine));
    });
    this.shell.on('error', (error) => this.close(bashNotStarted(error)));
    this.shell.on('close', (status) => this.close(status === OLD_BASH_STATUS ? bashTooOld(lastLine) : undefined));
  }

  /** Runs the script of a channel. Its status is undefined if something killed the launcher. */
  run(name: string, mark: string, onStart: (pid: number) => void): Promise<number | undefined> {
    return new Promise((resolve, reject) => {
      this.request = { onStart, resolve, reject };
      if (this.isAlive) this.shell.stdin.write(`${name} ${mark}\n`);
      else this.close();
    });
  }

  end(): void {
    this.shell.stdin.end();
  }

  private hear(number: number): void {
    const { request } = this;
    if (!request) return;
    if (request.hasStarted) {
      this.request = undefined;
      this.hasServed = true;
      request.resolve(number);
    } else {
      request.hasStarted = true;
      request.onStart(number);
    }
  }

  private close(failure?: Error): void {
    this.isAlive = false;
    this.failure ??= failure;
    if (this.failure) this.request?.reject(this.failure);
    else this.request?.resolve(undefined);
  }
}
