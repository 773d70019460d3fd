import { mkdirSync } from 'node:fs';
import { writing } from '../base/files.ts';
import {
  type Counts,
  noCounts,
  type PlanReport,
  type Reporter,
  type RunEvent,
  type RunReport,
  STATUSES,
} from '../events/types.ts';
import type { Masker } from '../secrets/masker.ts';
import { RecordWriter } from '../trail/records.ts';
import { logPath, reserveRunId, summaryPath } from '../trail/run-id.ts';
import { writeSummary } from '../trail/summary.ts';
import type { Environment } from './environment.ts';
import { PlanRecorder, type RecorderContext } from './recorder.ts';
import { RunState } from './run-state.ts';

export interface SessionOptions {
  reporters: readonly Reporter[];
  /** Set for a lone command. */
  command?: string;
  runSuffix?: string;
  failOnSkip?: boolean;
}

export interface PlanEntry extends Pick<PlanReport, 'id' | 'path' | 'rerun'> {
  destructive?: boolean;
}

/** One run: its id, its records and its summary. */
export class Session implements RecorderContext {
  readonly id: string;
  readonly masker: Masker;
  readonly records: RecordWriter;
  readonly state: RunState;
  private readonly plans: PlanReport[] = [];
  private readonly destructivePlans: PlanReport[] = [];
  private readonly notices = new Set<string>();
  private readonly startedAt: number = Date.now();

  constructor(
    readonly environment: Environment,
    private readonly options: SessionOptions,
  ) {
    const { home, masker, expectedRun, workspace } = environment;
    writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
    this.id = reserveRunId(home.runs, expectedRun, options.runSuffix);
    this.masker = masker;
    this.records = new RecordWriter(home.runs, this.id, (name) => workspace.path(name));
    this.state = new RunState(home.runs, masker);
    masker.protect([this.id]);
  }

  addPlan({ destructive, ...entry }: PlanEntry): PlanRecorder {
    const report: PlanReport = {
      ...entry,
      log: logPath(this.environment.home.logs, entry.id, this.id),
      counts: noCounts(),
      stage: 'waiting',
      ms: 0,
    };
    this.plans.push(report);
    if (destructive) this.destructivePlans.push(report);
    this.masker.protect([entry.id]);
    return new PlanRecorder(report, this);
  }

  /** Writes the summary that stands if this process is killed. */
  begin(): void {
    writeSummary(this.describe('the run has not finished, or was killed; its records so far are in the trail'));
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

  failedDestructivePlan(): string | undefined {
    return this.destructivePlans.find((plan) => plan.counts.fail > 0)?.id;
  }

  hasFailure(): boolean {
    return this.plans.some((plan) => plan.counts.fail > 0);
  }

  finish(stopped?: string): RunReport {
    this.records.finish();
    const run = this.describe(stopped && this.masker.mask(stopped));
    writeSummary(run);
    this.emit({ type: 'run-finished', run });
    return run;
  }

  private describe(stopped: string | undefined): RunReport {
    const counts: Counts = noCounts();
    for (const plan of this.plans) for (const status of STATUSES) counts[status] += plan.counts[status];
    const { command, failOnSkip = false } = this.options;
    return {
      id: this.id,
      command,
      plans: this.plans,
      counts,
      notices: [...this.notices],
      failOnSkip,
      stopped,
      passed: counts.fail === 0 && !stopped && !(failOnSkip && counts.skip > 0),
      summaryPath: summaryPath(this.environment.home.runs, this.id),
      ms: Date.now() - this.startedAt,
    };
  }
}
