import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { HelperError, UsageError } from '../../../base/errors.ts';
import { PACKAGE_ROOT } from '../../../base/installation.ts';
import type { Outcome, Task } from './jq-worker.ts';

/** While every thread is busy, another starts this often. So one endless filter holds up no other plan for long. */
const PATIENCE_MS = 250;
/** Each thread takes 25 MB or more. */
const MOST_THREADS = 4;

/** Runs the real jq as a library, in threads that one run's plans share. */
export class Jq {
  private readonly idle: Worker[] = [];
  private readonly waiting: ((worker: Worker) => void)[] = [];
  private threads = 0;
  private patience?: NodeJS.Timeout;
  /** This is the length of the last text that the library could not hold. Finding that out again would take seconds. */
  private tooLarge?: number;

  /** Starts a thread early, since loading jq takes as long as a plan's first few requests. */
  warmUp(): void {
    if (this.threads === 0) this.free(this.start());
  }

  /** Returns what jq prints. A text that is too large for the library goes to the jq on PATH. */
  async run(task: Task, signal: AbortSignal): Promise<string> {
    if (task.text.length === this.tooLarge) return inProgram(task, signal);
    const outcome = await this.inWorker(task, signal);
    if ('output' in outcome) return outcome.output;
    if ('error' in outcome) throw filterError(outcome.error);
    if (task.text.length > 1e6) this.tooLarge = task.text.length;
    return inProgram(task, signal);
  }

  private async inWorker(task: Task, signal: AbortSignal): Promise<Outcome> {
    this.warmUp();
    const worker = this.idle.pop() ?? (await this.nextFree());
    if (signal.aborted) {
      this.free(worker);
      return { error: 'it did not end' };
    }
    worker.ref();
    worker.postMessage(task);
    const [outcome]: Outcome[] = await once(worker, 'message', { signal }).catch(() => []);
    worker.unref();
    // After running out of memory, jq is of no more use.
    if (!outcome || 'isTooLarge' in outcome) {
      void worker.terminate();
      this.threads--;
      if (this.waiting.length > 0) this.free(this.start());
    } else this.free(worker);
    return outcome ?? { error: 'it did not end' };
  }

  private nextFree(): Promise<Worker> {
    const next = new Promise<Worker>((resolve) => this.waiting.push(resolve));
    if (this.waiting.length === 1) this.bePatient();
    return next;
  }

  private free(worker: Worker): void {
    const take = this.waiting.shift();
    if (take) take(worker);
    else this.idle.push(worker);
    this.bePatient();
  }

  private bePatient(): void {
    clearTimeout(this.patience);
    if (this.waiting.length > 0 && this.threads < MOST_THREADS)
      this.patience = setTimeout(() => this.free(this.start()), PATIENCE_MS);
  }

  private start(): Worker {
    this.threads++;
    // jq's own messages come back in its outcome.
    const worker = new Worker(join(PACKAGE_ROOT, 'dist', 'jq-worker.cjs'), { stderr: true });
    worker.on('error', () => {}).unref();
    return worker;
  }
}

/** Runs the jq on PATH. The library has only 256 MB of memory, which some 30 MB of small objects can fill. */
async function inProgram({ text, filter, flags }: Task, cancelSignal: AbortSignal): Promise<string> {
  const { execa } = await import('execa');
  const exact = '12345678901234567891';
  const probe = await execa('jq', ['-n', exact], { reject: false });
  if (probe.failed || (probe.stdout !== exact && /[:,[]\s*-?\d{16,}\s*[,\]}]/.test(text)))
    throw new HelperError("this needs more than the 256 MB of warden's own jq; put jq 1.7 or later on PATH");
  const options = { input: text, reject: false, cancelSignal, maxBuffer: 5e8 };
  const { failed, stdout, stderr } = await execa('jq', [...flags, ` ${filter}`], options);
  if (failed) throw filterError(stderr);
  return stdout;
}

/** A filter that does not compile would fail on any input, so no wait and no known bug can excuse it. */
function filterError(said: string): HelperError | UsageError {
  const cause = said.replace(/^jq: error( \(at .*?\))?:? ?/, '').split('\n', 1)[0];
  return /^jq: \d+ compile errors?$/m.test(said)
    ? new UsageError(`the jq filter cannot be read: ${cause?.replace(/ at <top-level>.*/, '')}`)
    : new HelperError(`the filter failed: ${cause}`);
}
