import { once } from 'node:events';
import { connect, createServer, type ListenOptions, type Server, type Socket } from 'node:net';
import { isRunning } from './liveness.ts';
import { startShell } from './programs.ts';
import type { Variables } from './settings.ts';
import type { Workspace } from './workspace.ts';

export type Target = { host: string; port: number } | { path: string };

/** A program's question for a host that its machine does not have. */
export interface Lookup {
  host: string;
  at: number;
}

export interface LauncherStart {
  folder: string;
  cwd: string;
  env: Variables;
}

export interface LauncherListener {
  output(text: string): void;
  /** The launcher has ended. If `error` is given, it never started. */
  closed(status: number | null, error?: unknown): void;
}

export interface LauncherInput {
  write(text: string): void;
  end(): void;
}

/** Where processes run: on this machine, or in a sealed box. Process ids, paths and addresses are those seen there. */
export interface Machine {
  /** Translates a path on the machine into the path by which warden itself finds that file. */
  pathOf(path: string): string;
  /** The path by which warden itself finds the machine's /proc. */
  readonly proc: string;
  isRunning(pid: number): boolean;
  /** Signals a process, or with a negative number a group. */
  signal(target: number, name: NodeJS.Signals): void;
  /** Whether a process group has members. Undefined where only a look through `proc` can tell. */
  hasGroup(group: number): boolean | undefined;
  /** The workspace whose janitor ends the processes if warden is killed. Undefined if they end by themselves. */
  janitorOf(workspace: Workspace): Workspace | undefined;
  /** Says what about the machine, if anything, may have made a command fail with this output. */
  explainFailure(command: string, output: string): string | undefined;
  /** Starts runner/shell/launcher.sh. */
  startLauncher(start: LauncherStart, listener: LauncherListener): LauncherInput;
  connect(target: Target): Promise<Socket>;
  /** Listens at an address on the machine. The connections are served in this process. */
  listen(target: Target): Promise<Server>;
  /** How many connections the machine has refused so far. */
  refusals(): number;
  /** The hosts that programs have asked for in vain, each with the time of the first question. A reader may delete them. */
  readonly unknownHosts: Map<string, number>;
}

export const THIS_MACHINE: Machine = {
  pathOf: (path) => path,
  proc: '/proc',
  isRunning,
  signal(target, name) {
    try {
      process.kill(target, name);
    } catch {
      // The process or group has ended already.
    }
  },
  hasGroup(group) {
    try {
      return process.kill(-group, 0);
    } catch {
      return false;
    }
  },
  janitorOf: (workspace) => workspace,
  explainFailure: () => undefined,
  startLauncher({ folder, cwd, env }, listener) {
    const shell = startShell('launcher.sh', [folder], { cwd, env, stdio: ['pipe', 'pipe', 'ignore'] });
    shell.stdin?.on('error', () => {});
    shell.stdout?.setEncoding('latin1').on('data', listener.output);
    shell.on('error', (error) => listener.closed(null, error)).on('close', (status) => listener.closed(status));
    return { write: (text) => void shell.stdin?.write(text), end: () => void shell.stdin?.end() };
  },
  connect: (target) => openSocket(target),
  listen: openListener,
  refusals: () => 0,
  unknownHosts: new Map(),
};

export async function openListener(at: ListenOptions): Promise<Server> {
  const server = createServer().listen(at);
  await once(server, 'listening');
  return server;
}

/** With `isPaused` the socket reads nothing, so another process can take it over with all its data. */
export async function openSocket(target: Target, isPaused: boolean = false): Promise<Socket> {
  const open = async (to: Target): Promise<Socket> => {
    const socket = connect({ ...to, noDelay: true });
    if (isPaused) socket.pause();
    await once(socket, 'connect');
    return socket;
  };
  if (!('host' in target) || !/(^|\.)localhost$/.test(target.host)) return open(target);
  // As for curl and browsers, localhost and any name under it are both addresses, whatever /etc/hosts says.
  return open({ ...target, host: '127.0.0.1' }).catch((error: unknown) =>
    open({ ...target, host: '::1' }).catch(() => Promise.reject(error)),
  );
}

export function isLoopbackHost(host: string): boolean {
  return /^(.+\.)?localhost$|^127(\.\d+){3}$|^\[?::1\]?$|^0\.0\.0\.0$/.test(host);
}

/** As for libpq, a host that is a folder means the socket in it. */
export function postgresTarget(host: string, port: number): Target {
  return host.startsWith('/') ? { path: `${host}/.s.PGSQL.${port}` } : { host, port };
}
