import type { Job } from './job.ts';
import type { Leases } from './leases.ts';
import type { ScriptMaker } from './script/script-maker.ts';
import type { Stage } from './stage.ts';

/** Starting bash takes longer than a short plan does, so that of the next few plans starts ahead. */
const STARTED_EARLY = 2;

/** Gets the next jobs ready while others run. An error here is met again when that job's turn comes. */
export class LookAhead {
  private readonly startedEarly = new Set<Job>();

  constructor(
    private readonly parts: { stage: Stage; scripts: ScriptMaker; leases: Leases },
    private readonly atOnce: number,
    private readonly isWaiting: (job: Job) => boolean,
  ) {}

  /** Needs no stage, so it can go on while that is brought up. */
  read(job: Job): void {
    if (job.hasCodeToRun) this.parts.scripts.scriptOf(job).catch(() => {});
  }

  /** No service starts before a plan that may change the checkout has ended. */
  prepare(waiting: readonly Job[], running: readonly Job[]): void {
    let isClear = running.every((job) => !job.runsAlone) && this.atOnce > 1;
    for (const job of waiting.slice(0, this.atOnce)) {
      isClear &&= !job.runsAlone && job.phase === running[0]?.phase;
      if (job.sandbox && job.hasCodeToRun) this.parts.leases.prepare(job, isClear);
    }
    for (const job of waiting.slice(0, STARTED_EARLY)) this.startShell(job).catch(() => {});
  }

  private async startShell(job: Job): Promise<void> {
    const { stage, scripts } = this.parts;
    if (this.startedEarly.has(job) || !job.hasCodeToRun) return;
    this.startedEarly.add(job);
    const { text, problems } = await scripts.scriptOf(job);
    if (problems.length > 0 || job.sandbox || job.services.length > 0) return;
    const setUp = await scripts.firstLine(job, stage.shared);
    if (this.isWaiting(job)) stage.supervisor.expect({ setUp, body: text });
  }
}
