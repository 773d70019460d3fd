// Finds the processes that descend from a shell, by its process group and, on Linux, by its mark.
//
// The mark is a number that the shell sets as its limit of file locks, which Linux no longer enforces.
// Every descendant inherits it, even one that starts a new session and overwrites its environment, as Redis does.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** How long a process has between TERM and KILL. */
export const GRACE_MS = 3000;
const HAS_PROC = process.platform === 'linux';

export interface Ancestor {
  mark: string;
  /** Its process group, while that has members. Afterwards the system may give the number to a stranger. */
  group?: number;
}

export interface Process<Shell extends Ancestor = Ancestor> {
  pid: number;
  parent: number;
  words: string[];
  shell: Shell;
}

/** Signals a process, or with a negative number a group. False if there is none. */
export function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

/** The living descendants of these shells. A zombie is not living: in a container nobody may ever reap it. */
export function processesOf<Shell extends Ancestor>(shells: readonly Shell[]): Process<Shell>[] {
  if (shells.length === 0) return [];
  const byGroup = new Map(shells.map((shell) => [shell.group, shell]));
  byGroup.delete(undefined);
  if (!HAS_PROC) return listedByPs(byGroup);
  const byMark = new Map(shells.map((shell) => [shell.mark, shell]));
  return readdirSync('/proc').flatMap((pid) => {
    if (!/^\d/.test(pid)) return [];
    const [, state, parent, group] = /^.*\) (\S) (\d+) (\d+)/s.exec(procFile(`${pid}/stat`)) ?? [];
    if (!state || state === 'Z' || group === '0') return [];
    const shell =
      byMark.get(/^Max file locks +(\d+)/m.exec(procFile(`${pid}/limits`))?.[1] ?? '') ?? byGroup.get(Number(group));
    if (!shell) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      words: procFile(`${pid}/cmdline`).split('\0').filter(Boolean),
      shell,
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
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other);
  return [...found];
}

/** Whether any of these processes listens on a TCP port or a Unix socket. Only Linux tells. */
export function isListening(processes: readonly Process[]): boolean {
  const tcp = ['tcp', 'tcp6'].map((table) => procFile(`net/${table}`)).join('');
  const sockets = [
    ...tcp.matchAll(/^ *\d+: \S+ \S+ 0A (?: *\S+ +){5}(\d+)/gm),
    ...procFile('net/unix').matchAll(/ 00010000 \S+ \S+ +(\d+)/g),
  ];
  const listening = new Set(sockets.map(([, inode]) => `socket:[${inode}]`));
  return processes.some(({ pid }) =>
    (quietly(() => readdirSync(`/proc/${pid}/fd`)) ?? []).some((fd) =>
      listening.has(quietly(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? ''),
    ),
  );
}

export function signalAll(shells: readonly Ancestor[], name: NodeJS.Signals): void {
  for (const { pid } of processesOf(shells)) signal(pid, name);
}

/** TERM, then KILL for whatever `find` still gives after the grace. */
export async function terminate(find: () => readonly Process[]): Promise<void> {
  for (const [name, withinMs] of [
    ['SIGTERM', GRACE_MS],
    ['SIGKILL', 1000],
  ] as const) {
    const told = new Set<number>();
    const areGone = (): boolean => {
      const found = find();
      // What starts after the TERM is a trap's work of cleaning up, and has the grace too.
      const targets = name === 'SIGKILL' || told.size === 0 ? found : [];
      for (const { pid } of targets) if (told.add(pid)) signal(pid, name);
      return found.length === 0;
    };
    if (await until(areGone, withinMs)) return;
  }
}

/** Whether a condition came true in time. */
export async function until(isTrue: () => boolean, withinMs: number): Promise<boolean> {
  const deadline = Date.now() + withinMs;
  for (let pause = 4; !isTrue(); pause = Math.min(pause * 2, 100)) {
    if (Date.now() >= deadline) return false;
    await sleep(pause);
  }
  return true;
}

function procFile(name: string): string {
  return quietly(() => readFileSync(`/proc/${name}`, 'utf8')) ?? '';
}

/** A process can end at any moment, and take its files in /proc with it. */
function quietly<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
