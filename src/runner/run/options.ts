import type { BrowserOptions } from '../../machine/browser/chromium.ts';
import type { Job } from '../../machine/jobs/job.ts';

export interface RunOptions {
  atOnce: number;
  strict: boolean;
  timeoutMs: number;
  /** How many more times a failed plan is tried. */
  retries: number;
  /** How many times every plan is run. */
  repeat: number;
  /** With `--keep`: the command that opens the sandbox in this folder. */
  keptCommand?(folder: string): string;
  reuse: boolean;
  browser: BrowserOptions;
  rebind: readonly string[];
  rerunCommand(job: Job): string;
}
