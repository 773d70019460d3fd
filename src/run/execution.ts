import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { type Bytes, fromBytes, toBytes } from '../base/text.ts';
import type { Message } from '../events/frames.ts';
import { STATUSES, type Status } from '../events/types.ts';
import { secretsOf } from '../secrets/rules.ts';
import type { PlanRecorder } from '../session/recorder.ts';
import type { Session } from '../session/session.ts';
import type { Command } from './bash.ts';
import { type Clues, dropsCommands, type Fault, faultOfEnding, unknownHelperMessage } from './faults.ts';
import type { Job } from './job.ts';
import { OutputReader } from './output.ts';
import { signal } from './processes.ts';
import type { Setting, ShellListener, Supervisor } from './supervisor.ts';

/** One plan while it runs, and afterwards: it turns what its processes send into records. */
export class Execution implements ShellListener {
  private readonly reader: OutputReader;
  private readonly clues: Clues = {};
  /** The plan's path as the trail gives it, the same on every machine. */
  private readonly place: string;
  private readonly faultsSeen = new Set<string>();
  private readonly discarded = new Set<string>();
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
        complaint: (line, message) => {
          this.clues.lastComplaint = { line, message };
          if (dropsCommands(message)) this.fault({ name: '_syntax', message, lines: [line] });
        },
      },
    );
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
    const shell = supervisor.launch({ ...this.command(setting), owner: plan.id, timeoutMs, listener: this });
    this.pid = shell.pid;
    const ending = await shell.ended;
    this.pid = undefined;
    const fault = faultOfEnding(ending, this.clues, report.counts, script, timeoutMs);
    if (fault) this.fault(fault);
  }

  /** Records a failure of the runner's own finding, once however often its line runs. */
  fault({ name, message, lines }: Fault): void {
    const detail = `${this.place}:${lines[0] ?? this.lineOf(name)}: ${message}`;
    if (this.faultsSeen.has(detail)) return;
    this.faultsSeen.add(detail);
    this.recorder.result({ status: 'fail', name, detail, lines: lines.length > 0 ? lines : [this.lineOf(name)] });
  }

  /** Removes the files that its helpers asked to have removed when the run ends. */
  cleanUp(): void {
    for (const path of this.discarded) rmSync(path, { force: true });
  }

  output(bytes: Bytes): void {
    this.reader.push(bytes);
  }

  caughtUp(isLast: boolean): void {
    if (isLast) this.reader.end();
    this.recorder.flush();
  }

  message([kind, where, ...fields]: Message): void {
    if (kind === 'ask') {
      this.reply(where, this.answer(...fields));
      return;
    }
    const [a, b, c] = [fromBytes(fields[0]), fromBytes(fields[1]), fromBytes(fields[2])];
    const lines = where ? where.trimEnd().split(' ').map(Number) : [];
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
      case 'variable':
        for (const secret of secretsOf(a, b)) this.session.masker.add(secret);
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
        // The first is the cause; any other comes from the EXIT trap.
        this.clues.way ??= { kind, lines, status: a };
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
    if (!name)
      this.fault({
        name: '_usage',
        message: `warden_${status} needs the assertion's name${detail && ` (${detail})`}`,
        lines,
      });
    else
      this.recorder.result({
        status,
        name,
        detail,
        lines: lines.length > 0 || status === 'pass' ? lines : [this.lineOf(name)],
      });
  }

  private printedResult(words: string): void {
    const [, word = '', name = '', detail = ''] = /^\s*(\S*)\s*(\S*)\s*(.*)$/s.exec(words.trimEnd()) ?? [];
    const status = STATUSES.find((known) => known === word.toLowerCase());
    if (status && name) this.result(status, name, detail, []);
    else
      this.fault({
        name: '_usage',
        message: `a printed result must be "WARDEN_RESULT pass|fail|skip ID [DETAIL]", not "WARDEN_RESULT ${words.trim()}"`,
        lines: [],
      });
  }

  private unknownCommand(command: string, lines: number[]): void {
    const message = unknownHelperMessage(command);
    if (!message) return;
    this.clues.unknownHelper = true;
    this.fault({ name: '_unknown_helper', message, lines });
  }

  /** The likeliest line for a result from another program, which cannot say where it was called. */
  private lineOf(name: string): number {
    this.codeLines ??= this.job.script.code.split('\n');
    const from = (this.clues.lastLine ?? 1) - 1;
    const near = this.codeLines.slice(from, from + 500);
    const tests = [
      (line: string): boolean => line.includes(name),
      (line: string): boolean => /^[^#]*(\bwarden |WARDEN_RESULT)/.test(line),
    ];
    const found = tests.map((test) => near.findIndex(test)).find((index) => index >= 0);
    return found === undefined ? (this.clues.lastLine ?? this.job.script.blocks[0]?.first ?? 1) : from + found + 1;
  }

  /** Undefined is a "no". */
  private answer(question: string, a: Bytes, b: Bytes): Bytes | undefined {
    const { state, masker } = this.session;
    switch (question) {
      case 'get':
        return state.get(a);
      case 'set':
        if (!a) this.fault({ name: '_usage', message: 'warden_save_state needs a key', lines: [] });
        else if (!state.set(a, b))
          this.session.notice(
            `State key ${fromBytes(a)} holds a secret: plans can read it until this run ends, and it is not written to runs/.`,
          );
        return '';
      case 'unset':
        return state.unset(a) ? '' : undefined;
      case 'secret':
        masker.add(fromBytes(a));
        return '';
      case 'halt':
        this.clues.halted = true;
        if (this.pid && this.pid !== Number(a)) signal(this.pid, 'SIGTERM');
        return '';
      case 'failed-destructive': {
        const plan = this.session.failedDestructivePlan();
        return plan && toBytes(plan);
      }
      default:
        // `sync` asks only that everything before it is on disk.
        return '';
    }
  }

  private reply(name: string, answer: Bytes | undefined): void {
    this.recorder.flush();
    const path = `${dirname(this.channel)}/${basename(name)}`;
    writeFileSync(`${path}.part`, answer === undefined ? 'n' : `y${answer}`, 'latin1');
    renameSync(`${path}.part`, path);
  }
}
