import { rmSync } from 'node:fs';
import { relative } from 'node:path';
import { scanPieces } from '../../base/pieces.ts';
import type { IdleConnection } from '../../base/postgres/idle-connection.ts';
import { type Bytes, shorten, toBytes } from '../../base/text.ts';
import type { Chromium } from '../../machine/browser/chromium.ts';
import type { Request } from '../../machine/channel/request.ts';
import type { Job } from '../../machine/jobs/job.ts';
import { LAST_CALL_MS } from '../../machine/process/leftovers.ts';
import type { BackgroundJob, Ending, Shell, ShellListener } from '../../machine/process/shell.ts';
import type { Lease } from '../../machine/sandbox/lease.ts';
import { readsOwnLog, readsStateFile } from '../../project/plans/uses.ts';
import type { Fault, ResultSink } from '../../records/events/attempt-event.ts';
import type { Evidence, KeepFile } from '../../records/events/evidence.ts';
import type { OwnFailure } from '../../records/events/failures.ts';
import type { Counts, Status } from '../../records/events/status.ts';
import type { Result } from '../../records/events/types.ts';
import { Explainer } from '../causes/explainer.ts';
import { HelperContext, type PlanParts } from '../helpers/core/context.ts';
import type { Jq } from '../helpers/json/jq.ts';
import { serve } from '../helpers/serve.ts';
import { Backlog } from '../recording/backlog.ts';
import type { PlanRecorder } from '../recording/plan-recorder.ts';
import { Examiner } from '../verdict/examiner.ts';
import { OutputReader } from '../verdict/output.ts';
import { OwnLog } from '../verdict/own-log.ts';
import { parsePrinted } from '../verdict/printed.ts';
import { Scripts } from '../verdict/scripts.ts';

/** What the attempts of one run share. */
export interface RunContext extends Pick<PlanParts, 'runRecorder' | 'sourced' | 'bounds'> {
  jq: Jq;
  chromium: Chromium;
  failedDestructivePlan(job: Job): string | undefined;
  onFailure(job: Job): void;
  onError(error: unknown): void;
}

/** One run of a plan, while it lasts and afterwards. It turns what the plan's processes send into records. */
export class Attempt implements ShellListener {
  readonly background = new Map<number, BackgroundJob>();
  /** The names of the attempt's results, by status. */
  readonly names: Record<Status, Set<string>> = { pass: new Set(), fail: new Set(), skip: new Set() };
  private running?: { context: HelperContext; lease: Lease; explainer: Explainer };
  /** The try of a retrying helper from which the request now being served comes. */
  private inTry?: string;
  private readonly examiner: Examiner;
  private readonly reader: OutputReader;
  private readonly ownLog: OwnLog;
  private readonly backlog: Backlog;
  private readonly faultsSeen = new Set<string>();
  private readonly followsStateFile: boolean;
  private isReplaying = false;
  private isConcluded = false;
  /** Only what the plan has left running may still call helpers. */
  private isOver = false;
  private readonly keep: KeepFile = (name, bytes) => this.recorder.keep(name, bytes);

  constructor(
    private readonly job: Job,
    private readonly recorder: PlanRecorder,
    private readonly run: RunContext,
  ) {
    const { environment } = run.runRecorder;
    const { root } = environment.home;
    const scripts = new Scripts(job.callGraph, relative(root, job.plan.path), run.sourced, root);
    const counts = (): Counts => (recorder.attempt ?? recorder.report).counts;
    this.examiner = new Examiner(scripts, job.script.blocks[0]?.first ?? 1, counts, this.emit);
    this.ownLog = new OwnLog(recorder.report.draftLog);
    this.reader = new OutputReader(environment, environment.workspace.dir, this.examiner, this.emit);
    this.backlog = new Backlog({ onEmpty: () => recorder.flush(), onError: run.onError });
    this.followsStateFile = readsStateFile(job.callGraph);
  }

