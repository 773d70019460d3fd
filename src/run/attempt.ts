import { rmSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { scanPieces } from '../base/pieces.ts';
import { type Bytes, listSome, oneLine, shorten, toBytes } from '../base/text.ts';
import { Examiner } from '../bash/verdict/examiner.ts';
import type { Fault } from '../bash/verdict/faults.ts';
import { OutputReader } from '../bash/verdict/output.ts';
import { OwnLog } from '../bash/verdict/own-log.ts';
import { parsePrinted } from '../bash/verdict/printed.ts';
import { Scripts } from '../bash/verdict/scripts.ts';
import type { Message } from '../events/messages.ts';
import type { Status } from '../events/status.ts';
import type { Result } from '../events/types.ts';
import { readsOwnLog, readsStateFile } from '../plans/uses.ts';
import { LAST_CALL_MS } from '../process/leftovers.ts';
import type { Process } from '../process/processes.ts';
import type { BackgroundJob, Ending, Shell, ShellListener } from '../process/shell.ts';
import { type Lease, REFUSED_NOTE } from '../sandbox/lease.ts';
import type { Job } from '../schedule/job.ts';
import type { Service } from '../services/service.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import { Assistant } from './assistant.ts';
import { answererFor, type RunContext } from './plan-questions.ts';
import { type Answerer, serve } from './questions.ts';
import { type Held, isFailure } from './tries.ts';

const BODY_SHOWN = 300;

/** One try of a plan, while it runs and afterwards. It turns what the plan's processes send into records. */
export class Attempt implements ShellListener {
  readonly background = new Map<number, BackgroundJob>();
  private running?: { shell: Shell; lease: Lease; assistant: Assistant };
  /** The try that the message in hand comes from. */
  private inTry?: string;
  private isReplaying = false;
  /** The names of its results. */
  readonly names: Record<Status, Set<string>> = { pass: new Set(), fail: new Set(), skip: new Set() };
  private readonly scripts: Scripts;
  private readonly examiner: Examiner;
  private readonly reader: OutputReader;
  private readonly ownLog: OwnLog;
  private readonly faultsSeen = new Set<string>();
  /** The services whose death it has recorded, with the end of their logs. */
  private readonly dead = new Set<Service>();
  private hasEnded = false;
  private isConcluded = false;
  private readonly answer: Answerer;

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
    [this.scripts, this.examiner] = [scripts, examiner];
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
    this.answer = answererFor(
      {
        job,
        recorder,
        lease: () => this.running?.lease as Lease,
        assist: async (asked) => {
          const answer = await this.running?.assistant.answer({ ...asked, lines: examiner.inPlan(asked.lines) });
          recorder.flush();
          return answer;
        },
        readsStateFile: readsStateFile(job.reach),
        halt: (pid) => this.halt(pid),
        fail: (name, message, file) =>
          this.fault({ name, message, lines: file ? [examiner.likelyLine(basename(file))] : [] }),
      },
      context,
    );
  }

  started(shell: Shell, lease: Lease): void {
    const assistant = new Assistant(shell, lease, this.context.jq, {
      evidence: (evidence) => this.recorder.evidence(evidence),
      attach: (...file) => this.recorder.attach(...file),
      add: (held, inTry) => this.add(held, inTry),
      replay: (path) => this.replay(path),
    });
    this.running = { shell, lease, assistant };
    this.scripts.planPath = `${shell.channel}.sh`;
    this.scripts.enclosure = shell.enclosure;
    const fail = (name: string, message: string): void => {
      this.add({ ...this.failureOf({ name, message, lines: [] }), evidence: [] }, undefined);
      this.recorder.flush();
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
    const { lease, assistant } = this.running as NonNullable<Attempt['running']>;
    const failures = (): number => this.recorder.attempt?.counts.fail ?? 0;
    this.reader.endLine();
    for (const held of assistant.tries.abandon(this.running?.shell.pid)) this.add(held, undefined);
    if (this.recorder.wasWrittenTo()) for (const words of this.ownLog.appended()) this.printedResult(words);
    this.examiner.conclude(ending, timeoutMs);
    this.hasEnded = true;
    if (this.running?.shell.isGone) assistant.checker.close();
    if (ending.cause) lease.spoil();
    if (ending.cause === 'interrupt') return;
    const wasRefused = failures() > 0 && lease.wasRefused;
    if (failures() > 0 || lease.services.some(({ spec }) => spec.failOn)) await assistant.hearLastWords();
    await lease.checkServices();
    this.isConcluded = true;
    if (wasRefused && this.dead.size === 0) this.recorder.note(REFUSED_NOTE);
    if (failures() === 0) return;
    if (lease.earlierPlans.length > 0)
      this.recorder.note(
        `Its sandbox was reused, so the cause may lie in an earlier plan. The latest first: ${listSome(lease.earlierPlans.toReversed(), 5)}`,
      );
    assistant.showLogs(this.dead);
  }

  /** A skip clears no failure of an earlier attempt. */
  keepFailuresOf(earlier: Attempt): void {
    const { pass, fail, skip } = this.names;
    const hasNewSkip = [...skip].some((name) => !earlier.names.skip.has(name));
    for (const name of earlier.names.fail)
      if (!fail.has(name) && (skip.has(name) || (hasNewSkip && !pass.has(name))))
        this.result({
          status: 'fail',
          name,
          detail: 'it failed in the attempt before, and this one skipped it, which clears no failure',
        });
  }

  /** Records a failure of the runner's own finding. */
  fault(fault: Fault): void {
    this.add(this.failureOf(fault), this.inTry);
  }

  output(bytes: Bytes): void {
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) {
      this.reader.end();
      this.examiner.outputEnded();
      if (this.hasEnded) this.running?.assistant.checker.close();
    }
    this.recorder.flush();
  }

  unfinished({ pid, words }: Process): void {
    const what = words.includes(this.scripts.planPath)
      ? 'a background job'
      : `\`${shorten(this.context.session.masker.mask(words.join(' ')), 100)}\``;
    const message = `${what} could still have recorded a result, and had not ended ${LAST_CALL_MS / 1000} s after its plan and the run had. End the plan with \`wait\`, or stop the job`;
    this.fault({ name: '_unfinished', message, lines: this.background.get(pid)?.lines ?? [] });
    this.recorder.flush();
  }

  message(message: Message): void {
    this.inTry = message.inTry;
    if (!this.running?.assistant.hear(message)) this.handle(message);
    this.inTry = undefined;
  }

  private handle(message: Message): void {
    const { context, recorder, running } = this;
    if (running && serve(message, running.shell.channel, running.lease.environment, this.answer)) return;
    const lines = 'lines' in message ? this.examiner.inPlan(message.lines) : [];
    switch (message.kind) {
      case 'result': {
        const { status, name, detail, expected, actual, body, isKnown } = message;
        this.reader.endLine();
        const evidence = body ? [] : undefined;
        this.add(
          { status, name, detail: detail + this.startOfBody(body), expected, actual, evidence, isKnown, lines },
          this.inTry,
        );
        break;
      }
      case 'observe':
        if (message.name) this.add(message, this.inTry);
        else this.fault({ name: '_usage', message: 'warden_observe needs a name and a value', lines });
        break;
      case 'note':
        recorder.note(message.text);
        break;
      case 'progress':
        recorder.progress(message.text);
        break;
      case 'discard':
        running?.lease.discard(message.path);
        break;
      case 'stored':
        context.session.keepStoredFiles();
        break;
      case 'relay':
        this.background.set(message.pid, { kind: 'relay', lines });
        break;
      case 'damaged': {
        const message =
          'a result was lost on its way to the runner; is the temporary folder full, or did the plan empty it?';
        this.fault({ name: '_damaged', message, lines });
        break;
      }
      default:
        // Whether a job can assert is decided as it starts, since its functions may come from a file sourced by then.
        if (message.kind === 'background' && this.scripts.mayAssert(message.site))
          this.background.set(message.pid, { kind: 'check', firstPid: message.firstPid, lines });
        this.examiner.message(message);
    }
  }

  private failureOf({ name, message, lines: known }: Fault): Result {
    const lines = known.length > 0 ? known : [this.examiner.clues.lastLine];
    return { status: 'fail', name, detail: message, place: `${this.scripts.place}:${lines[0]}`, lines };
  }

  private add(given: Held, inTry: string | undefined): void {
    const { assistant } = this.running ?? {};
    const wantsExchange = isFailure(given) && !given.evidence && (!given.place || given.name === '_error');
    const held = wantsExchange ? { ...given, evidence: assistant?.checker.lastExchange() } : given;
    // A halt ends the plan, so no later try can clear it.
    if (held.name !== '_halt' && assistant?.tries.hold(inTry, held)) return;
    if ('status' in held) this.result(held);
    else this.recorder.observe(held);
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
    if (name) this.record(lines.length > 0 ? result : { ...result, lines: [this.examiner.likelyLine(name)] });
    else
      this.fault({
        name: '_usage',
        message: `warden_${status} needs the assertion's name${detail && ` (${detail})`}`,
        lines,
      });
  }

  private record(result: Result): void {
    if (result.status === 'fail') this.context.onFailure(this.job);
    this.names[result.status].add(result.name);
    this.ownLog.add(this.recorder.result(result));
  }

  private replay(path: string): void {
    this.isReplaying = true;
    scanPieces(path, (piece) => this.reader.push(toBytes(piece)));
    this.isReplaying = false;
    rmSync(path, { force: true });
  }

  private startOfBody(body: string | undefined): string {
    return body ? `\nBody: ${shorten(oneLine(this.context.session.masker.mask(body)).trim(), BODY_SHOWN)}` : '';
  }

  private printedResult(words: string): void {
    const printed = parsePrinted(words);
    if (printed) this.add(printed, undefined);
    else {
      const message = `a printed result must be "WARDEN_RESULT pass|fail|skip ID [DETAIL]", not "WARDEN_RESULT ${words.trim()}"`;
      this.fault({ name: '_usage', message, lines: [this.examiner.likelyLine('WARDEN_RESULT')] });
    }
  }

  private halt(pid: number): void {
    const shell = this.running?.shell;
    this.examiner.clues.halted = true;
    if (this.running) this.running.assistant.tries.isHalted = true;
    // From a subshell, exit alone would not end the plan.
    if (!this.hasEnded && shell?.pid && shell.pid !== pid) shell.enclosure.signal(shell.pid, 'SIGTERM');
  }
}
