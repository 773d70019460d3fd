import { availableParallelism } from 'node:os';
import { isBare, type Job } from '../../machine/jobs/job.ts';
import type { Pool } from '../../machine/sandbox/pool.ts';
import { usesBrowser } from '../../project/plans/uses.ts';
import type { ScriptMaker } from '../instrument/script-maker.ts';
import type { SharedServices } from './shared-services.ts';

/** Starting bash or a sandbox takes longer than a short plan does, so at least this many plans get theirs early. */
const STARTED_EARLY = 2;
/** A sandbox without services takes less memory, so the limit on those made early is multiplied by this. */
const MORE_IF_BARE = 4;

export interface Queue {
  waiting: readonly Job[];
  running: ReadonlySet<Job>;
  /** False once the job has started, or the run has stopped. */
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

  /** Makes the job's script. That needs no service, so it can go on while the services start. */
  read(job: Job): void {
    if (job.hasCodeToRun) this.parts.scripts.scriptOf(job).catch(() => {});
  }

  prepare(): void {
    this.makeSandboxes();
    for (const job of this.queue.waiting.slice(0, STARTED_EARLY)) this.startShell(job).catch(() => {});
    this.announcePages();
  }

  private announcePages(): void {
    const next = this.queue.waiting.slice(0, Math.min(this.atOnce, STARTED_EARLY));
    const browsing = next.filter((job) => this.queue.isWaiting(job) && job.hasCodeToRun && usesBrowser(job.callGraph));
    this.parts.shared.chromium.expect(browsing.length);
  }

  /**
   * Makes the sandboxes of waiting jobs. It stops at a plan that has no sandbox, since that plan may change the
   * checkout, and when the sandboxes that are wanted sooner take every core. A sandbox's programs start early only if
   * its plan could run beside the plans that are running.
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