  /** Everything that happens to the attempt comes through here. */
  readonly emit: ResultSink = (event) => {
    const { recorder, reader, backlog, isReplaying } = this;
    switch (event.type) {
      case 'result':
        reader.endLine();
        return this.result(event.result);
      case 'fault':
        return this.fault(event.fault, event.inTry);
      case 'printed-result':
        // A plan that shows its own log prints its results again.
        if (this.ownLog.has(event.words) && readsOwnLog(this.job.callGraph)) return;
        return this.printedResult(event.words);
      case 'observation':
        return backlog.add(() => recorder.observe(event.observation));
      case 'note':
        return backlog.add(() => recorder.note(event.text));
      case 'progress':
        return recorder.progress(event.text);
      case 'attachment':
        return recorder.evidence([recorder.keep(event.name, event.bytes, event.fileName)]);
      case 'output':
        // The result of a check shows the end of its command's output itself.
        if (!isReplaying) this.running?.explainer.output.add(event.masked);
        return backlog.add(() => recorder.output(event.masked));
      case 'command-output':
        return this.replay(event.path);
      case 'trespass':
        return this.failAtOnce(
          '_tier',
          `the plan connected to ${event.title}, and does not declare ${event.label}; add that label to its front matter`,
        );
      case 'service-trouble':
        if (event.isDeath) this.running?.explainer.dead.add(event.service);
        return this.failAtOnce(
          '_service',
          `${this.isConcluded ? 'after the plan ended' : 'while the plan ran'}, ${event.what}`,
        );
      case 'fake-trouble':
        return this.failAtOnce('_fake', event.message, { evidence: event.evidence });
      case 'unfinished':
        return this.unfinished(event.pid, event.words);
      case 'answering':
        return this.catchUpFiles();
      case 'error':
        return this.run.onError(event.error);
    }
  };

  started(shell: Shell, lease: Lease, connection: IdleConnection): void {
    const { job, examiner, background, run, emit } = this;
    const { runRecorder, sourced, bounds, jq, chromium } = run;
    const { environment } = lease;
    const failedDestructivePlan = (): string | undefined => run.failedDestructivePlan(job);
    const explainer = new Explainer(lease, this.recorder, job.sandbox?.isSealed ?? false);
    const { logs } = explainer;
    const plan = { job, examiner, background, sourced, bounds, connection, runRecorder, logs, failedDestructivePlan };
    const context = new HelperContext({
      shell,
      environment,
      emit,
      jq,
      chromium,
      state: runRecorder.state,
      lease,
      plan,
    });
    this.running = { context, lease, explainer };
    Object.assign(examiner.scripts, { planPath: `${shell.channel}.sh`, machine: shell.machine });
    lease.reportTo(emit);
  }

  async conclude(ending: Ending, timeoutMs: number): Promise<void> {
    const { recorder } = this;
    const { lease, context, explainer } = this.running as NonNullable<Attempt['running']>;
    const hasFailed = (): boolean => (recorder.attempt?.counts.fail ?? 0) > 0;
    this.reader.endLine();
    for (const failure of context.tries.abandon()) context.add(failure, undefined);
    if (recorder.wasWrittenTo()) for (const words of this.ownLog.appended()) this.printedResult(words);
    if (context.pages && !ending.cause) await context.pages.catchUp();
    await this.backlog.emptied();
    this.examiner.conclude(ending, timeoutMs);
    await this.backlog.emptied();
    if (ending.cause) lease.spoil();
    if (ending.cause !== 'interrupt') {
      if (hasFailed() || lease.services.some(({ spec }) => spec.failOn)) await explainer.logs.hearLastWords();
      await lease.checkServices();
      this.isConcluded = true;
      await this.backlog.emptied();
      if (hasFailed()) {
        for (const note of (await context.pages?.keepTraces(this.keep)) ?? []) recorder.note(note);
        explainer.conclude();
      }
    }
    lease.endFaking();
    context.pages?.close();
    await this.backlog.emptied();
    this.isOver = true;
    if (context.parts.shell.isGone) context.close();
  }

  /** A skip clears no failure of an earlier attempt. */
  keepFailuresOf(earlier: Attempt): void {
    const { pass, fail, skip } = this.names;
    const hasNewSkip = [...skip].some((name) => !earlier.names.skip.has(name));
    const detail = 'this check failed in the attempt before and was skipped in the retry, and a skip clears no failure';
    for (const name of earlier.names.fail)
      if (!fail.has(name) && (skip.has(name) || (hasNewSkip && !pass.has(name))))
        this.result({ status: 'fail', name, detail });
  }

  request(request: Request): void {
    this.inTry = request.inTry;
    if (this.running) serve(request, this.running.context);
    this.inTry = undefined;
  }

