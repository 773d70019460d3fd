import { rmSync } from 'node:fs';
import { relative } from 'node:path';
import { tailOf } from '../base/files.ts';
import { scanPieces } from '../base/pieces.ts';
import { type Bytes, listSome, shorten, toBytes } from '../base/text.ts';
import { Examiner } from '../bash/verdict/examiner.ts';
import type { Fault } from '../bash/verdict/faults.ts';
import { OutputReader } from '../bash/verdict/output.ts';
import { OwnLog } from '../bash/verdict/own-log.ts';
import { parsePrinted } from '../bash/verdict/printed.ts';
import { Scripts } from '../bash/verdict/scripts.ts';
import type { Request } from '../events/request.ts';
import type { Status } from '../events/status.ts';
import type { Result } from '../events/types.ts';
import { Caller, type Outlet, type PlanParts } from '../helpers/caller.ts';
import type { Jq } from '../helpers/json/jq.ts';
import { serve } from '../helpers/requests.ts';
import { readsOwnLog, readsStateFile } from '../plans/uses.ts';
import { LAST_CALL_MS } from '../process/leftovers.ts';
import type { Process } from '../process/processes.ts';
import type { BackgroundJob, Ending, Shell, ShellListener } from '../process/shell.ts';
import { explainOverlayError } from '../sandbox/box/causes.ts';
import { type Lease, REFUSED_NOTE } from '../sandbox/lease.ts';
import type { Job } from '../schedule/job.ts';
import type { Service } from '../services/service.ts';
import { ServiceLogs } from '../services/service-logs.ts';
import type { PlanRecorder } from '../session/recorder.ts';

/** What the attempts of one run share. */
export interface RunContext extends Pick<PlanParts, 'session' | 'sourced' | 'bounds'> {
  jq: Jq;
  failedDestructivePlan(job: Job): string | undefined;
  onFailure(job: Job): void;
  onError(error: unknown): void;
}

/** One try of a plan, while it runs and afterwards. It turns what the plan's processes send into records. */
export class Attempt implements ShellListener {
  readonly background = new Map<number, BackgroundJob>();
  /** The names of its results. */
  readonly names: Record<Status, Set<string>> = { pass: new Set(), fail: new Set(), skip: new Set() };
  private running?: { caller: Caller; lease: Lease; logs: ServiceLogs };
  /** The try that the request in hand comes from. */
  private inTry?: string;
  private readonly examiner: Examiner;
  private readonly reader: OutputReader;
  private readonly ownLog: OwnLog;
  private readonly faultsSeen = new Set<string>();
  /** The services whose death it has recorded, with the end of their logs. */
  private readonly dead = new Set<Service>();
  private isReplaying = false;
  /** A connection was refused between a failure and the result before it. */
  private wasRefused = false;
  private countedAt = 0;
  private isConcluded = false;

  constructor(
    private readonly job: Job,
    private readonly recorder: PlanRecorder,
    private readonly context: RunContext,
  ) {
    const { environment } = context.session;
    const { root } = environment.home;
    const scripts = new Scripts(job.reach, relative(root, job.plan.path), context.sourced, root);
    const examiner = new Examiner(
      scripts,
      job.script.blocks[0]?.first ?? 1,
      () => (recorder.attempt ?? recorder.report).counts,
      (fault) => this.fault(fault),
    );
    this.examiner = examiner;
    this.ownLog = new OwnLog(recorder.report.draftLog);
    this.reader = new OutputReader(environment, environment.workspace.dir, {
      output: (masked) => recorder.output(masked, this.isReplaying),
      printedResult: (words) => {
        // A plan that shows its own log prints its results again.
        if (!this.ownLog.has(words) || !readsOwnLog(job.reach)) this.printedResult(words);
      },
      complaint: (script, line, message) => examiner.complaint(script, line, message),
      childComplaint: (file, line, message) => examiner.childComplaint(file, line, message),
      notFound: (command) => examiner.notFound(command),
      nameOf: (script) => scripts.nameAt(script),
    });
  }

  started(shell: Shell, lease: Lease): void {
    const { job, examiner, background, context, recorder } = this;
    const { session, sourced, bounds, jq } = context;
    const { environment } = lease;
    const failedDestructivePlan = (): string | undefined => context.failedDestructivePlan(job);
    const plan = { job, examiner, background, sourced, bounds, session, failedDestructivePlan };
    const caller = new Caller({ shell, environment, outlet: this.outlet(), jq, state: session.state, lease, plan });
    this.running = { caller, lease, logs: new ServiceLogs(lease.services, environment) };
    Object.assign(examiner.scripts, { planPath: `${shell.channel}.sh`, enclosure: shell.enclosure });
    const fail = (name: Fault['name'], message: string): void => {
      this.result(this.failureOf({ name, message, lines: [] }));
      recorder.flush();
    };
    lease.watch({
      trespassed: ({ title, label }) =>
        fail(
          '_tier',
          `the plan connected to ${title}, and does not declare ${label}; add that label to its front matter`,
        ),
      serviceFailed: ({ what, isDeath }, service) => {
        if (isDeath) this.dead.add(service);
        fail('_service', `${this.isConcluded ? 'after the plan ended' : 'while the plan ran'}, ${what}`);
      },
    });
  }

