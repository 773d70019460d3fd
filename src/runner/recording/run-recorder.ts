import { basename, join } from 'node:path';
import { listDirectory } from '../../base/files.ts';
import { maskFile } from '../../base/secrets/mask-file.ts';
import type { Masker } from '../../base/secrets/masker.ts';
import type { Environment } from '../../project/home/environment.ts';
import { isIgnored } from '../../project/home/git.ts';
import type { CheckoutState } from '../../project/home/revision.ts';
import { describeChangeSince, type Revision, readCheckout } from '../../project/home/revision.ts';
import { blankRecord, type RunRecord } from '../../records/events/run-record.ts';
import { noCounts } from '../../records/events/status.ts';
import type { PlanReport, Reporter, RunEvent } from '../../records/events/types.ts';
import { Journal, removeJournal } from '../../records/trail/journal.ts';
import { noteLateSecrets } from '../../records/trail/late-secrets.ts';
import { keepStoredFiles, publishLogs, publishRecords } from '../../records/trail/publish.ts';
import { recoveryCommand, removeStoredFiles, UNFINISHED } from '../../records/trail/recover.ts';
import { logPath, summaryPath } from '../../records/trail/run-id.ts';
import { PlanRecorder, type RecorderContext, type Source } from './plan-recorder.ts';
import { RunState } from './run-state.ts';

export interface RunRecorderOptions {
  reporters: readonly Reporter[];
  /** The fields of the run's record that say how the run was asked for. */
  facts: Partial<RunRecord>;
  runSuffix?: string;
  noTrail?: boolean;
}

/** One run: its id, its journal and its record. */
export class RunRecorder implements RecorderContext {
  readonly id: string;
  readonly masker: Masker;
  readonly journal: Journal;
  readonly state: RunState;
  readonly keepsTrail: boolean;
  private readonly recorders: PlanRecorder[] = [];
  private readonly notices = new Set<string>();
  /** For each log, how many secrets were known when all of it was last masked. */
  private readonly logs = new Map<string, number>();
  private readonly startedAt: number = Date.now();
  private readonly reading: Promise<CheckoutState | undefined>;
  private revision?: Revision;
  private secretsAtStart = 0;
  private areLogsIgnored?: Promise<boolean>;

  constructor(
    readonly environment: Environment,
    private readonly options: RunRecorderOptions,
  ) {
    const { home, masker, expectedRun, workspace } = environment;
    this.keepsTrail = !options.noTrail;
    this.reading = readCheckout(home);
    this.journal = new Journal(home, expectedRun, options.runSuffix ?? '', this.keepsTrail);
    workspace.afterKill(recoveryCommand(home));
    this.id = this.journal.run;
    this.masker = masker;
    this.state = new RunState(home.runs, this.journal.dir, masker, (text) => this.notice(text));
    masker.protect([this.id]);
  }

  addPlan(entry: Pick<PlanReport, 'id' | 'path' | 'rerun'>, source?: Source): PlanRecorder {
    const report: PlanReport = {
      ...entry,
      log: logPath(this.environment.home.logs, entry.id, this.id),
      draftLog: logPath(this.journal.logs, entry.id, this.id),
      counts: noCounts(),
      attempts: [],
      stage: 'waiting',
      ms: 0,
    };
    this.masker.protect([entry.id]);
    const recorder = new PlanRecorder(report, this, source);
    this.recorders.push(recorder);
    return recorder;
  }

  /**
   * Notes the checkout's revision before any plan can change it, and saves the record that stands if this process is
   * killed.
   */
  async begin(): Promise<void> {
    this.revision = (await this.reading)?.revision;
    this.secretsAtStart = this.masker.count;
    noteLateSecrets(this.journal.dir, this.environment.workspace.path('late-secrets'), this.masker);
    this.journal.save(this.record({ stopped: UNFINISHED }));
  }

  /** Looks at the tracked files again, since plans run on the live checkout. */
  async noteChanges(): Promise<void> {
    const before = await this.reading;
    const change = before && (await describeChangeSince(before, this.environment.config.writable));
    if (!change) return;
    this.revision = { ...before.revision, dirty: true, changed_during_run: true };
    this.notice(`${change}, so the run is recorded as dirty, and its results belong to no single commit.`);
  }

  notice(unmasked: string): void {
    const text = this.masker.mask(unmasked);
    if (this.notices.has(text)) return;
    this.notices.add(text);
    this.emit({ type: 'notice', text });
  }

