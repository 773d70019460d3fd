import { appendFileSync, copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { claimFile, ifPresent, listDirectory, replaceFile, replaceText, writing } from '../../base/files.ts';
import { LOCALE } from '../../base/postgres/locale.ts';
import { Appender } from './append.ts';
import { type OnDamage, parseObject, scanRecords } from './scan.ts';
import { journalOf } from './state.ts';

/** Whose measurement it is: the floor's, or the gate's. */
export type Criterion = 'cr25' | 'cr24';

export const KINDS = ['recall', 'precision_alone', 'precision_rest'] as const;
export type Kind = (typeof KINDS)[number];

const JUDGMENT = z.object({
  wiki: z.string(),
  anchor: z.string(),
  kind: z.enum(KINDS),
  /** The index is `all` for recall, and otherwise the citation's position from 0. */
  index: z.string(),
  verdict: z.enum(['SUPPORTED', 'NOT_SUPPORTED', 'ERROR']),
  /** The model that was asked for. */
  model: z.string(),
  premise_sha256: z.string(),
  hypothesis_sha256: z.string(),
  answered_model: z.optional(z.string()),
  provider: z.optional(z.string()),
  /** Whether the pair was judged in pieces. */
  split: z.optional(z.boolean()),
});
export type JudgmentRecord = z.infer<typeof JUDGMENT>;

const UNRESOLVED_PLACE = z.object({ wiki: z.string(), anchor: z.string(), sources: z.number() });
export type UnresolvedPlace = z.infer<typeof UNRESOLVED_PLACE>;

/** How often a gate's judge flipped. `corpus` is the digest of the candidate's texts. */
const CONTROL = z.object({ corpus: z.string(), pairs: z.number(), flips: z.number() });
export type ControlRecord = z.infer<typeof CONTROL>;

const SANDBOX_ORIGIN = z.object({
  /** `WARDEN_SEED_DUMP`, as it was given. */
  dump: z.optional(z.string()),
  /** A digest of the whole corpus. */
  sha256: z.optional(z.string()),
  /** The major version of PostgreSQL. */
  major: z.optional(z.number()),
  locale: z.optional(LOCALE),
});
/** What it takes to get the corpus of a sandbox's database again. */
export type SandboxOrigin = z.infer<typeof SANDBOX_ORIGIN>;

/** The facts of a measurement that its judgments do not hold. The original bash plan wrote no such file. */
const INFO = z.object({
  complete: z.boolean(),
  endpoint: z.string(),
  model: z.string(),
  prompt: z.string(),
  fingerprint: z.optional(z.string()),
  /** In both caps, null means no limit. */
  max_declarations: z.nullable(z.number()),
  max_citations: z.nullable(z.number()),
  /** The corpus file, from the project's root. It is absent if the corpus came from the database. */
  corpus: z.optional(z.string()),
  /** Where the database came from, if it was a sandbox's. */
  sandbox: z.optional(SANDBOX_ORIGIN),
  /** A seed dump was named, and warden had not restored the database. Such a measurement binds no floor. */
  unrestored: z.optional(z.boolean()),
  resumed_from: z.optional(z.string()),
  /** Why the judge's verdicts are not to be trusted. */
  judge_fault: z.optional(z.string()),
  /** The declarations that could not be judged, and so have no judgments. */
  unresolved: z.optional(z.array(UNRESOLVED_PLACE)),
  control: z.optional(CONTROL),
});
export type MeasurementInfo = z.infer<typeof INFO>;
type Ending = Pick<MeasurementInfo, 'complete' | 'judge_fault' | 'unresolved' | 'control'>;

/** The measurements of one criterion in `runs/`. An id is its run's, plus `-2` for the run's second. */
export class Measurements {
  constructor(
    readonly runs: string,
    readonly criterion: Criterion,
  ) {}

  /** Lists the measurements' ids, oldest first. */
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
    const text = ifPresent(() => readFileSync(this.infoPath(id), 'utf8')) ?? '';
    return INFO.safeParse(parseObject(text.replace(/^\ufeff/, ''))).data;
  }

  scan(id: string, visit: (record: JudgmentRecord) => void, onDamage?: OnDamage): void {
    scanRecords(this.judgmentsPath(id), { schema: JUDGMENT, visit, onDamage });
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
    private readonly info: Omit<MeasurementInfo, keyof Ending>,
    private readonly scratch: string,
  ) {
    this.id = claimId(run, (id) => measurements.judgmentsPath(id));
    this.path = measurements.judgmentsPath(this.id);
    this.arrivals = new Appender(this.path);
    this.writeInfo({ complete: false });
  }

  /** Appends a judgment, and returns its line for a later call of `settle`. */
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

  /**
   * Replaces the file with the ordered copy once every declaration is settled. It is `complete` if none has an error.
   */
  finish(ending: Ending): void {
    this.arrivals.close();
    this.flushOrdered();
    writing(this.path, () => replaceFile(this.path, (temporary) => copyFileSync(this.scratch, temporary)));
    this.writeInfo(ending);
  }

  private flushOrdered(): void {
    writing(this.scratch, () => appendFileSync(this.scratch, this.ordered));
    this.ordered = '';
  }

  private writeInfo({ complete, ...found }: Ending): void {
    const path = this.measurements.infoPath(this.id);
    writing(path, () => replaceText(path, `${JSON.stringify({ complete, ...this.info, ...found }, null, 2)}\n`));
  }
}

/** What `warden judge --record` keeps of one line. */
export type PairRecord = Omit<JudgmentRecord, 'wiki' | 'anchor' | 'kind' | 'index'> & { id?: string | number | null };

/** The judgments of one `warden judge --record`. */
export class PairRecorder {
  readonly path: string;
  private readonly file: Appender;

  constructor(runs: string, run: string) {
    const pathOf = (id: string): string => join(runs, `judge-judgments-${id}.jsonl`);
    writing(runs, () => mkdirSync(runs, { recursive: true }));
    this.path = pathOf(claimId(run, pathOf));
    this.file = new Appender(this.path);
  }

  add(record: PairRecord): void {
    this.file.append(Buffer.from(`${JSON.stringify(record)}\n`));
  }
}

/** Claims a file, and returns its id: the run's own, or that with `-2` and so on if the file is taken. */
function claimId(run: string, pathOf: (id: string) => string): string {
  for (let count = 1; ; count++) {
    const id = count === 1 ? run : `${run}-${count}`;
    const path = pathOf(id);
    // Each sandbox has a `runs/` of its own, and only the journal is common to them all.
    const journal = journalOf(dirname(path));
    const claims = [...(journal ? [join(journal, `claim of ${basename(path)}`)] : []), path];
    if (writing(path, () => claims.every(claimFile))) return id;
  }
}
