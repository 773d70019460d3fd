import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

/** How long a process has between TERM and KILL. */
export const GRACE_MS = 3000;

export interface Process {
  pid: number;
  group: number;
  /** The plan's bash that it descends from, which led its group and session. */
  leader: number;
  command: string;
}

/** Signals a process, or with a negative number a group. False if there is none. */
export function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

/**
 * The living processes of these plans. Sessions count as well as groups, since `timeout` and
 * `set -m` start groups of their own. Zombies do not: in a container nobody may ever reap them.
 */
export function processesOf(leaders: readonly number[]): Process[] {
  const columns = ['pid', 'pgid', 'sess', 'stat', 'args'].flatMap((column) => ['-o', `${column}=`]);
  const { stdout, status } = spawnSync('ps', ['-A', '-ww', ...columns], { encoding: 'utf8', maxBuffer: 1 << 28 });
  if (status !== 0)
    return leaders
      .filter((pid) => signal(-pid, 0))
      .map((pid) => ({ pid, group: pid, leader: pid, command: 'its process group' }));
  const wanted = new Set(leaders);
  return Array.from(stdout.matchAll(/^ *(\d+) +(\d+) +(\S+) +[^Z\s]\S* +(.*)$/gm)).flatMap(
    ([, pid, group, session, command = '']) => {
      const leader = [Number(group), Number(session)].find((id) => wanted.has(id));
      return leader ? [{ pid: Number(pid), group: Number(group), leader, command }] : [];
    },
  );
}

export function signalAll(leaders: readonly number[], name: NodeJS.Signals): void {
  for (const group of new Set([...leaders, ...processesOf(leaders).map((found) => found.group)])) signal(-group, name);
}

/** TERM, then KILL for whatever is left after the grace. */
export async function terminate(leaders: readonly number[]): Promise<void> {
  signalAll(leaders, 'SIGTERM');
  if (await areGone(leaders, GRACE_MS)) return;
  signalAll(leaders, 'SIGKILL');
  await areGone(leaders, 1000);
}

async function areGone(leaders: readonly number[], withinMs: number): Promise<boolean> {
  const deadline = Date.now() + withinMs;
  for (let pause = 5; processesOf(leaders).length > 0; pause = Math.min(pause * 2, 100)) {
    if (Date.now() >= deadline) return false;
    await sleep(pause);
  }
  return true;
}
