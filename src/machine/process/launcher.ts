import { bashNotStarted, bashTooOld, OLD_BASH_STATUS } from '../../base/installation.ts';
import type { LauncherInput, LauncherStart, Machine } from '../../base/machine.ts';
import { quoteOnOneLine } from '../../base/text.ts';

/** Bash that makes a script wait for `giveTurn`, so that the script can start and do its set-up early. */
export function waitForTurn(cwd: string): string {
  const folder = quoteOnOneLine(cwd);
  return [
    'builtin read -r -u 58 _warden_nothing || builtin exit',
    'builtin echo begun >&59',
    'command exec 58<&- 59>&-',
    // An earlier plan may have replaced the working folder.
    `[[ . -ef ${folder} ]] || builtin cd -- ${folder}`,
    'SECONDS=0',
  ].join('; ');
}

/** The progress of one script that a launcher has started. */
export interface Launch {
  pid?: number;
  /** The script has been given its turn, and has gone on. */
  hasBegun?: boolean;
  /** Settles once `pid` is known, or never will be. */
  started: Promise<void>;
  /** The script's exit status, or undefined if something killed the launcher. */
  exited: Promise<number | undefined>;
}

/** A long-lived shell that starts one bash at a time. Its code is src/runner/shell/launcher.sh. */
export class Launcher {
  isAlive = true;
  hasServed = false;
  private readonly input: LauncherInput;
  private current?: { launch: Launch; onStart(): void; onExit(status?: number): void; onFailure(error: Error): void };
  private failure?: Error;
  private onClosed?: () => void;

  constructor(
    readonly machine: Machine,
    { folder, cwd, env: { BASH_ENV, SHELLOPTS, BASHOPTS, ...env } }: LauncherStart,
  ) {
    let lastLine = '';
    this.input = machine.startLauncher(
      { folder, cwd, env: { ...env, WARDEN_PLAN_BASH_ENV: BASH_ENV } },
      {
        output: (lines) => {
          for (lastLine of lines.trimEnd().split('\n')) this.hear(lastLine);
        },
        closed: (status, error) => {
          if (error) this.close(bashNotStarted(error));
          else this.close(status === OLD_BASH_STATUS ? bashTooOld(lastLine) : undefined);
        },
      },
    );
  }

  /** Runs the script of a channel, until it has to wait for its turn. */
  start(name: string, mark: string): Launch {
    const launch = {} as Launch;
    launch.started = new Promise((onStart) => {
      launch.exited = new Promise((onExit, onFailure) => (this.current = { launch, onStart, onExit, onFailure }));
    });
    // A script that never gets its turn has nobody to hear of a failure.
    launch.exited.catch(() => {});
    if (this.isAlive) this.input.write(`${name} ${mark}\n`);
    else this.close();
    return launch;
  }

  giveTurn(): void {
    this.input.write('\n');
  }

  /** Ends the launcher and waits for that. A script that is waiting for its turn ends too. */
  async end(): Promise<void> {
    this.input.end();
    if (this.isAlive) await new Promise<void>((resolve) => (this.onClosed = resolve));
  }

  private hear(line: string): void {
    const { current } = this;
    if (!current) return;
    if (line === 'begun') current.launch.hasBegun = true;
    else if (!/^\d+$/.test(line)) return;
    else if (current.launch.pid === undefined) {
      current.launch.pid = Number(line);
      current.onStart();
    } else {
      this.current = undefined;
      this.hasServed = true;
      current.onExit(Number(line));
    }
  }

  private close(failure?: Error): void {
    this.isAlive = false;
    this.failure ??= failure;
    this.onClosed?.();
    this.current?.onStart();
    if (this.failure) this.current?.onFailure(this.failure);
    else this.current?.onExit();
  }
}
