import { availableParallelism } from 'node:os';
import { isBare, type Job } from '../../machine/jobs/job.ts';
import type { Pool } from '../../machine/sandbox/pool.ts';
import type { ScriptMaker } from '../instrument/script-maker.ts';
import type { SharedServices } from './shared-services.ts';

/** Starting bash or a sandbox takes longer than a short plan does, so at least this many waiting plans get theirs early. */
const STARTED_EARLY = 2;
/** A sandbox without services takes less memory, so this many times as many of those may wait. */
const MORE_IF_BARE = 4;

export interface Queue {
  waiting: readonly Job[];
  running: ReadonlySet<Job>;
  /** False once it has started, or the run has stopped. */
  isWaiting(job: Job): boolean;
}

/** Gets the next jobs ready while others run. An error here is met again when that job's turn comes. */
export class LookAhead {
  private readonly startedEarly = new Set<Job>();
  private readonly cores: number = availableParallelism();

  constructor(
    private readonly parts: { shared: SharedServices; scripts: ScriptMaker; pool: Pool },
    private readonly atOnce: number,
    private readonly queue: Queue,
  ) {}

  /** Needs no stage, so it can go on while that is brought up. */
  read(job: Job): void {
    if (job.hasCodeToRun) this.parts.scripts.scriptOf(job).catch(() => {});
  }

  prepare(): void {
    this.makeSandboxes();
    for (const job of this.queue.waiting.slice(0, STARTED_EARLY)) this.startShell(job).catch(() => {});
  }

  /**
   * None is made before a plan without one has ended, since that may change the checkout, or while the sandboxes that
   * are wanted sooner take every core. The project's programs start early only beside plans that they could run beside.
   */
  private makeSandboxes(): void {
    const { pool } = this.parts;
    const running = [...this.queue.running];
    if (running.some((job) => !job.sandbox)) return;
    let withPrograms = running.every((job) => !job.runsAlone) && this.atOnce > 1;
    const most = Math.max(this.atOnce, STARTED_EARLY);
    const room = { served: most, bare: most * MORE_IF_BARE };
    for (const job of this.queue.waiting) {
      if (!job.sandbox || pool.starting >= this.cores || !this.queue.isWaiting(job)) return;
      withPrograms &&= !job.runsAlone && job.phase === running[0]?.phase;
      if (room[isBare(job.sandbox) ? 'bare' : 'served']-- > 0 && job.hasCodeToRun)
        void pool.prepare(job.sandbox, withPrograms)?.then(() => this.makeSandboxes());
    }
  }

  private async startShell(job: Job): Promise<void> {
    const { shared, scripts } = this.parts;
    if (this.startedEarly.has(job) || !job.hasCodeToRun) return;
    this.startedEarly.add(job);
    const { text, problems } = await scripts.scriptOf(job);
    if (problems.length > 0 || job.sandbox) return;
    const setUp = await scripts.firstLine(job, shared.shells.outside);
    if (this.queue.isWaiting(job)) shared.shells.supervisor.expect({ setUp, body: text });
  }
}
