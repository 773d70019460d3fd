import { closeSync, openSync, writeFileSync } from 'node:fs';
import { writing } from '../base/files.ts';
import { type Bytes, oneLine, toBytes } from '../base/text.ts';
import { type PlanReport, type Reporter, type Result, type Sink, STATUS_SYMBOLS } from '../events/types.ts';
import type { Masker } from '../secrets/masker.ts';
import type { RecordWriter } from '../trail/records.ts';

/** What the plans of one run share. */
export interface RecorderContext {
  id: string;
  masker: Masker;
  records: RecordWriter;
  emit: Reporter;
  failedDestructivePlan(): string | undefined;
}

/** The only way into a plan's log, the trail and the reporters. It masks whatever it is given. */
export class PlanRecorder {
  private unwritten: Bytes = '';
  private isMidLine = false;
  private log?: number;
  private startedAt = 0;

  constructor(
    readonly report: PlanReport,
    private readonly context: RecorderContext,
  ) {}

  start(): void {
    this.log = writing(this.report.log, () => openSync(this.report.log, 'a'));
    this.startedAt = Date.now();
    this.report.stage = 'running';
    this.context.emit({ type: 'plan-started', plan: this.report });
  }

  /** Takes output that is masked already, since only its reader can mask across writes. */
  output(masked: Bytes): void {
    if (!masked) return;
    this.unwritten += masked;
    this.isMidLine = !masked.endsWith('\n');
    this.context.emit({ type: 'output', plan: this.report, bytes: masked });
  }

  /** Returns what follows `WARDEN_RESULT` in its line of the log. */
  result({ status, lines, ...texts }: Result): string {
    const { masker, records, emit } = this.context;
    const result = { status, name: masker.mask(texts.name), detail: masker.mask(texts.detail), lines };
    const [name, detail] = [oneLine(result.name), oneLine(result.detail)];
    this.report.counts[status]++;
    records.result(this.report.id, result);
    const words = `${status} ${name}${detail && ` ${detail}`}`;
    this.logLines(`  ${STATUS_SYMBOLS[status]} ${name}${detail && `: ${detail}`}\nWARDEN_RESULT ${words}`);
    emit({ type: 'result', plan: this.report, result });
    return words;
  }

  observe(name: string, value: string, note: string): void {
    const { masker, records, emit } = this.context;
    const observation = { name: masker.mask(name), value: masker.mask(value), note: masker.mask(note) };
    records.observation(this.report.id, observation);
    this.logLines(
      oneLine(`  · ${observation.name} = ${observation.value}${observation.note && ` (${observation.note})`}`),
    );
    emit({ type: 'observation', plan: this.report, observation });
  }

  note(unmasked: string): void {
    const text = this.context.masker.mask(unmasked);
    this.logLines(text.replace(/^(?=WARDEN_RESULT)/gm, ' '));
    this.context.emit({ type: 'note', plan: this.report, text });
  }

  progress(text: string): void {
    this.context.emit({ type: 'progress', plan: this.report, text: this.context.masker.mask(text) });
  }

  flush(): void {
    this.context.records.flush();
    if (!this.unwritten) return;
    const bytes = this.unwritten;
    this.unwritten = '';
    // Late output goes by the path, so that finished plans hold no file open.
    writing(this.report.log, () =>
      writeFileSync(this.log ?? this.report.log, bytes, { encoding: 'latin1', flag: 'a' }),
    );
  }

  finish(): void {
    this.flush();
    if (this.log !== undefined) closeSync(this.log);
    this.log = undefined;
    this.report.ms = this.startedAt && Date.now() - this.startedAt;
    this.report.stage = 'finished';
    this.context.emit({ type: 'plan-finished', plan: this.report });
  }

  /** Counts the whole plan as one skip. It has no log, since none of it ran. */
  skip(name: string, reason: string): void {
    this.report.skipped = reason;
    this.result({ status: 'skip', name, detail: reason });
    this.unwritten = '';
    this.finish();
  }

  /** For a lone command, whose every report goes to disk at once. */
  asSink(): Sink {
    const flushed =
      <Args extends unknown[]>(report: (...args: Args) => void) =>
      (...args: Args): void => {
        report(...args);
        this.flush();
      };
    return {
      run: this.context.id,
      result: flushed((status, name, detail) => this.result({ status, name, detail })),
      observe: flushed((name, value, note) => this.observe(name, value, note)),
      note: flushed((text) => this.note(text)),
      progress: (text) => this.progress(text),
      failedDestructivePlan: () => this.context.failedDestructivePlan(),
    };
  }

  private logLines(text: string): void {
    this.unwritten += `${this.isMidLine ? '\n' : ''}${toBytes(text)}\n`;
    this.isMidLine = false;
  }
}
