import { IdleConnection } from '../../base/postgres/idle-connection.ts';
import type { Job } from '../../machine/jobs/job.ts';
import { waitForChecks } from '../../machine/process/leftovers.ts';
import type { Shell } from '../../machine/process/shell.ts';
import { Lease } from '../../machine/sandbox/lease.ts';
import type { Pool } from '../../machine/sandbox/pool.ts';
import { ServiceDown } from '../../machine/services/service.ts';
import { keepDown } from '../../machine/services/stack.ts';
import type { Call } from '../../project/bash/analyze.ts';
import type { Problem } from '../../project/plans/front-matter.ts';
import { readsStateFile, readsTrail, usesBrowser } from '../../project/plans/uses.ts';
import { HELPERS } from '../../project/vocabulary/helpers.ts';
import type { OwnFailure } from '../../records/events/failures.ts';
import { plainPath } from '../helpers/json/path.ts';
import type { ScriptMaker } from '../instrument/script-maker.ts';
import type { PlanRecorder } from '../recording/plan-recorder.ts';
import { Attempt, type RunContext } from './attempt.ts';
import type { ConnectionRelay } from './connection-relay.ts';
import type { LookAhead } from './look-ahead.ts';
import type { RunOptions } from './options.ts';
import type { SharedServices } from './shared-services.ts';

interface Parts {
  shared: SharedServices;
  scripts: ScriptMaker;
  pool: Pool;
  lookAhead: LookAhead;
  connections: ConnectionRelay;
  context: RunContext;
}

/** What a job's attempts need to ask of the run as a whole. */
interface RunControl {
  isStopped(): boolean;
  isInterrupted(): boolean;
  hasFailed(job: Job): boolean;
  ownsSandbox(job: Job): boolean;
  /** Waits for the shell to end, and passes on to it any interrupt that comes meanwhile. */
  waitFor(shell: Shell): Shell['ended'];
}

/** Runs a job's plan as many times as `--repeat` and `--retries` ask. */
export class AttemptRunner {
  /** Each job's latest attempt, for a retry to compare itself with. */
  private readonly lastAttempts = new Map<Job, Attempt>();

  constructor(
    private readonly parts: Parts,
    private readonly options: RunOptions,
    private readonly control: RunControl,
  ) {}

  async run(job: Job, recorder: PlanRecorder): Promise<void> {
    const { shared, pool, context } = this.parts;
    const { retries, repeat } = this.options;
    for (let count = 1; ; count++) {
      const shell = await this.runAttempt(job, recorder);
      recorder.endAttempt();
      const hasMore = (): boolean => count < repeat || (count <= retries && this.control.hasFailed(job));
      // Whether the plan is tried again may depend on a check that is still running.
      if (shell && count <= retries && !hasMore() && !shell.isGone) {
        await waitForChecks(shell, () => !this.control.isInterrupted());
        shared.shells.supervisor.catchUp(shell);
      }
      // What this attempt leaves running could be in the next one's way.
      if (shell && !this.control.isInterrupted() && hasMore()) await pool.stopLeftovers([shell]);
      if (!shell || this.control.isStopped() || !hasMore()) return;
      if (retries > 0) context.bounds.undo(job);
      if (job.sandbox && this.control.ownsSandbox(job))
        await pool.release(job.sandbox, { mayKeep: retries === 0, mayReuse: false });
    }
  }

  /** Returns the attempt's shell, or undefined if none of the plan could run, which a retry would not change. */
  private async runAttempt(job: Job, recorder: PlanRecorder): Promise<Shell | undefined> {
    const { options } = this;
    const { shared, scripts, pool, lookAhead, connections, context } = this.parts;
    const { runRecorder } = context;
    const attempt = new Attempt(job, recorder, context);
    const refuse = (name: OwnFailure, problems: readonly Problem[]): undefined => {
      for (const { line, message } of problems)
        attempt.emit({ type: 'fault', fault: { name, message, lines: [line] } });
      return undefined;
    };
    const unrun = (problems: readonly Problem[]): Problem[] =>
      problems.map((one) => ({ ...one, message: `${one.message}. None of the plan ran` }));
    const { text, problems, isUnchecked } = await scripts.scriptOf(job);
    if (job.callGraph.calls.some(({ item }) => mayNeedJq(item))) context.jq.warmUp();
    if (usesBrowser(job.callGraph)) context.chromium.warmUp();
    const lease = problems.length > 0 ? undefined : await pool.acquire(job).catch(keepDown);
    const setUp = lease && !(lease instanceof ServiceDown) ? await scripts.firstLine(job, lease.environment) : '';
    const connection = lease instanceof Lease ? await connections.begin(job) : new IdleConnection();
    if (this.control.isStopped()) return undefined;
    const isTrailRead = readsTrail(job.callGraph);
    if (isTrailRead) runRecorder.publishSoFar();
    else if (readsStateFile(job.callGraph)) runRecorder.publishState();
    recorder.start(options.retries > 0, lease instanceof Lease ? lease.bootMs : 0);
    if (!lease) return refuse('_syntax', unrun(problems));
    if (lease instanceof ServiceDown)
      return refuse('_service', [{ line: 2, message: `the plan did not run, since ${lease.message}` }]);

    lease.outputs?.beginPlan(job.plan.id, isTrailRead);
    const shell = shared.shells.supervisor.launch(
      { setUp, body: text },
      attempt,
      options.timeoutMs,
      lease.environment.machine,
    );
    attempt.started(shell, lease, connection);
    pool.adopt(shell, job.plan.id, job.sandbox);
    const ended = this.control.waitFor(shell);
    // The shell gets its turn first, so that it runs while the next plans are read.
    setImmediate(() => lookAhead.prepare());
    const ending = await ended;
    connections.end(job, connection);
    lease.outputs?.copyOut();
    const found = isUnchecked && ending.status === 2 ? await scripts.syntaxProblems(job) : [];
    if (found.length > 0) return refuse('_syntax', unrun(found));
    await attempt.conclude(ending, options.timeoutMs);
    const earlier = this.lastAttempts.get(job);
    if (earlier) attempt.keepFailuresOf(earlier);
    if (options.retries > 0) this.lastAttempts.set(job, attempt);
    return shell;
  }
}

function mayNeedJq({ program, args }: Call): boolean {
  const filter = args[HELPERS.get(program)?.roles.indexOf('filter') ?? -1];
  return filter !== undefined && !plainPath(filter);
}
