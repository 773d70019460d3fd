import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm forwards the Ctrl-C that the terminal has already sent, so a quick second signal is the same key press. */
const SAME_PRESS_MS = 500;

export interface Interruption {
  /** The first signal that came, if any did. */
  signal?: NodeJS.Signals;
}

/** Calls `stop` on the first signal, and `insist` on any later one. */
export function onInterrupt(
  stop: (reason: string, signal: NodeJS.Signals) => void,
  insist: (signal: NodeJS.Signals) => void,
): Interruption {
  const interruption: Interruption = {};
  let firstAt = 0;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (!interruption.signal) {
        interruption.signal = signal;
        firstAt = Date.now();
        stop(`interrupted by ${signal}`, signal);
      } else if (Date.now() - firstAt > SAME_PRESS_MS) insist(signal);
    });
  }
  return interruption;
}

export function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Bash goes on with its script unless the command that it waits for dies of the signal. */
export function dieOf(signal: NodeJS.Signals): void {
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}
