import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from './errors.ts';
import { ifPresent } from './files.ts';

/** Only a sealed sandbox has this folder. */
export const SANDBOX_FOLDER = '/run/warden-sandbox';

/** Names the place in which process ids mean what they do here. A sealed sandbox has process ids of its own. */
export function machineName(): string {
  return existsSync(SANDBOX_FOLDER) ? `${hostname()} ${readlinkSync('/proc/self/ns/pid')}` : hostname();
}

/** A zombie is not running: in a container nobody may ever reap it. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !/\) Z [^)]*$/.test(ifPresent(() => readFileSync(`/proc/${pid}/stat`, 'latin1')) ?? '');
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Sleeps synchronously, which blocks the whole process. */
export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
