import type { Job } from './job.ts';

export interface RunOptions {
  atOnce: number;
  strict: boolean;
  timeoutMs: number;
  /** How many more times a failed plan is tried. */
  retries: number;
  /** How many times every plan is run. */
  repeat: number;
  keep: boolean;
  reuse: boolean;
  rebind: readonly string[];
  rerunCommand(job: Job): string;
}