  async conclude(ending: Ending, timeoutMs: number): Promise<void> {
    const { recorder } = this;
    const { lease, caller, logs } = this.running as NonNullable<Attempt['running']>;
    const hasFailed = (): boolean => (recorder.attempt?.counts.fail ?? 0) > 0;
    this.reader.endLine();
    for (const failure of caller.tries.abandon()) caller.add(failure, undefined);
    if (recorder.wasWrittenTo()) for (const words of this.ownLog.appended()) this.printedResult(words);
    this.examiner.conclude(ending, timeoutMs);
    if (caller.parts.shell.isGone) caller.close();
    if (ending.cause) lease.spoil();
    if (ending.cause === 'interrupt') return;
    if (hasFailed() || lease.services.some(({ spec }) => spec.failOn)) await logs.hearLastWords();
    await lease.checkServices();
    this.isConcluded = true;
    if (!hasFailed()) return;
    if (this.wasRefused && this.dead.size === 0) recorder.note(REFUSED_NOTE);
    const said = [...tailOf(recorder.report.draftLog), logs.text()].join('\n');
    const cause = this.job.sandbox?.isSealed ? explainOverlayError(said) : undefined;
    if (cause) recorder.note(cause);
    if (lease.earlierPlans.length > 0)
      recorder.note(
        `Its sandbox was reused, so the cause may lie in an earlier plan. The latest first: ${listSome(lease.earlierPlans.toReversed(), 5)}`,
      );
    const evidence = logs.evidence(this.dead);
    if (evidence.length > 0) recorder.evidence(evidence);
  }

  /** A skip clears no failure of an earlier attempt. */
  keepFailuresOf(earlier: Attempt): void {
    const { pass, fail, skip } = this.names;
    const hasNewSkip = [...skip].some((name) => !earlier.names.skip.has(name));
    const detail = 'it failed in the attempt before, and this one skipped it, which clears no failure';
    for (const name of earlier.names.fail)
      if (!fail.has(name) && (skip.has(name) || (hasNewSkip && !pass.has(name))))
        this.result({ status: 'fail', name, detail });
  }

  /** Records a failure of the runner's own finding. */
  fault(fault: Fault, inTry: string | undefined = this.inTry): void {
    if (this.running) this.running.caller.add(this.failureOf(fault), inTry);
    else this.result(this.failureOf(fault));
  }

  request(request: Request): void {
    this.inTry = request.inTry;
    if (this.running) serve(request, this.running.caller);
    this.inTry = undefined;
  }

  output(bytes: Bytes): void {
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) {
      this.reader.end();
      this.examiner.outputEnded();
      if (this.examiner.hasEnded) this.running?.caller.close();
    }
    this.recorder.flush();
  }

  unfinished({ pid, words }: Process): void {
    const what = words.includes(this.examiner.scripts.planPath)
      ? 'a background job'
      : `\`${shorten(this.context.session.masker.mask(words.join(' ')), 100)}\``;
    const message = `${what} could still have recorded a result, and had not ended ${LAST_CALL_MS / 1000} s after its plan and the run had. End the plan with \`wait\`, or stop the job`;
    this.fault({ name: '_unfinished', message, lines: this.background.get(pid)?.lines ?? [] });
    this.recorder.flush();
  }

  private outlet(): Outlet {
    const { recorder, reader, examiner, context } = this;
    const followsStateFile = readsStateFile(this.job.reach);
    return {
      result: (result) => {
        reader.endLine();
        this.result(result);
      },
      fault: (name, message, { lines, inTry }) =>
        this.fault({ name, message, lines: examiner.inPlan(lines) }, name === '_damaged' ? '' : inTry),
      observe: (observation) => recorder.observe(observation),
      note: (text) => recorder.note(text),
      progress: (text) => recorder.progress(text),
      attach: (...file) => recorder.attach(...file),
      replay: (path) => {
        this.isReplaying = true;
        scanPieces(path, (piece) => reader.push(toBytes(piece)));
        this.isReplaying = false;
        rmSync(path, { force: true });
      },
      flush: () => {
        recorder.flush();
        if (!followsStateFile) return;
        context.session.publishState();
        this.running?.lease.outputs?.showState();
      },
      onError: context.onError,
    };
  }

  private failureOf({ name, message, lines: known }: Fault): Result {
    const { clues, scripts } = this.examiner;
    const lines = known.length > 0 ? known : [clues.lastLine];
    return { status: 'fail', name, detail: message, place: `${scripts.place}:${lines[0]}`, lines };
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
    if (result.status === 'fail') this.context.onFailure(this.job);
    // Counting takes longer than a quick check does.
    if (!this.isConcluded && (result.status === 'fail' || performance.now() - this.countedAt > 2)) {
      const wasRefused = this.running?.lease.takeRefusals() ?? false;
      this.wasRefused ||= wasRefused && result.status === 'fail';
      this.countedAt = performance.now();
    }
    this.names[result.status].add(result.name);
    this.ownLog.add(this.recorder.result(result));
  }

  private printedResult(words: string): void {
    const printed = parsePrinted(words);
    const message = `a printed result must be "WARDEN_RESULT pass|fail|skip ID [DETAIL]", not "WARDEN_RESULT ${words.trim()}"`;
    if (printed)
      this.result({
        ...printed,
        evidence: printed.status === 'fail' ? this.running?.caller.lastExchange() : undefined,
      });
    else this.fault({ name: '_usage', message, lines: [this.examiner.likelyLine('WARDEN_RESULT')] });
  }
}
