// Starts warden's own shells and boxes. Every run needs them at once, so this avoids execa, which is slow to load.
import {
  type ChildProcess,
  type SpawnOptions,
  type SpawnSyncOptions,
  type SpawnSyncReturns,
  spawn,
  spawnSync,
} from 'node:child_process';
import { join } from 'node:path';
import { SHELL_DIR } from './installation.ts';

export type ShellProcess = ChildProcess;

/** Starts a script of runner/shell/, in a process group of its own. */
export function startShell(script: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  return spawn('bash', [join(SHELL_DIR, script), ...args], { ...options, detached: true });
}

export function runShell(
  script: string,
  args: readonly string[],
  options: SpawnSyncOptions,
): SpawnSyncReturns<unknown> {
  return spawnSync('bash', [join(SHELL_DIR, script), ...args], options);
}

export function startBox(args: readonly string[], options: SpawnOptions): ChildProcess {
  return spawn('bwrap', args, options);
}

/** Starts a bash for a person to use. Its errors go to standard output. */
export function startOnTerminal(args: readonly string[], { cwd, env }: SpawnOptions): ChildProcess {
  return spawn('bash', args, { cwd, env, stdio: [0, 1, 1] });
}
