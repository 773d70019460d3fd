import { basename, relative } from 'node:path';
import { type Bytes, oneLine, shorten } from '../base/text.ts';
import type { Departure, Message } from '../events/messages.ts';
import type { Result } from '../events/types.ts';
import type { Unit } from '../plans/bash/codebase.ts';
import { isSource, mentionsResults, scriptWordOf } from '../plans/bash/reach.ts';
import { readsOwnLog, readsStateFile } from '../plans/uses.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Job } from './job.ts';
import type { JobEnvironment } from './job-environment.ts';
import { answererFor, type RunContext } from './plan-questions.ts';
import { LAST_CALL_MS } from './process/leftovers.ts';
import { type Process, signal } from './process/processes.ts';
import type { BackgroundJob, Ending, Shell, ShellListener } from './process/supervisor.ts';
import { type Answerer, serve } from './questions.ts';
import { unknownHelperMessage } from './verdict/complaints.ts';
import { DroppedCode } from './verdict/dropped.ts';
import { assertionPassedOver } from './verdict/early-exit.ts';
import { type Clues, type Fault, faultOfEnding } from './verdict/faults.ts';
import { LineFinder } from './verdict/likely-line.ts';
import { OutputReader } from './verdict/output.ts';
import { OwnLog } from './verdict/own-log.ts';
import { parsePrinted } from './verdict/printed.ts';

const BODY_SHOWN = 300;

/** One try of a plan, while it runs and afterwards. It turns what the plan's processes send into records. */
export class Attempt implements ShellListener {
  readonly background = new Map<number, BackgroundJob>();
  shell?: Shell;
  private readonly reader: OutputReader;
  private readonly clues: Clues;
  private readonly dropped = new DroppedCode();
  private readonly ownLog: OwnLog;
  /** The plan's path as the trail gives it, the same on every machine. */
  private readonly place: string;
  private readonly faultsSeen = new Set<string>();
  private hasEnded = false;
  private readonly lineFinder = new LineFinder();
  private readonly answer: Answerer;
  /** The environment that it runs in. */
  lease?: JobEnvironment;

  constructor(
    private readonly job: Job,
    private readonly recorder: PlanRecorder,
    private readonly context: RunContext,
  ) {
    const { environment } = context.session;
    this.place = relative(environment.home.root, job.plan.path);
    this.clues = { unknownHelpers: new Set(), lastLine: this.firstLine, hasSkippedLast: false };
    this.ownLog = new OwnLog(recorder.report.draftLog);
    this.reader = new OutputReader(environment, environment.workspace.dir, {
      output: (masked) => recorder.output(masked),
      printedResult: (words) => {
        // A plan that shows its own log prints its results again.
        if (!this.ownLog.has(words) || !readsOwnLog(job.reach)) this.printedResult(words);
      },
      complaint: (script, line, message) => this.complaint(script, line, message),
      childComplaint: (file, line, message) => this.childComplaint(file, line, message),
      notFound: (command) => void (this.clues.unknownHelpers.has(command) || this.unknownCommand(command, [])),
      nameOf: (script) => (this.isPlan(script) ? this.place : context.sourced.at(script)?.name),
    });
    this.answer = answererFor(
      {
        job,
        recorder,
        readsStateFile: readsStateFile(job.reach),
        halt: (pid) => this.halt(pid),
        misused: (message) => this.fault({ name: '_usage', message, lines: [] }),
        cannotSource: ({ name, error }) =>
          this.fault({ name: '_syntax', message: `${name}: ${error}`, lines: [this.likelyLine(basename(name))] }),
      },
      context,
    );
  }

  /** Gives the verdict on how its bash ended. */
  conclude(ending: Ending, timeoutMs: number): void {
    this.reader.endLine();
    if (this.recorder.wasWrittenTo()) for (const words of this.ownLog.appended()) this.printedResult(words);
    for (const fault of ending.cause ? [] : this.dropped.remaining(this.clues.way?.kind === 'end')) this.fault(fault);
    const { counts } = this.recorder.attempt ?? this.recorder.report;
    const { analysis } = this.job.reach.plan;
    const fault = faultOfEnding(this.clues, {
      ending,
      counts,
      analysis,
      timeoutMs,
      passedOver: () => this.passedOver(),
    });
    if (fault) this.fault(fault);
    this.hasEnded = true;
  }

