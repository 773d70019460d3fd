// Finds the processes that descend from a shell, by its process group and, on Linux, by its mark.
//
// The mark is a number that the shell sets as its limit of file locks, which Linux no longer enforces.
// Every descendant inherits it, even one that starts a new session and overwrites its environment, as Redis does.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Machine } from '../../base/machine.ts';

/** How long a process has between TERM and KILL. */
export const GRACE_MS = 3000;
/** The kernel's PF_EXITING, among a process's flags. */
const EXITING = 4;
const HAS_PROC = process.platform === 'linux';

export interface Ancestor {
  machine: Machine;
  mark: string;
  /** The shell's process group, while it has members. Afterwards the system may reuse the number. */
  group?: number;
}

export interface Process<Shell extends Ancestor = Ancestor> {
  pid: number;
  parent: number;
  words: string[];
  shell: Shell;
  /** The process has exited or been killed, and the kernel is still closing its files. */
  isEnding?: boolean;
}

export function signal({ pid, shell }: Pick<Process, 'pid' | 'shell'>, name: NodeJS.Signals): void {
  shell.machine.signal(pid, name);
}

/** The descendants of these shells, except zombies with no thread left, which in a container may never be reaped. */
export function processesOf<Shell extends Ancestor>(shells: readonly Shell[]): Process<Shell>[] {
  return [...Map.groupBy(shells, ({ machine }) => machine)].flatMap(([machine, own]) => processesIn(machine, own));
}

function processesIn<Shell extends Ancestor>(machine: Machine, shells: readonly Shell[]): Process<Shell>[] {
  const byGroup = new Map(shells.map((shell) => [shell.group, shell]));
  byGroup.delete(undefined);
  if (!HAS_PROC) return listedByPs(byGroup);
  const byMark = new Map(shells.map((shell) => [shell.mark, shell]));
  const read = (name: string): string => procFile(machine, name);
  return (quietly(() => readdirSync(machine.proc)) ?? []).flatMap((pid) => {
    if (!/^\d/.test(pid)) return [];
    const stat = read(`${pid}/stat`)
      .replace(/^.*\) /s, '')
      .split(' ');
    const { 0: state, 1: parent, 2: group, 6: flags, 17: threads } = stat;
    if (!state || (state === 'Z' && Number(threads) < 2) || group === '0') return [];
    const shell =
      byGroup.get(Number(group)) ?? byMark.get(/^Max file locks +(\d+)/m.exec(read(`${pid}/limits`))?.[1] ?? '');
    if (!shell) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      words: read(`${pid}/cmdline`).split('\0').filter(Boolean),
      shell,
      isEnding: (Number(flags) & EXITING) !== 0,
    };
  });
}

function listedByPs<Shell extends Ancestor>(byGroup: Map<number | undefined, Shell>): Process<Shell>[] {
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'args'].flatMap((column) => ['-o', `${column}=`]);
  const { stdout } = spawnSync('ps', ['-A', '-ww', ...columns], { encoding: 'utf8', maxBuffer: 1 << 28 });
  return Array.from((stdout ?? '').matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)).flatMap(
    ([, pid, parent, group, command = '']) => {
      const shell = byGroup.get(Number(group));
      return shell ? { pid: Number(pid), parent: Number(parent), words: command.split(' '), shell } : [];
    },
  );
}

/** Some processes, and all of their descendants among `all`. */
export function withDescendants<Found extends Process>(roots: readonly Found[], all: readonly Found[]): Found[] {
  const found = new Set(roots);
  for (const { pid, shell } of found)
    for (const other of all) if (other.parent === pid && other.shell.machine === shell.machine) found.add(other);
  return [...found];
}

/** The TCP ports that these processes listen on. */
export function portsOf(processes: readonly Process[]): number[] {
  const ports = processes.flatMap((one) => {
    const tables = ['tcp', 'tcp6'].map((table) => procFile(one.shell.machine, `${one.pid}/net/${table}`)).join('');
    const own = new Set(inodesOf(one));
    const listening = [...tables.matchAll(/^ *\d+: \w+:(\w+) \S+ 0A (?: *\S+ +){5}(\d+)/gm)];
    return listening.flatMap(([, port = '', inode = '']) => (own.has(inode) ? Number.parseInt(port, 16) : []));
  });
  return [...new Set(ports)];
}

/** Whether any of these processes listens on a TCP port or a Unix socket. */
export function isListening(processes: readonly Process[]): boolean {
  const hasUnixListener = (one: Process): boolean => {
    const listening = procFile(one.shell.machine, `${one.pid}/net/unix`).matchAll(/ 00010000 \S+ \S+ +(\d+)/g);
    const own = new Set(inodesOf(one));
    return [...listening].some(([, inode = '']) => own.has(inode));
  };
  return portsOf(processes).length > 0 || processes.some(hasUnixListener);
}

function inodesOf({ pid, shell }: Process): string[] {
  const folder = `${shell.machine.proc}/${pid}/fd`;
  return (quietly(() => readdirSync(folder)) ?? []).flatMap(
    (fd) => /^socket:\[(\d+)/.exec(quietly(() => readlinkSync(`${folder}/${fd}`)) ?? '')?.[1] ?? [],
  );
}

export function signalAll(shells: readonly Ancestor[], name: NodeJS.Signals): void {
  for (const found of processesOf(shells)) signal(found, name);
}

/** Sends TERM to the processes that `find` returns, and KILL to any that are left after the grace period. */
export async function terminate(find: () => readonly Process[]): Promise<void> {
  for (const [name, withinMs] of [
    ['SIGTERM', GRACE_MS],
    ['SIGKILL', 1000],
  ] as const) {
    const told = new Set<number>();
    const areGone = (): boolean => {
      const found = find();
      // A process that starts after the TERM is a trap cleaning up, so it gets no TERM.
      const targets = name === 'SIGKILL' || told.size === 0 ? found : [];
      for (const target of targets) if (told.add(target.pid)) signal(target, name);
      return found.length === 0;
    };
    if (await until(areGone, withinMs)) return;
  }
}

/** Polls a condition, and returns whether it came true in time. */
export async function until(isTrue: () => boolean, withinMs: number): Promise<boolean> {
  const deadline = Date.now() + withinMs;
  for (let pause = 4; !isTrue(); pause = Math.min(pause * 2, 100)) {
    if (Date.now() >= deadline) return false;
    await sleep(pause);
  }
  return true;
}

function procFile(machine: Machine, name: string): string {
  return quietly(() => readFileSync(`${machine.proc}/${name}`, 'utf8')) ?? '';
}

/** A process can end at any moment, and take its files in /proc with it. */
function quietly<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
