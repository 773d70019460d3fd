import { closeSync, fstatSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { ifPresent, writing } from '../../base/files.ts';
import { isBinary } from '../../base/secrets/mask-file.ts';
import type { Masker } from '../../base/secrets/masker.ts';
import { type Bytes, oneLine, shorten, toBytes } from '../../base/text.ts';
import { type Evidence, maskEvidence } from '../../records/events/evidence.ts';
import { lineOf, maskResult, placedDetail, spelledOut } from '../../records/events/result.ts';
import { namedCounts, type PlanRecord } from '../../records/events/run-record.ts';
import { noCounts, STATUS_SYMBOLS } from '../../records/events/status.ts';
import {
  type AttemptReport,
  isFlaky,
  type Observation,
  outcomeOf,
  type PlanReport,
  type Reporter,
  type Result,
} from '../../records/events/types.ts';
import { attachmentPath, evidencePath, storeEvidence } from '../../records/trail/evidence-file.ts';
import type { Journal } from '../../records/trail/journal.ts';
import { timestamp } from '../../records/trail/records.ts';

const MOST_WITH_SOURCE = 100;

/** What the plans of one run share. */
export interface RecorderContext {
  masker: Masker;
  journal: Journal;
  emit: Reporter;
  /** From now on, this log is masked as it is written. */
  logStarted(path: string): void;
  /** This log may hold any secret, so it has to be masked again. */
  distrustLog(path: string): void;
}

/** Where a plan's text is, for its records. */
export interface Source {
  /** The plan's path from the project's root. */
  file: string;
  digest(): string;
  sectionAt(line: number): string;
  /** The plan's lines around this one, with their numbers. */
  linesAround(line: number): string;
}

/** The only way into a plan's log, its records and the reporters. It masks whatever it is given. */
export class PlanRecorder {
  private unwritten: Bytes = '';
  private isMidLine = false;
  private log?: number;
  private logged = 0;
  private firstSkip?: string;
  private startedAt = 0;
  private attachments = 0;

  constructor(
    readonly report: PlanReport,
    private readonly context: RecorderContext,
    private readonly source?: Source,
  ) {}

  /** Starts an attempt. With `replaces`, the previous one no longer counts. `bootMs` counts towards its time. */
  start(replaces: boolean = false, bootMs: number = 0): void {
    const { report, context } = this;
    const previous = report.attempts.at(-1);
    if (previous) {
      const earlierLog = report.draftLog.replace(/\.log$/, `.attempt${report.attempts.length}.log`);
      renameSync(report.draftLog, earlierLog);
      context.distrustLog(earlierLog);
      if (replaces) ifPresent(() => renameSync(evidencePath(report.draftLog), evidencePath(earlierLog)));
      if (replaces) {
        previous.superseded = true;
        report.counts = noCounts();
      }
    }
    report.attempts.push({ counts: noCounts(), ms: 0 });
    report.stage = 'running';
    this.log = writing(report.draftLog, () => openSync(report.draftLog, 'a'));
    this.logged = 0;
    this.isMidLine = false;
    this.startedAt = Date.now() - bootMs;
    context.logStarted(report.draftLog);
    if (previous) context.journal.progress.add(this.record());
    context.emit(
      previous ? { type: 'attempt-started', plan: report, replaces } : { type: 'plan-started', plan: report },
    );
  }

  /** The attempt that is running, or ran last. */
  get attempt(): AttemptReport | undefined {
    return this.report.attempts.at(-1);
  }

  /** Takes output that is masked already, since only its reader can mask across writes. */
  output(masked: Bytes): void {
    if (!masked) return;
    // Whoever sees this output may kill the run, and the results before it must stand.
    this.context.journal.flush();
    this.unwritten += masked;
    this.isMidLine = !masked.endsWith('\n');
    this.context.emit({ type: 'output', plan: this.report, bytes: masked });
  }

  /** Records a result, and returns what follows `WARDEN_RESULT` in its line of the log. */
  result(unmasked: Result): string {
    const { masker, journal, emit } = this.context;
    const { report, source } = this;
    const result = spelledOut(maskResult(unmasked, (text) => masker.mask(text)));
    const { status } = result;
    report.counts[status]++;
    if (this.attempt) this.attempt.counts[status]++;
    const line = lineOf(result);
    journal.asserts.add({
      run: journal.run,
      plan: report.id,
      name: result.name,
      status,
      detail: placedDetail(result),
      at: timestamp(),
      file: source?.file,
      line: line ? String(line) : undefined,
      section: line && source ? masker.mask(source.sectionAt(line)) : undefined,
      attempt: this.attemptNumber(),
    });
    const name = oneLine(result.name);
    const detail = oneLine(placedDetail(result));
    const words = `${status} ${name}${detail && ` ${detail}`}`;
    if (status === 'skip') this.firstSkip ??= shorten(`${name}${detail && `: ${detail}`}`, 300);
    this.logLines(`  ${STATUS_SYMBOLS[status]} ${name}${detail && `: ${detail}`}\nWARDEN_RESULT ${words}`);
    if (status === 'fail') this.storeEvidenceOf(result, line);
    emit({ type: 'result', plan: report, result });
    return words;
  }

  observe({ name, value, note, series }: Observation): void {
    const { masker, journal, emit } = this.context;
    const observation = {
      name: masker.mask(name),
      value: masker.mask(value),
      note: masker.mask(note),
      series: series && masker.mask(series),
    };
    journal.observations.add({
      run: journal.run,
      plan: this.report.id,
      ...observation,
      at: timestamp(),
      attempt: this.attemptNumber(),
    });
    this.logLines(
      oneLine(`  · ${observation.name} = ${observation.value}${observation.note && ` (${observation.note})`}`),
    );
    emit({ type: 'observation', plan: this.report, observation });
  }

  evidence(unmasked: readonly Evidence[]): void {
    const { masker, emit } = this.context;
    const evidence = unmasked.map((one) => maskEvidence(one, (text) => masker.mask(text)));
    storeEvidence(this.report.draftLog, evidence);
    emit({ type: 'evidence', plan: this.report, evidence });
  }

  /** Stores a file beside the log. A name without an extension gets that of `fileName`. */
  keep(name: string, bytes: Buffer, fileName: string = ''): Evidence {
    const { masker } = this.context;
    const { draftLog, log } = this.report;
    const number = ++this.attachments;
    const safeName = masker.mask(extname(name) ? name : name + extname(fileName));
    const content = isBinary(bytes) ? bytes : Buffer.from(masker.maskBytes(bytes.toString('latin1')), 'latin1');
    writing(log, () => writeFileSync(attachmentPath(draftLog, number, safeName), content));
    const text = isBinary(bytes) ? '' : content.toString('utf8', 0, 4000);
    return { kind: 'file', title: `Attached ${name}`, text, path: attachmentPath(log, number, safeName) };
  }

  note(unmasked: string): void {
    const text = this.context.masker.mask(unmasked);
    // A line that looks like a result gets a backtick, so that no program that reads the log takes it for one.
    this.logLines(text.replace(/^(?=WARDEN_RESULT)/gm, '`'));
    this.context.emit({ type: 'note', plan: this.report, text });
  }

  progress(text: string): void {
    this.context.emit({ type: 'progress', plan: this.report, text: this.context.masker.mask(text) });
  }

  flush(): void {
    this.context.journal.flush();
    if (!this.unwritten) return;
    const bytes = this.unwritten;
    const path = this.report.draftLog;
    this.unwritten = '';
    this.logged += bytes.length;
    // Output that comes after the attempt is appended by path, so that finished plans hold no file open.
    writing(path, () => writeFileSync(this.log ?? path, bytes, { encoding: 'latin1', flag: 'a' }));
  }

  /** Whether the plan has written to its log itself. If so, the log is masked again when the run ends. */
  wasWrittenTo(): boolean {
    this.flush();
    const was = this.log !== undefined && fstatSync(this.log).size !== this.logged;
    if (was) this.context.distrustLog(this.report.draftLog);
    return was;
  }

  endAttempt(): void {
    this.flush();
    if (this.log === undefined || !this.attempt) return;
    closeSync(this.log);
    this.log = undefined;
    this.attempt.ms = Date.now() - this.startedAt;
    this.report.ms += this.attempt.ms;
  }

  finish(): void {
    this.endAttempt();
    this.report.stage = 'finished';
    this.context.journal.progress.add(this.record());
    this.context.journal.flush();
    this.context.emit({ type: 'plan-finished', plan: this.report });
  }

  /** Counts the whole plan as one skip. It has no log, since none of it ran. */
  skip(name: '_withheld' | '_no_bash', reason: string): void {
    this.report.skipped = reason;
    this.report.isWithheld = name === '_withheld';
    this.result({ status: 'skip', name, detail: reason });
    this.unwritten = '';
    this.finish();
  }

  record(): PlanRecord {
    const { report, source } = this;
    return {
      name: report.id,
      file: source?.file,
      outcome: report.isWithheld ? 'withheld' : outcomeOf(report),
      reason:
        report.skipped ?? (outcomeOf(report) === 'skip' ? this.context.masker.mask(this.firstSkip ?? '') : undefined),
      ...namedCounts(report.counts),
      ms: report.ms,
      flaky: report.stage === 'finished' && isFlaky(report),
      attempts: report.attempts.map(({ counts, ...rest }) => ({ ...namedCounts(counts), ...rest })),
      digest: report.stage === 'waiting' ? undefined : source?.digest(),
    };
  }

  /** The plan's lines are kept as they are now, since a report may be made after the plan has changed. */
  private storeEvidenceOf({ evidence = [] }: Result, line: number | undefined): void {
    const { report, source } = this;
    const text = line && report.counts.fail <= MOST_WITH_SOURCE && source?.linesAround(line);
    const lines: Evidence[] = text ? [{ kind: 'source', title: 'The plan', text: this.context.masker.mask(text) }] : [];
    if (lines.length + evidence.length > 0)
      storeEvidence(report.draftLog, [...lines, ...evidence], report.counts.fail - 1);
  }

  private attemptNumber(): string | undefined {
    return this.report.attempts.length > 1 ? String(this.report.attempts.length) : undefined;
  }

  private logLines(text: string): void {
    this.unwritten += `${this.isMidLine ? '\n' : ''}${toBytes(text)}\n`;
    this.isMidLine = false;
  }
}
