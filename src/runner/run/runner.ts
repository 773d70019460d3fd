import { join, relative } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import { holds, type Job, type SandboxSpec } from '../../machine/jobs/job.ts';
import { nextToStart } from '../../machine/jobs/order.ts';
import type { Shell } from '../../machine/process/shell.ts';
import { Pool } from '../../machine/sandbox/pool.ts';
import { JOURNAL_IN_BOX } from '../../machine/sandbox/sealed.ts';
import { POSTGRES } from '../../machine/stores/postgres/store.ts';
import { linesAround, sectionAt } from '../../project/plans/script.ts';
import { usesBrowser } from '../../project/plans/uses.ts';
import type { RunRecord } from '../../records/events/run-record.ts';
import { Bounds } from '../helpers/core/bounds.ts';
import { ScriptMaker } from '../instrument/script-maker.ts';
import type { PlanRecorder } from '../recording/plan-recorder.ts';
import type { RunRecorder } from '../recording/run-recorder.ts';
import { adviceOnBoots, whatHeldBack } from '../schedule/bottlenecks.ts';
import type { RunContext } from './attempt.ts';
import { AttemptRunner } from './attempt-runner.ts';
import { ConnectionRelay } from './connection-relay.ts';
import { LookAhead } from './look-ahead.ts';
import type { RunOptions } from './options.ts';
import { checksOf, failureOf } from './preflight.ts';
import type { SharedServices } from './shared-services.ts';

/** Runs the config's checks, then starts each job of a run when its turn comes, until all are done or the run stops. */
export class Runner {
  private readonly recorders = new Map<Job, PlanRecorder>();
  private readonly scripts: ScriptMaker;
  private readonly pool: Pool;
  private readonly context: RunContext;
  private readonly attempts: AttemptRunner;
  private readonly connections = new ConnectionRelay();
  private readonly waiting: Job[];
  private readonly running = new Set<Job>();
  private readonly active = new Set<Shell>();
  private readonly lookAhead: LookAhead;
  /** The jobs that have had a failure, in any attempt. */
  private readonly troubled = new Set<Job>();
  /** Why no further plan starts. */
  private stopped?: string;
  isInterrupted = false;
  /** What went wrong in warden itself, such as a full disk. */
  error?: unknown;

  constructor(
    private readonly runRecorder: RunRecorder,
    private readonly shared: SharedServices,
    private readonly jobs: readonly Job[],
    private readonly options: RunOptions,
  ) {
    const { environment } = runRecorder;
    this.waiting = [...jobs];
    const surroundings = sha256(JSON.stringify([environment.config.text, ...environment.library.ownFiles]));
    for (const job of jobs) {
      const { id, path, body } = job.plan;
      let digest: string | undefined;
      const source = {
        file: relative(environment.home.root, path),
        digest: (): string => (digest ??= sha256(surroundings + body).slice(0, 12)),
        sectionAt: (line: number): string => sectionAt(job.script, line),
        linesAround: (line: number): string => linesAround(job.script, line),
      };
      this.recorders.set(job, runRecorder.addPlan({ id, path, rerun: () => options.rerunCommand(job) }, source));
    }
    this.scripts = new ScriptMaker(environment, (job) => {
      const { dir } = runRecorder.journal;
      const journal = job.sandbox?.isSealed ? JOURNAL_IN_BOX : dir;
      return {
        WARDEN_RUN_ID: runRecorder.id,
        WARDEN_JOURNAL: journal,
        WARDEN_PLAN_NAME: job.plan.name,
        WARDEN_LOG: join(journal, relative(dir, this.recorders.get(job)?.report.draftLog ?? '')),
      };
    });
    this.pool = new Pool({
      shells: shared.shells,
      sharedStack: shared.stack,
      sandboxOptions: () => shared.sandboxOptions,
      keptCommand: options.keptCommand,
      reuse: options.reuse,
      isStillWanted: (kind) => this.waiting.some(({ sandbox, isWithheld }) => sandbox?.kind === kind && !isWithheld),
      isPatient: () => !this.isInterrupted,
      hasFailed: (job) =>
        this.ownsSandbox(job) ? (this.recorders.get(job)?.attempt?.counts.fail ?? 0) > 0 : this.hasFailed(job),
    });
    this.lookAhead = new LookAhead({ shared, scripts: this.scripts, pool: this.pool }, options.atOnce, {
      waiting: this.waiting,
      running: this.running,
      isWaiting: (job) => !this.stopped && this.recorders.get(job)?.report.stage === 'waiting',
    });
    this.context = {
      runRecorder,
      sourced: this.scripts.sourced,
      jq: shared.jq,
      chromium: shared.chromium,
      bounds: new Bounds(runRecorder, options.rebind),
      onFailure: (job) => this.troubled.add(job),
      failedDestructivePlan: (asker) =>
        jobs.find((job) => job.isDestructive && databaseOf(job) === databaseOf(asker) && this.hasFailed(job))?.plan.id,
      onError: (error) => this.abort(error),
    };
    const { scripts, pool, lookAhead, connections, context } = this;
    this.attempts = new AttemptRunner({ shared, scripts, pool, lookAhead, connections, context }, options, {
      isStopped: () => Boolean(this.stopped),
      isInterrupted: () => this.isInterrupted,
      hasFailed: (job) => this.hasFailed(job),
      ownsSandbox: (job) => this.ownsSandbox(job),
      waitFor: (shell) => this.waitFor(shell),
    });
  }

