import { rmSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { type Bytes, fromBytes } from '../base/text.ts';
import type { Message } from '../events/frames.ts';
import type { Result, Status } from '../events/types.ts';
import { secretsInTrace } from '../secrets/rules.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Session } from '../session/session.ts';
import type { Command } from './bash.ts';
import { dropsCommands, endsShell, unknownHelperMessage } from './complaints.ts';
import { type Clues, type Fault, faultOfEnding } from './faults.ts';
import type { Job } from './job.ts';
import { OutputReader } from './output.ts';
import { OwnLog } from './own-log.ts';
import { parsePrinted } from './printed.ts';
import { signal } from './processes.ts';
import { serve } from './questions.ts';
import type { Setting, ShellListener, Supervisor } from './supervisor.ts';

const IF_MEANT = ' (if the plan provokes this on purpose, redirect its stderr)';

/** One plan while it runs, and afterwards: it turns what its processes send into records. */
export class Execution implements ShellListener {
  private readonly reader: OutputReader;
  private readonly clues: Clues = { unknownHelpers: new Set() };
  /** The plan's path as the trail gives it, the same on every machine. */
  private readonly place: string;
  private readonly faultsSeen = new Set<string>();
  private readonly discarded = new Set<string>();
  private readonly ownLog?: OwnLog;
  private readonly isTraced: boolean;
  private codeLines?: string[];
  private pid?: number;

  constructor(
    private readonly job: Job,
    private readonly recorder: PlanRecorder,
    private readonly session: Session,
    private readonly channel: string,
  ) {
    this.place = relative(session.environment.home.root, job.plan.path);
    this.reader = new OutputReader(
      session.masker,
      { script: `${channel}.sh`, markdown: this.place },
      {
        output: (masked) => recorder.output(masked),
        printedResult: (words) => this.printedResult(words),
        complaint: (line, message) => this.complaint(line, message, this.lines()[line - 1]),
        otherComplaint: (script, line, message) => this.otherComplaint(script, line, message),
      },
    );
    this.ownLog = job.script.code.includes('WARDEN_LOG') ? new OwnLog(recorder.report.log) : undefined;
    this.isTraced = /\bset\s+(-\w+\s+)*-\w*x|xtrace/.test(job.script.code);
  }

  command({ cwd, env }: Setting): Command {
    return {
      channel: this.channel,
      cwd,
      env: { ...env, WARDEN_PLAN_NAME: this.job.plan.name, WARDEN_LOG: this.recorder.report.log },
    };
  }

  async run(supervisor: Supervisor, setting: Setting): Promise<void> {
    const { plan, script } = this.job;
    const { report } = this.recorder;
    const { timeoutMs } = setting;
    const shell = supervisor.launch({
      ...this.command(setting),
      owner: plan.id,
      timeoutMs,
      listener: this,
      mayStartGroups: /\btimeout\b|\bset -\w*m/.test(script.code),
    });
    this.pid = shell.pid;
    const ending = await shell.ended;
    this.pid = undefined;
    for (const words of this.ownLog?.appended() ?? []) this.printedResult(words);
    const fault = faultOfEnding(ending, this.clues, report.counts, script, timeoutMs);
    if (fault) this.fault(fault);
  }

  /** Records a failure of the runner's own finding, once however often its line runs. */
  fault({ name, message, lines: known }: Fault): void {
    const lines = known.length > 0 ? known : [this.lineOf(name)];
    const detail = `${this.place}:${lines[0]}: ${message}`;
    if (this.faultsSeen.has(detail)) return;
    this.faultsSeen.add(detail);
    this.record({ status: 'fail', name, detail, lines });
  }

  /** Removes the files that its helpers asked to have removed when the run ends. */
  cleanUp(): void {
    for (const path of this.discarded) rmSync(path, { force: true });
  }

  output(bytes: Bytes): void {
    if (this.isTraced) for (const secret of secretsInTrace(fromBytes(bytes))) this.session.masker.add(secret);
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) this.reader.end();
    this.recorder.flush();
  }

  message(message: Message): void {
    const [kind, where, ...fields] = message;
    const [a, b, c] = [fromBytes(fields[0]), fromBytes(fields[1]), fromBytes(fields[2])];
    if (kind === 'ask') this.beforeAnswering(a, b);
    if (serve(this.session, this.channel, message)) return;
    // Inside a trap, bash counts lines from the start of the trap's own text.
    const first = this.job.script.blocks[0]?.first ?? 1;
    const stack = where.split(' ').filter(Boolean).map(Number);
    const lines = stack.filter((line) => line >= first);
    switch (kind) {
      case 'pass':
      case 'fail':
      case 'skip':
        this.reader.assertionMade();
        this.result(kind, a, b, lines);
        break;
      case 'observe':
        if (a) this.recorder.observe(a, b, c);
        else this.fault({ name: '_usage', message: 'warden_observe needs a name and a value', lines });
        break;
      case 'note':
        this.recorder.note(a);
        break;
      case 'progress':
        this.recorder.progress(a);
        break;
      case 'discard':
        this.discarded.add(a);
        break;
      case 'unknown':
        this.unknownCommand(a, lines);
        break;
      case 'exit':
      case 'errexit':
      case 'end':
      case 'trap':
        // The first is the cause; any other comes from the EXIT trap.
        // Bash 4 shows that it is in a trap only by those line numbers.
        this.clues.way ??= { kind: kind === 'exit' && lines.length < stack.length ? 'trap' : kind, lines, status: a };
        break;
      default:
        this.fault({
          name: '_damaged',
          message:
            'a result was lost on its way to the runner; is the temporary folder full, or did the plan empty it?',
          lines: [],
        });
    }
  }

  private result(status: Status, name: string, detail: string, lines: number[]): void {
    this.clues.lastLine = lines[0] ?? this.clues.lastLine;
    this.clues.lastStatus = status;
    if (name)
      this.record({ status, name, detail, lines: lines.length > 0 || status === 'pass' ? lines : [this.lineOf(name)] });
    else
      this.fault({
        name: '_usage',
        message: `warden_${status} needs the assertion's name${detail && ` (${detail})`}`,
        lines,
      });
  }

  private record(result: Result): void {
    const logged = this.recorder.result(result);
    this.ownLog?.add(logged);
  }

  private printedResult(words: string): void {
    if (this.ownLog?.has(words)) return;
    const printed = parsePrinted(words);
    if (printed) this.result(printed.status, printed.name, printed.detail, []);
    else {
      const message = `a printed result must be "WARDEN_RESULT pass|fail|skip ID [DETAIL]", not "WARDEN_RESULT ${words.trim()}"`;
      this.fault({ name: '_usage', message, lines: [] });
    }
  }

  /** `line` is the plan's; `code` is the line that bash complained of, in the plan or in the file named by `where`. */
  private complaint(line: number, message: string, code: string = '', where: string = ''): void {
    const said = where + message;
    this.clues.lastComplaint = { line, message: said };
    // After the plan's end, a job that is killed as it starts can still run the EXIT trap by accident.
    if (endsShell(message, code) && !this.clues.way) this.clues.unbound ??= { line, message: said + IF_MEANT };
    if (dropsCommands(message, code)) this.fault({ name: '_syntax', message: said + IF_MEANT, lines: [line] });
  }

  private otherComplaint(script: string, line: number, message: string): void {
    const { home, library } = this.session.environment;
    const command = /^(warden_\w+): (command )?not found$/.exec(message)?.[1];
    if (command && !this.clues.unknownHelpers.has(command)) this.unknownCommand(command, [this.lineOf(command)]);
    const name = basename(script);
    const text = library.ownFiles.get(name);
    if (text === undefined || ![library.dir, join(home.dir, 'lib')].includes(resolve(home.root, dirname(script))))
      return;
    this.complaint(this.lineOf(name), message, text.split('\n', line)[line - 1], `lib/${name}: `);
  }

  private unknownCommand(command: string, lines: number[]): void {
    const message = unknownHelperMessage(command);
    if (!message) return;
    this.clues.unknownHelpers.add(command);
    this.fault({ name: '_unknown_helper', message, lines });
  }

  private beforeAnswering(question: string, argument: string): void {
    if (question === 'set' && !argument)
      this.fault({ name: '_usage', message: 'warden_save_state needs a key', lines: [] });
    if (question === 'halt') {
      this.clues.halted = true;
      // From a subshell, exit alone would not end the plan.
      if (this.pid && this.pid !== Number(argument)) signal(this.pid, 'SIGTERM');
    }
    this.recorder.flush();
  }

  private lines(): string[] {
    this.codeLines ??= this.job.script.code.split('\n');
    return this.codeLines;
  }

  /** The likeliest line for a result from another program, which cannot say where it was called. */
  private lineOf(name: string): number {
    const from = (this.clues.lastLine ?? 1) - 1;
    const near = this.lines().slice(from, from + 500);
    const tests = [
      (line: string): boolean => line.includes(name),
      (line: string): boolean => /^[^#]*(\bwarden |WARDEN_RESULT)/.test(line),
    ];
    const found = tests.map((test) => near.findIndex(test)).find((index) => index >= 0);
    return found === undefined ? (this.clues.lastLine ?? this.job.script.blocks[0]?.first ?? 1) : from + found + 1;
  }
}