  output(bytes: Bytes): void {
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) {
      this.reader.end();
      this.examiner.outputEnded();
      if (this.isOver) this.running?.context.close();
    }
    this.recorder.flush();
  }

  private fault(fault: Fault, inTry: string | undefined = this.inTry): void {
    if (this.running) this.running.context.add(this.failureOf(fault), inTry);
    else this.result(this.failureOf(fault));
  }

  /** Records a failure that no try may hold back. It is flushed here, since no later output may come to do so. */
  private failAtOnce(name: OwnFailure, message: string, more: Partial<Fault> = {}): void {
    this.result(this.failureOf({ name, message, lines: [], ...more }));
    this.recorder.flush();
  }

  private unfinished(pid: number, words: readonly string[]): void {
    const what = words.includes(this.examiner.scripts.planPath)
      ? 'a background job'
      : `\`${shorten(this.run.runRecorder.masker.mask(words.join(' ')), 100)}\``;
    const message = `${what} could still have recorded a result, and had not ended ${LAST_CALL_MS / 1000} s after its plan and the run had. End the plan with \`wait\`, or stop the job`;
    this.failAtOnce('_unfinished', message, { lines: this.background.get(pid)?.lines ?? [] });
  }

  private replay(path: string): void {
    this.isReplaying = true;
    scanPieces(path, (piece) => this.reader.push(toBytes(piece)));
    this.isReplaying = false;
    rmSync(path, { force: true });
  }

  /** Brings the files that the plan may read next up to date. */
  private catchUpFiles(): void {
    this.recorder.flush();
    if (!this.followsStateFile) return;
    this.run.runRecorder.publishState();
    this.running?.lease.outputs?.showState();
  }

  private failureOf({ name, message, lines: known, evidence, lateEvidence }: Fault): Result {
    const { clues, scripts } = this.examiner;
    const lines = known.length > 0 ? known : [clues.lastLine];
    return {
      status: 'fail',
      name,
      detail: message,
      place: `${scripts.place}:${lines[0]}`,
      lines,
      evidence,
      lateEvidence,
    };
  }

  private result(result: Result): void {
    const { status, name, detail, place, lines = [] } = result;
    if (place) {
      // A fault counts once, however often its line runs.
      if (!this.faultsSeen.has(place + detail)) this.record(result);
      this.faultsSeen.add(place + detail);
      return;
    }
    this.examiner.sawResult(result);
    const message = name ? '' : `warden_${status} needs the assertion's name${detail && ` (${detail})`}`;
    if (message) this.fault({ name: '_usage', message, lines });
    else this.record(lines.length > 0 ? result : { ...result, lines: [this.examiner.likelyLine(name)] });
  }

  private record(result: Result): void {
    if (result.status === 'fail') this.run.onFailure(this.job);
    this.names[result.status].add(result.name);
    const { context, explainer } = this.running ?? {};
    const { own = [], logs } = (!this.isConcluded && explainer?.sawResult(result)) || {};
    const write = (found: readonly Evidence[] | undefined, inLogs: readonly Evidence[] = []): void => {
      const added = [...own, ...inLogs];
      const evidence = added.length > 0 ? [...(found ?? []), ...added] : found;
      const lines = result.status === 'fail' ? this.examiner.outsideCounters(result.lines) : result.lines;
      this.ownLog.add(this.recorder.result({ ...result, evidence, lines, lateEvidence: undefined }));
    };
    // The plan's next request must not add to the logs of this check.
    if (logs) context?.holdAnswersUntil(logs);
    const late = result.lateEvidence?.(this.keep);
    if (late || logs) this.backlog.addAfter(Promise.all([late ?? result.evidence, logs]), (all) => write(...all));
    else this.backlog.add(() => write(result.evidence));
  }

  private printedResult(words: string): void {
    const printed = parsePrinted(words);
    const message = `a printed result must be "WARDEN_RESULT pass|fail|skip ID [DETAIL]", not "WARDEN_RESULT ${words.trim()}"`;
    if (printed) this.result({ ...printed, ...(printed.status === 'fail' && this.running?.context.latestEvidence()) });
    else this.fault({ name: '_usage', message, lines: [this.examiner.likelyLine('WARDEN_RESULT')] });
  }
}