  emit = (event: RunEvent): void => {
    for (const reporter of this.options.reporters) reporter(event);
  };

  logStarted(path: string): void {
    this.logs.set(path, this.masker.count);
  }

  distrustLog(path: string): void {
    this.logs.set(path, Number.NEGATIVE_INFINITY);
  }

  /** Brings `runs/` and `logs/` up to date, for a plan that reads them. */
  publishSoFar(): void {
    const { home } = this.environment;
    this.journal.flush();
    this.maskLogsAgain(
      this.recorders.flatMap(({ report }) => (report.stage === 'finished' && !report.skipped ? report.draftLog : [])),
    );
    publishLogs(this.journal.dir, home);
    this.publishState();
    // A plan that is still running may yet be retried, which changes its records.
    const finished = new Set(this.recorders.flatMap(({ report }) => (report.stage === 'finished' ? report.id : [])));
    publishRecords(this.journal.dir, home, this.record({ stopped: UNFINISHED }), {
      mask: this.lateMask(),
      only: finished,
    });
  }

  publishState(): void {
    if (this.keepsTrail) this.state.publish();
  }

  /** Puts a log where the console says it is while the run goes on, unless git would see it there. */
  async showLog({ draftLog, log }: PlanReport): Promise<void> {
    const { home } = this.environment;
    this.areLogsIgnored ??= isIgnored(home, log);
    if (!(await this.areLogsIgnored)) return;
    const { logs, dir } = this.journal;
    const own = listDirectory(logs).filter((name) => name.startsWith(basename(draftLog).replace(/log$/, '')));
    this.maskLogsAgain(own.map((name) => join(logs, name)));
    publishLogs(dir, home, own);
  }

  keepStoredFiles(): void {
    keepStoredFiles(this.journal.dir, this.environment.home.runs, this.id);
  }

  finish(outcome: Pick<Partial<RunRecord>, 'stopped' | 'held_back'>): RunRecord {
    const { home } = this.environment;
    const { journal } = this;
    journal.close();
    if (this.keepsTrail) this.state.publish();
    else {
      removeStoredFiles(home.runs, this.id);
      if (this.state.hasChanges())
        this.notice('This run keeps no trail, so what it saved to state is gone, and no floor is bound.');
    }
    const run = this.record(outcome);
    journal.save(run);
    this.maskAllLogsAgain();
    publishLogs(journal.dir, home);
    publishRecords(journal.dir, home, run, { mask: this.lateMask() });
    removeJournal(journal.dir);
    const plans = this.recorders.map(({ report }) => report);
    this.emit({
      type: 'run-finished',
      run,
      plans,
      summaryPath: this.keepsTrail ? summaryPath(home.runs, this.id) : undefined,
    });
    return run;
  }

  /** Ends a run that was refused before any plan ran. Only its logs are kept. */
  abandon(): void {
    this.journal.close();
    this.maskAllLogsAgain();
    publishLogs(this.journal.dir, this.environment.home);
    removeJournal(this.journal.dir);
  }

  private record({ stopped, held_back }: Pick<Partial<RunRecord>, 'stopped' | 'held_back'>): RunRecord {
    const unset = this.state.unsetKeys();
    return {
      ...blankRecord(this.id),
      ...this.revision,
      ...this.options.facts,
      stopped: stopped ? this.masker.mask(stopped) : null,
      ms: Date.now() - this.startedAt,
      held_back,
      unset: unset.length > 0 ? unset : undefined,
      notes: Array.from(this.notices, (notice) => this.masker.mask(notice)),
      plans: this.recorders.map((recorder) => recorder.record()),
    };
  }

  /** Masks records again if secrets were learnt during the run, since a value can be printed before it is known. */
  private lateMask(): ((text: string) => string) | undefined {
    return this.masker.count > this.secretsAtStart ? (text) => this.masker.mask(text) : undefined;
  }

  private maskAllLogsAgain(): void {
    const { logs } = this.journal;
    this.maskLogsAgain(listDirectory(logs).map((name) => join(logs, name)));
  }

  private maskLogsAgain(paths: readonly string[]): void {
    for (const path of paths) {
      if ((this.logs.get(path) ?? this.secretsAtStart) >= this.masker.count) continue;
      this.logs.set(path, this.masker.count);
      maskFile(path, this.masker);
    }
  }
}
