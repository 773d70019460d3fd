import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import type { RunRecord } from '../events/run-record.ts';
import { recordedRuns } from '../trail/records.ts';
import { summarisedRuns } from '../trail/run-id.ts';
import { readRun } from '../trail/run-store.ts';

/** The runs up to a given one, oldest first. Ids give the order, since a merge mixes the lines of the trail. */
export class Timeline {
  readonly runs: string[];
  private readonly positions: Map<string, number>;
  private readonly records = new Map<number, RunRecord | undefined>();

  constructor(
    private readonly folder: string,
    last: string | undefined,
  ) {
    const all = [...new Set([...recordedRuns(folder), ...summarisedRuns(folder)])].sort();
    if (all.length === 0) throw new UserError('the trail has no runs yet; make one with: warden run');
    if (last !== undefined && !all.includes(last))
      throw new UserError(`there is no run ${last}.${didYouMean(last, all.toReversed())}`);
    this.runs = last === undefined ? all : all.slice(0, all.indexOf(last) + 1);
    this.positions = new Map(this.runs.map((run, position) => [run, position]));
  }

  get last(): string {
    return this.runs.at(-1) as string;
  }

  get lastRecord(): RunRecord | undefined {
    return this.recordAt(this.runs.length - 1);
  }

  /** Returns undefined for a run that left only its assertions. */
  recordAt(position: number): RunRecord | undefined {
    if (!this.records.has(position)) this.records.set(position, readRun(this.folder, this.runs[position] as string));
    return this.records.get(position);
  }

  /** Returns undefined for a run that is later than the timeline's last. */
  positionOf(run: string): number | undefined {
    return this.positions.get(run);
  }
}