  /** Records a failure of the runner's own finding, once however often its line runs. */
  fault({ name, message, lines: known }: Fault): void {
    const lines = known.length > 0 ? known : [this.clues.lastLine];
    const detail = `${this.place}:${lines[0]}: ${message}`;
    if (this.faultsSeen.has(detail)) return;
    this.faultsSeen.add(detail);
    this.record({ status: 'fail', name, detail, lines });
  }

  output(bytes: Bytes): void {
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) this.reader.end();
    // A background job's error shows only in its message.
    if (isLast && this.hasEnded) for (const fault of this.dropped.remaining(false)) this.fault(fault);
    this.recorder.flush();
  }

  unfinished({ pid, words }: Process): void {
    const what = words.some((word) => this.isPlan(word))
      ? 'a background job'
      : `\`${shorten(this.context.session.masker.mask(words.join(' ')), 100)}\``;
    const message = `${what} could still have recorded a result, and had not ended ${LAST_CALL_MS / 1000} s after its plan and the run had. End the plan with \`wait\`, or stop the job`;
    this.fault({ name: '_unfinished', message, lines: this.background.get(pid)?.lines ?? [] });
    this.recorder.flush();
  }

  message(message: Message): void {
    const { context, recorder } = this;
    if (this.lease && serve(message, this.shell?.channel ?? '', this.lease, this.answer)) return;
    // Inside a trap, bash counts lines from the start of the trap's own text.
    const lines = 'lines' in message ? message.lines.filter((line) => line >= this.firstLine) : [];
    switch (message.kind) {
      case 'result':
        this.reader.endLine();
        this.result({ ...message, detail: message.detail + this.startOfBody(message.body), lines }, message.isExpected);
        break;
      case 'observe':
        if (message.name) recorder.observe(message);
        else this.fault({ name: '_usage', message: 'warden_observe needs a name and a value', lines });
        break;
      case 'note':
        recorder.note(message.text);
        break;
      case 'progress':
        recorder.progress(message.text);
        break;
      case 'discard':
        context.discard(message.path);
        break;
      case 'stored':
        context.session.keepStoredFiles();
        break;
      case 'unknown-command':
        this.unknownCommand(message.command, lines);
        break;
      case 'dropped':
        this.fault(
          this.dropped.dropped({ ...message, lines }, context.sourced.at(message.file)?.name, this.clues.lastLine),
        );
        break;
      case 'missing': {
        const fault = this.dropped.missing({ ...message, lines });
        if (fault) this.fault(fault);
        break;
      }
      case 'redirecting':
      case 'redirected':
        this.dropped.redirection({ ...message, lines });
        break;
      case 'background': {
        const unit = this.unitAt(message.file);
        const canAssert =
          unit && this.job.reach.asserts(unit.analysis.callsIn(message.from, message.to), unit) !== 'no';
        if (canAssert) this.background.set(message.pid, { kind: 'check', firstPid: message.firstPid, lines });
        break;
      }
      case 'relay':
        this.background.set(message.pid, { kind: 'relay', lines });
        break;
      case 'damaged':
        this.fault({
          name: '_damaged',
          message:
            'a result was lost on its way to the runner; is the temporary folder full, or did the plan empty it?',
          lines,
        });
        break;
      default:
        if ('stack' in message) this.depart(message, lines);
    }
  }

  private get firstLine(): number {
    return this.job.script.blocks[0]?.first ?? 1;
  }

  private depart(departure: Departure, lines: number[]): void {
    // The first way out counts, unless it was an `exec`: the plan has gone on, so that failed.
    if (this.clues.way && this.clues.way.kind !== 'exec') return;
    // In bash 4, only a line number from before the plan's first line shows that an `exit` is in a trap.
    const isInTrap = departure.kind === 'exit' && lines.length < departure.lines.length;
    this.clues.way = { ...departure, kind: isInTrap ? 'trap' : departure.kind, lines };
  }

  private result({ status, name, detail, lines = [] }: Result, isExpected: boolean = false): void {
    const { clues } = this;
    clues.lastLine = lines.at(-1) ?? clues.lastLine;
    if (!clues.way) clues.hasSkippedLast = status === 'skip' && !isExpected;
    if (name) this.record({ status, name, detail, lines: lines.length > 0 ? lines : [this.likelyLine(name)] });
    else
      this.fault({
        name: '_usage',
        message: `warden_${status} needs the assertion's name${detail && ` (${detail})`}`,
        lines,
      });
  }

  private record(result: Result): void {
    if (result.status === 'fail') this.context.onFailure(this.job);
    this.ownLog.add(this.recorder.result(result));
  }

  private startOfBody(body: string | undefined): string {
    return body ? `\nBody: ${shorten(oneLine(this.context.session.masker.mask(body)).trim(), BODY_SHOWN)}` : '';
  }

  private printedResult(words: string): void {
    const printed = parsePrinted(words);
    if (printed) this.result(printed);
    else {
      const message = `a printed result must be "WARDEN_RESULT pass|fail|skip ID [DETAIL]", not "WARDEN_RESULT ${words.trim()}"`;
      this.fault({ name: '_usage', message, lines: [this.likelyLine('WARDEN_RESULT')] });
    }
  }

  private complaint(script: string, line: number, said: string): void {
    const file = this.context.sourced.at(script);
    const code = this.unitAt(script)?.analysis.code.split('\n', line)[line - 1] ?? '';
    const complaint = file
      ? { line: this.likelyLine(basename(file.name)), message: `${file.name}: ${said} (its line ${line})` }
      : { line, message: said };
    this.clues.lastComplaint = complaint;
    // After the plan's end, a job that is killed as it starts can still run the EXIT trap by accident.
    if (!this.clues.way || this.hasEnded) this.dropped.complaint(complaint, said, code);
  }

  /** A script of checks that the plan runs has no probes, so its messages are all that shows what it dropped. */
  private childComplaint(file: string, line: number, said: string): void {
    const { reach } = this.job;
    for (const found of reach.calls) {
      if (isSource(found.item) || basename(scriptWordOf(found.item) ?? '') !== basename(file)) continue;
      const script = reach.scriptOf(found);
      if (!script || script === 'unknown' || !mentionsResults(script.analysis.code)) continue;
      const complaint = { line: this.likelyLine(basename(file)), message: `${file}: ${said} (its line ${line})` };
      this.dropped.complaint(complaint, said, script.analysis.code.split('\n', line)[line - 1] ?? '');
      return;
    }
  }

  private halt(pid: number): void {
    this.clues.halted = true;
    // From a subshell, exit alone would not end the plan.
    if (!this.hasEnded && this.shell?.pid && this.shell.pid !== pid) signal(this.shell.pid, 'SIGTERM');
  }

  private unknownCommand(command: string, lines: number[]): void {
    const message = unknownHelperMessage(command);
    if (!message) return;
    this.clues.unknownHelpers.add(command);
    this.fault({ name: '_unknown_helper', message, lines: lines.length > 0 ? lines : [this.likelyLine(command)] });
  }

  private passedOver(): string | undefined {
    const { reach } = this.job;
    const { way, lastLine } = this.clues;
    const stack = way?.stack.flatMap(({ file, ...frame }) => {
      const unit = this.unitAt(file);
      return unit ? [{ ...frame, unit }] : [];
    });
    const found = assertionPassedOver(
      stack?.length ? stack : [{ unit: reach.plan, line: lastLine, callee: '' }],
      reach,
    );
    if (!found) return undefined;
    const root = this.context.session.environment.home.root;
    return found.unit === reach.plan
      ? `line ${found.line}`
      : `${found.unit.path ? relative(root, found.unit.path) : 'warden.config.sh'}:${found.line}`;
  }

  private isPlan(script: string): boolean {
    return script === `${this.shell?.channel}.sh`;
  }

  private unitAt(script: string): Unit | undefined {
    return this.isPlan(script) ? this.job.reach.plan : this.context.sourced.at(script)?.unit;
  }

  private likelyLine(name: string): number {
    return this.lineFinder.find(name, this.clues.lastLine, this.job.reach.plan.analysis);
  }
}
