import { basename, relative } from 'node:path';
import { type Bytes, oneLine, shorten } from '../base/text.ts';
import type { Message } from '../events/messages.ts';
import type { Result } from '../events/types.ts';
import { readsOwnLog, readsStateFile } from '../plans/uses.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Job } from './job.ts';
import type { Lease } from './lease.ts';
import { answererFor, type RunContext } from './plan-questions.ts';
import { LAST_CALL_MS } from './process/leftovers.ts';
import type { Process } from './process/processes.ts';
import type { BackgroundJob, Ending, Shell, ShellListener } from './process/supervisor.ts';
import { type Answerer, serve } from './questions.ts';
import { REFUSED_NOTE } from './template.ts';
import { Examiner } from './verdict/examiner.ts';
import type { Fault } from './verdict/faults.ts';
import { OutputReader } from './verdict/output.ts';
import { OwnLog } from './verdict/own-log.ts';
import { parsePrinted } from './verdict/printed.ts';
import { Scripts } from './verdict/scripts.ts';

const BODY_SHOWN = 300;

/** One try of a plan, while it runs and afterwards. It turns what the plan's processes send into records. */
export class Attempt implements ShellListener {
  readonly background = new Map<number, BackgroundJob>();
  private running?: { shell: Shell; lease: Lease };
  private readonly scripts: Scripts;
  private readonly examiner: Examiner;
  private readonly reader: OutputReader;
  private readonly ownLog: OwnLog;
  private readonly faultsSeen = new Set<string>();
  private hasEnded = false;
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
      output: (masked) => recorder.output(masked),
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
        readsStateFile: readsStateFile(job.reach),
        halt: (pid) => this.halt(pid),
        fail: (name, message, file) =>
          this.fault({ name, message, lines: file ? [examiner.likelyLine(basename(file))] : [] }),
      },
      context,
    );
  }

  started(shell: Shell, lease: Lease): void {
    this.running = { shell, lease };
    this.scripts.planPath = `${shell.channel}.sh`;
    this.scripts.enclosure = shell.enclosure;
    lease.watchDoors(({ title, label }) => {
      this.fault({
        name: '_tier',
        message: `the plan connected to ${title}, and does not declare ${label}; add that label to its front matter`,
        lines: [],
      });
      this.recorder.flush();
    });
  }

  async conclude(ending: Ending, timeoutMs: number): Promise<void> {
    const lease = this.running?.lease;
    this.reader.endLine();
    if (this.recorder.wasWrittenTo()) for (const words of this.ownLog.appended()) this.printedResult(words);
    this.examiner.conclude(ending, timeoutMs);
    this.hasEnded = true;
    const wasRefused = this.recorder.attempt?.counts.fail && lease?.wasRefused;
    const deaths = ending.cause === 'interrupt' ? [] : ((await lease?.deaths()) ?? []);
    for (const death of deaths) this.fault({ name: '_service', message: `while the plan ran, ${death}`, lines: [] });
    if (wasRefused && deaths.length === 0) this.recorder.note(REFUSED_NOTE);
  }

  /** Records a failure of the runner's own finding, once however often its line runs. */
  fault({ name, message, lines: known }: Fault): void {
    const lines = known.length > 0 ? known : [this.examiner.clues.lastLine];
    const place = `${this.scripts.place}:${lines[0]}`;
    if (this.faultsSeen.has(place + message)) return;
    this.faultsSeen.add(place + message);
    this.record({ status: 'fail', name, detail: message, place, lines });
  }

  output(bytes: Bytes): void {
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) {
      this.reader.end();
      this.examiner.outputEnded();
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
    const { context, recorder, running } = this;
    if (running && serve(message, running.shell.channel, running.lease.environment, this.answer)) return;
    const lines = 'lines' in message ? this.examiner.inPlan(message.lines) : [];
    switch (message.kind) {
      case 'result': {
        const { status, name, detail, expected, actual, body, isKnown } = message;
        this.reader.endLine();
        this.result({ status, name, detail: detail + this.startOfBody(body), expected, actual, lines }, isKnown);
        break;
      }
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

  private result(result: Result, isKnownFailure: boolean = false): void {
    const { status, name, detail, lines = [] } = result;
    this.examiner.sawResult(result, isKnownFailure);
    if (name) this.record(lines.length > 0 ? result : { ...result, lines: [this.examiner.likelyLine(name)] });
    else {
      const message = `warden_${status} needs the assertion's name${detail && ` (${detail})`}`;
      this.fault({ name: '_usage', message, lines });
    }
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
      this.fault({ name: '_usage', message, lines: [this.examiner.likelyLine('WARDEN_RESULT')] });
    }
  }

  private halt(pid: number): void {
    const shell = this.running?.shell;
    this.examiner.clues.halted = true;
    // From a subshell, exit alone would not end the plan.
    if (!this.hasEnded && shell?.pid && shell.pid !== pid) shell.enclosure.signal(shell.pid, 'SIGTERM');
  }
}
