import { readFileSync } from 'node:fs';
import { codeOf } from './errors.ts';
import { ifPresent } from './files.ts';

/** A zombie is not running: in a container nobody may ever reap it. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !/\) Z [^)]*$/.test(ifPresent(() => readFileSync(`/proc/${pid}/stat`, 'latin1')) ?? '');
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Blocks the whole process. */
export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