  /** Ends the run early. The plans that are running get the signal. */
  interrupt(reason: string, signal: NodeJS.Signals): void {
    this.stopped ??= reason;
    this.isInterrupted = true;
    for (const shell of this.active) this.shared.shells.supervisor.interrupt(shell, signal);
  }

  abort(error: unknown): void {
    this.error ??= error;
    this.interrupt(messageOf(error), 'SIGTERM');
  }

  /** Starts to make the first plan's script, so that this overlaps with the rest of the set-up. */
  warmUp(): void {
    const [first] = this.jobs;
    if (first) this.lookAhead.read(first);
    if (first?.hasCodeToRun && usesBrowser(first.callGraph)) this.shared.chromium.warmUp();
  }

  /** `setUpMs` is how long it took to start the shared services and take the snapshot. */
  async run(setUpMs: number): Promise<Pick<Partial<RunRecord>, 'stopped' | 'held_back'>> {
    const startedAt = Date.now();
    try {
      await this.runChecks();
      await this.runJobs();
    } catch (error) {
      this.abort(error);
    }
    // Whatever goes wrong now, the run's records must stand.
    await this.cleanUp().catch((error: unknown) => this.abort(error));
    const unused = this.context.bounds.unused();
    if (unused.length > 0)
      this.runRecorder.notice(`--rebind changed nothing for ${unused.join(', ')}: no plan gave that name a number.`);
    const timed = Array.from(this.recorders, ([{ phase, locks, runsAlone }, { report }]) => ({
      phase,
      locks,
      runsAlone,
      name: report.id,
      ms: report.ms,
    }));
    const { atOnce, reuse } = this.options;
    const advice = reuse ? undefined : adviceOnBoots(this.pool.boots, timed, atOnce);
    if (advice) this.runRecorder.notice(advice);
    const isParallel = atOnce > 1 && timed.length > 1;
    return {
      stopped: this.stopped,
      held_back: isParallel ? whatHeldBack(timed, atOnce, Date.now() - startedAt + setUpMs, setUpMs) : undefined,
    };
  }

  private async cleanUp(): Promise<void> {
    // The browser takes a while to end, and nothing else waits for that.
    this.shared.chromium.close().catch(() => {});
    await this.connections.close();
    await this.pool.releaseAll();
    this.scripts.close();
  }

  /**
   * Whether the job is the first to run in its sandbox. Only then does a retry get a new one, since a later plan of a
   * chain needs what the earlier plans left there.
   */
  private ownsSandbox(job: Job): boolean {
    return job.sandbox?.members.find((member) => !member.isWithheld && this.recorders.has(member)) === job;
  }

  private hasFailed(job: Job): boolean {
    return (this.recorders.get(job)?.report.counts.fail ?? 0) > 0;
  }

  private async runChecks(): Promise<void> {
    for (const check of checksOf(this.runRecorder.environment.config)) {
      const { kind, command } = check;
      if (this.stopped) return;
      const running = this.shared.shells.run(command, this.shared.shells.outside, {
        timeoutMs: this.options.timeoutMs,
        extra: { WARDEN_JOURNAL: this.runRecorder.journal.dir },
        helpersFor: this.shared.helpersWith({ state: this.runRecorder.state }),
      });
      this.pool.adopt(running.shell, command);
      const failure = failureOf(check, running, await this.waitFor(running.shell));
      if (!failure) continue;
      if (kind === 'preflight' && this.options.strict) this.stopped ??= `--strict, and ${failure}`;
      else this.runRecorder.notice(`Warning: ${failure}`);
    }
  }

  private async runJobs(): Promise<void> {
    const { atOnce, strict } = this.options;
    const { waiting, running } = this;
    let wake = (): void => {};
    while (true) {
      // A plan that has finished can still fail, through a job that it left running.
      if (strict && waiting.length > 0 && [...this.troubled].some((job) => this.hasFailed(job) && !running.has(job)))
        this.stopped ??= '--strict, after the first failing plan';
      const job = this.stopped ? undefined : nextToStart(waiting, [...running], atOnce);
      if (job) {
        waiting.splice(waiting.indexOf(job), 1);
        running.add(job);
        void this.runJob(job)
          .catch((error: unknown) => this.abort(error))
          .then(() => {
            running.delete(job);
            wake();
          });
      } else if (running.size > 0) await new Promise<void>((resolve) => (wake = resolve));
      else return;
    }
  }

  private async runJob(job: Job): Promise<void> {
    const recorder = this.recorders.get(job) as PlanRecorder;
    const { sandbox } = job;
    if (job.isWithheld) recorder.skip('_withheld', 'withheld: it is destructive, and needs --destructive');
    else if (!job.hasBash) recorder.skip('_no_bash', 'no bash block');
    else await this.attempts.run(job, recorder);
    const isLastInSandbox = sandbox?.members.every(
      (other) => other === job || this.recorders.get(other)?.report.stage !== 'waiting',
    );
    if (sandbox && isLastInSandbox) await this.pool.release(sandbox, { mayKeep: true, mayReuse: !this.stopped });
    if (recorder.report.stage === 'running') {
      if (this.hasFailed(job)) await this.runRecorder.showLog(recorder.report);
      recorder.finish();
    }
    this.scripts.forget(job);
  }

  private waitFor(shell: Shell): Shell['ended'] {
    this.active.add(shell);
    return shell.ended.finally(() => this.active.delete(shell));
  }
}

/** The sandbox that holds the job's database, or undefined if the job uses the shared database. */
function databaseOf(job: Job): SandboxSpec | undefined {
  return holds(job, POSTGRES) ? job.sandbox : undefined;
}
