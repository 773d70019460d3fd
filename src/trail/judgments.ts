import { appendFileSync, copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { claimFile, ifPresent, listDirectory, replaceFile, replaceText, writing } from '../base/files.ts';
import { Appender } from './append.ts';
import { type OnDamage, parseObject, scanRecords } from './scan.ts';

/** Whose measurement it is: the floor's, or the gate's. */
export type Criterion = 'cr25' | 'cr24';

export const KINDS = ['recall', 'precision_alone', 'precision_rest'] as const;
export type Kind = (typeof KINDS)[number];

export interface JudgmentRecord {
  wiki: string;
  anchor: string;
  kind: Kind;
  /** `all` for recall, else the citation's position from 0. */
  index: string;
  verdict: 'SUPPORTED' | 'NOT_SUPPORTED' | 'ERROR';
  /** The model that was asked for. */
  model: string;
  premise_sha256: string;
  hypothesis_sha256: string;
  answered_model?: string;
  provider?: string;
}

/** What the judgments alone do not say of a measurement. The bash plan wrote none. */
export interface MeasurementInfo {
  complete: boolean;
  endpoint: string;
  model: string;
  prompt: string;
  /** Null for no cap. */
  max_declarations: number | null;
  max_citations: number | null;
  /** The corpus file, from the project's root; absent for the database. */
  corpus?: string;
  resumed_from?: string;
}

/** The measurements of one criterion in `runs/`. An id is its run's, plus `-2` for the run's second. */
export class Measurements {
  constructor(
    readonly runs: string,
    readonly criterion: Criterion,
  ) {}

  /** Oldest first. */
  ids(): string[] {
    const pattern = new RegExp(`^${this.criterion}-alce-judgments-(.+)\\.jsonl$`);
    return listDirectory(this.runs)
      .flatMap((name) => pattern.exec(name)?.[1] ?? [])
      .sort();
  }

  judgmentsPath(id: string): string {
    return join(this.runs, `${this.criterion}-alce-judgments-${id}.jsonl`);
  }

  infoPath(id: string): string {
    return join(this.runs, `${this.criterion}-alce-measurement-${id}.json`);
  }

  info(id: string): MeasurementInfo | undefined {
    const info = parseObject(ifPresent(() => readFileSync(this.infoPath(id), 'utf8')) ?? '');
    return typeof info?.complete === 'boolean' ? (info as unknown as MeasurementInfo) : undefined;
  }

  scan(id: string, visit: (record: JudgmentRecord) => void, onDamage?: OnDamage): void {
    scanRecords(this.judgmentsPath(id), { accept: asJudgment, visit, onDamage });
  }
}

/** Writes judgments as they arrive, and puts them in the corpus's order once all have. */
export class JudgmentWriter {
  readonly id: string;
  readonly path: string;
  private readonly arrivals: Appender;
  private ordered = '';

  /** `scratch` is a file outside `runs/` for the ordered copy. */
  constructor(
    private readonly measurements: Measurements,
    run: string,
    private readonly info: Omit<MeasurementInfo, 'complete'>,
    private readonly scratch: string,
  ) {
    this.id = claimId(measurements, run);
    this.path = measurements.judgmentsPath(this.id);
    this.arrivals = new Appender(this.path);
    this.writeInfo(false);
  }

  /** Returns the record's line, for `settle`. */
  arrive(record: JudgmentRecord): string {
    const line = `${JSON.stringify(record)}\n`;
    this.arrivals.append(Buffer.from(line));
    return line;
  }

  /** Takes lines in their final order. */
  settle(lines: string): void {
    this.ordered += lines;
    if (this.ordered.length > 1e5) this.flushOrdered();
  }

  /** Every declaration has been settled; it is `complete` if none has an error. */
  finish(complete: boolean): void {
    this.arrivals.close();
    this.flushOrdered();
    writing(this.path, () => replaceFile(this.path, (temporary) => copyFileSync(this.scratch, temporary)));
    this.writeInfo(complete);
  }

  private flushOrdered(): void {
    writing(this.scratch, () => appendFileSync(this.scratch, this.ordered));
    this.ordered = '';
  }

  private writeInfo(complete: boolean): void {
    const path = this.measurements.infoPath(this.id);
    writing(path, () => replaceText(path, `${JSON.stringify({ complete, ...this.info }, null, 2)}\n`));
  }
}

function claimId(measurements: Measurements, run: string): string {
  for (let count = 1; ; count++) {
    const id = count === 1 ? run : `${run}-${count}`;
    const path = measurements.judgmentsPath(id);
    if (writing(path, () => claimFile(path))) return id;
  }
}

function asJudgment(value: Record<string, unknown>): JudgmentRecord | undefined {
  const hasTexts = [
    value.wiki,
    value.anchor,
    value.index,
    value.model,
    value.premise_sha256,
    value.hypothesis_sha256,
  ].every((field) => typeof field === 'string');
  const hasVerdict = value.verdict === 'SUPPORTED' || value.verdict === 'NOT_SUPPORTED' || value.verdict === 'ERROR';
  return hasTexts && hasVerdict && KINDS.includes(value.kind as Kind)
    ? (value as unknown as JudgmentRecord)
    : undefined;
}
