import { writeFileSync } from 'node:fs';
import { messageOf } from '../base/errors.ts';
import { listSome, shorten } from '../base/text.ts';
import { type RunReport, STILL_DUE } from '../events/types.ts';
import type { Problem } from '../plans/front-matter.ts';
import { planVariables } from '../session/environment.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Session } from '../session/session.ts';
import { runCheck } from './checks.ts';
import { Execution } from './execution.ts';
import type { Job } from './job.ts';
import { nextToStart } from './schedule.ts';
import { RECLAIM_SCRIPT, ScriptWriter } from './script-file.ts';
import { type Setting, Supervisor } from './supervisor.ts';
import { SyntaxChecker } from './syntax.ts';

export interface RunOptions {
  atOnce: number;
  /** Its plans are those that failed last time. */
  isRerun: boolean;
  strict: boolean;
  timeoutMs: number;
  rerunCommand(job: Job): string;
}

interface Task extends Job {
  recorder: PlanRecorder;
  /** Absent for a plan that is skipped whole. */
  execution?: Execution;
  problems?: Promise<Problem[]>;
}

/** Takes a run from its first check to its summary. */
export class Runner {
  private readonly supervisor: Supervisor;
  private readonly setting: Setting;
  /** Bash reads `BASH_ENV` as it starts, and one plan may write that file for the next. */
  private readonly mayStartEarly: boolean;
  private readonly tasks: Task[];
  /** Why no further plan starts. */
  private stopped?: string;
  private error?: unknown;

  constructor(
    private readonly session: Session,
    jobs: readonly Job[],
    private readonly options: RunOptions,
  ) {
    const { home, config, library, workspace } = session.environment;
    const env = planVariables(session.environment, session.id);
    this.mayStartEarly = !env.BASH_ENV;
    if (library.hasStockCopies && env.BASH_ENV !== RECLAIM_SCRIPT)
      Object.assign(env, { WARDEN_BASH_ENV: env.BASH_ENV, BASH_ENV: RECLAIM_SCRIPT });
    this.setting = { cwd: home.root, env, timeoutMs: options.timeoutMs };
    const checker = new SyntaxChecker(workspace, env.PATH);
    this.supervisor = new Supervisor(
      workspace,
      jobs.length + config.preflight.length + config.runtimeChecks.length,
      (error) => this.abort(error),
    );
    const scripts = new ScriptWriter(session.environment);
    this.tasks = jobs.map((job) => this.prepare(job, scripts, checker));
    checker.end();
  }

  /** Ends the run early. The plans that are running get the signal. */
  interrupt(reason: string, signal: NodeJS.Signals): void {
    this.stopped ??= reason;
    this.supervisor.interrupt(signal);
  }

  async run(): Promise<RunReport> {
    try {
      this.session.begin();
      await this.runChecks();
      await this.runTasks();
    } catch (error) {
      this.abort(error);
    }
    const { workspace } = this.session.environment;
    const leftovers = await this.supervisor.finish();
    for (const owner of new Set(leftovers.map((leftover) => leftover.owner))) {
      // Masked before it is shortened, which could otherwise cut a secret in two.
      const names = leftovers
        .filter((found) => found.owner === owner)
        .map(
          ({ pid, command }) =>
            `${shorten(this.session.masker.mask(command.includes(workspace.dir) ? 'a subshell' : command), 100)} (pid ${pid})`,
        );
      this.session.notice(`Stopped what ${owner} left running in the background: ${listSome(names, 10)}`);
    }
    for (const task of this.tasks) task.execution?.cleanUp();
    const run = this.session.finish(this.stopped);
    if (this.error) throw this.error;
    return run;
  }

  private prepare(job: Job, scripts: ScriptWriter, checker: SyntaxChecker): Task {
    const { plan, script, destructive, withheld } = job;
    const recorder = this.session.addPlan({
      id: plan.id,
      path: plan.path,
      rerun: this.options.rerunCommand(job),
      destructive,
    });
    if (withheld || script.blocks.length + script.problems.length === 0) return { ...job, recorder };
    const channel = this.supervisor.newChannel();
    writeFileSync(`${channel}.sh`, scripts.text(script.code));
    const problems = checker.check(script, `${channel}.sh`);
    // Its rejection is met when the plan's turn comes.
    problems.catch(() => {});
    return { ...job, recorder, problems, execution: new Execution(job, recorder, this.session, channel) };
  }

  private abort(error: unknown): void {
    this.error ??= error;
    this.interrupt(messageOf(error), 'SIGTERM');
  }

  private async runChecks(): Promise<void> {
    const { config } = this.session.environment;
    for (const [kind, commands] of [
      ['Preflight', config.preflight],
      ['Runtime check', config.runtimeChecks],
    ] as const) {
      for (const command of commands) {
        if (this.stopped) return;
        const failure = await runCheck(command, this.session, this.supervisor, this.setting);
        if (failure && kind === 'Preflight' && this.options.strict)
          this.stopped ??= `--strict, and preflight ${failure}`;
        else if (failure) this.session.notice(`Warning: ${kind.toLowerCase()} ${failure}`);
      }
    }
  }

  private async runTasks(): Promise<void> {
    const waiting = [...this.tasks];
    const running = new Map<Task, Promise<void>>();
    while (true) {
      if (this.options.strict && waiting.length > 0 && this.session.hasFailure())
        this.stopped ??= '--strict, after the first failing plan';
      const task = this.stopped ? undefined : nextToStart(waiting, [...running.keys()], this.options.atOnce);
      if (task) {
        waiting.splice(waiting.indexOf(task), 1);
        const done = this.runTask(task, waiting).catch((error: unknown) => this.abort(error));
        running.set(
          task,
          done.then(() => void running.delete(task)),
        );
      } else if (running.size > 0) await Promise.race(running.values());
      else return;
    }
  }

  private async runTask({ recorder, execution, problems, withheld }: Task, waiting: readonly Task[]): Promise<void> {
    if (!execution) {
      if (withheld)
        recorder.skip(
          '_withheld',
          `withheld: it is destructive, and needs --destructive${this.options.isRerun ? `; ${STILL_DUE}` : ''}`,
        );
      else recorder.skip('_no_bash', 'no bash block');
      return;
    }
    const found = (await problems) ?? [];
    if (this.stopped) return;
    recorder.start();
    for (const { line, message } of found)
      execution.fault({ name: '_syntax', message: `${message}. None of the plan ran`, lines: [line] });
    if (found.length === 0) {
      const ended = execution.run(this.supervisor, this.setting);
      const next = waiting.find((task) => task.execution)?.execution;
      if (next && this.mayStartEarly) this.supervisor.standBy(next.command(this.setting));
      await ended;
    }
    recorder.finish();
  }
}
