import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/nearest.ts';
import { recordedRuns } from '../trail/records.ts';
import { summarisedRuns } from '../trail/run-id.ts';

/** The runs up to one, oldest first. Ids give the order, since a merge mixes the lines of the trail. */
export class Timeline {
  readonly runs: string[];
  private readonly positions: Map<string, number>;

  constructor(folder: string, last: string | undefined) {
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

  /** Undefined for a later run. */
  positionOf(run: string): number | undefined {
    return this.positions.get(run);
  }
}
