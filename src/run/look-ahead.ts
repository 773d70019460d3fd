import type { ScriptMaker } from '../bash/instrument/script-maker.ts';
import type { Pool } from '../sandbox/pool.ts';
import type { Job } from '../schedule/job.ts';
import type { Stage } from './stage.ts';

/** Starting bash takes longer than a short plan does, so it is started early for this many of the plans that wait. */
const STARTED_EARLY = 2;

/** Gets the next jobs ready while others run. An error here is met again when that job's turn comes. */
export class LookAhead {
  private readonly startedEarly = new Set<Job>();

  constructor(
    private readonly parts: { stage: Stage; scripts: ScriptMaker; pool: Pool },
    private readonly atOnce: number,
    private readonly isWaiting: (job: Job) => boolean,
  ) {}

  /** Needs no stage, so it can go on while that is brought up. */
  read(job: Job): void {
    if (job.hasCodeToRun) this.parts.scripts.scriptOf(job).catch(() => {});
  }

  /** No sandbox is made before a plan that may change the checkout has ended. No program starts early in a serial run. */
  prepare(waiting: readonly Job[], running: readonly Job[]): void {
    const mayChangeCheckout = (job: Job): boolean => !job.sandbox;
    let isClear = running.every((job) => !job.runsAlone) && this.atOnce > 1;
    for (const job of running.some(mayChangeCheckout) ? [] : waiting.slice(0, this.atOnce)) {
      if (mayChangeCheckout(job)) break;
      isClear &&= !job.runsAlone && job.phase === running[0]?.phase;
      if (job.hasCodeToRun) this.parts.pool.prepare(job, isClear);
    }
    for (const job of waiting.slice(0, STARTED_EARLY)) this.startShell(job).catch(() => {});
  }

  private async startShell(job: Job): Promise<void> {
    const { stage, scripts } = this.parts;
    if (this.startedEarly.has(job) || !job.hasCodeToRun) return;
    this.startedEarly.add(job);
    const { text, problems } = await scripts.scriptOf(job);
    if (problems.length > 0 || job.sandbox || job.services.length > 0) return;
    const setUp = await scripts.firstLine(job, stage.shells.outside);
    if (this.isWaiting(job)) stage.shells.supervisor.expect({ setUp, body: text });
  }
}
