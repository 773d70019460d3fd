import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import { Unanswerable } from '../unanswerable.ts';
import type { Input, Outcome, Task } from './jq-worker.ts';

/** A task waits this long for a busy thread before it gets a new one. */
const PATIENCE_MS = 250;

/** Real jq, as a library. One run's plans share it. */
export class Jq {
  private readonly idle: Worker[] = [];
  private readonly waiting = new Set<(worker: Worker) => void>();
  private started = 0;
  /** The last body that the library could not hold. Finding that out again would take seconds. */
  private tooLarge?: string;

  /** Loading takes as long as a plan's first few requests. */
  warmUp(): void {
    if (this.started === 0) this.idle.push(this.start());
  }

  /** What jq prints. */
  async run(input: Input, filter: string, flags: string[], signal: AbortSignal): Promise<string> {
    const [task, path] = [{ input, filter, flags }, 'path' in input ? input.path : undefined];
    if (path && path === this.tooLarge) return inProgram(task, signal);
    const outcome = await this.inWorker(task, signal);
    if ('output' in outcome) return outcome.output;
    if ('isTooLarge' in outcome) {
      this.tooLarge = path;
      return inProgram(task, signal);
    }
    if ('isNotJson' in outcome) throw new Unanswerable(`${'path' in input ? 'the body' : 'the text'} is not JSON`);
    throw filterError(outcome.error);
  }

  private async inWorker(task: Task, signal: AbortSignal): Promise<Outcome> {
    this.warmUp();
    const worker = this.idle.pop() ?? (await this.nextFree());
    worker.ref();
    worker.postMessage(task);
    const [outcome]: Outcome[] = await once(worker, 'message', { signal }).catch(() => []);
    worker.unref();
    // After running out of memory, jq is of no more use.
    if (!outcome || 'isTooLarge' in outcome) void worker.terminate();
    else if (this.waiting.size > 0) [...this.waiting][0]?.(worker);
    else this.idle.push(worker);
    return outcome ?? { error: 'it did not end' };
  }

  private nextFree(): Promise<Worker> {
    return new Promise((resolve) => {
      const take = (worker: Worker): void => {
        clearTimeout(timer);
        this.waiting.delete(take);
        resolve(worker);
      };
      const timer = setTimeout(() => take(this.start()), PATIENCE_MS);
      this.waiting.add(take);
    });
  }

  private start(): Worker {
    this.started++;
    // jq's own messages come back in its outcome.
    const worker = new Worker(join(PACKAGE_ROOT, 'dist', 'jq-worker.cjs'), { stderr: true });
    worker.on('error', () => {}).unref();
    return worker;
  }
}

/** The library has 256 MB of memory, which some 30 MB of small objects can fill. */
async function inProgram({ input, filter, flags }: Task, cancelSignal: AbortSignal): Promise<string> {
  const { execa } = await import('execa');
  const text = 'text' in input ? input.text : readFileSync(input.path, 'utf8');
  const exact = '12345678901234567891';
  const probe = await execa('jq', ['-n', exact], { reject: false });
  if (probe.failed || (probe.stdout !== exact && /[:,[]\s*-?\d{16,}\s*[,\]}]/.test(text)))
    throw new Unanswerable("this needs more than the 256 MB of warden's own jq; put jq 1.7 or later on PATH");
  const options = { input: text, reject: false, cancelSignal, maxBuffer: 5e8 };
  const { failed, stdout, stderr } = await execa('jq', [...flags, ` ${filter}`], options);
  if (failed) throw filterError(stderr);
  return stdout;
}

function filterError(said: string): Unanswerable {
  return new Unanswerable(`the filter failed: ${said.replace(/^jq: error( \(at .*?\))?:? ?/, '').split('\n', 1)[0]}`);
}
