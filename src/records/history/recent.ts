import type { Status } from '../events/status.ts';

/** Where one name has several results in a run, the later in this list stands for them. */
const SEVERITY: readonly Status[] = ['skip', 'pass', 'fail'];

export function isWorse(status: Status, than: Status): boolean {
  return SEVERITY.indexOf(status) > SEVERITY.indexOf(than);
}

/** A run's position and a status as one small integer, since a large run has a million of these. */
export type Mark = number;

export function markOf(position: number, status: Status): Mark {
  return position * SEVERITY.length + SEVERITY.indexOf(status);
}

export function positionOf(mark: Mark): number {
  return Math.floor(mark / SEVERITY.length);
}

export function statusOf(mark: Mark): Status {
  return SEVERITY[mark % SEVERITY.length] as Status;
}

export interface Keeping<T> {
  limit: number;
  runOf(entry: T): number | string;
  /** Picks the entry to keep, where one run has two. */
  choose(earlier: T, later: T): T;
}

/** Adds to a list that holds one entry for each of the latest runs, oldest first. */
export function keepRecent<T>(entries: T[], entry: T, { limit, runOf, choose }: Keeping<T>): void {
  const run = runOf(entry);
  let at = entries.length;
  while (at > 0 && runOf(entries[at - 1] as T) > run) at--;
  if (at > 0 && runOf(entries[at - 1] as T) === run) entries[at - 1] = choose(entries[at - 1] as T, entry);
  else if (entries.length < limit) entries.splice(at, 0, entry);
  else if (at > 0) {
    for (let index = 1; index < at; index++) entries[index - 1] = entries[index] as T;
    entries[at - 1] = entry;
  }
}

/** Values by plan and name, without joining the two into a new string for every record. */
export class ByPlanAndName<T> {
  readonly plans = new Map<string, Map<string, T>>();

  get(plan: string, name: string): T | undefined {
    return this.plans.get(plan)?.get(name);
  }

  set(plan: string, name: string, value: T): T {
    if (!this.plans.get(plan)?.set(name, value)) this.plans.set(plan, new Map([[name, value]]));
    return value;
  }

  *[Symbol.iterator](): Generator<[plan: string, name: string, value: T]> {
    for (const [plan, names] of this.plans) for (const [name, value] of names) yield [plan, name, value];
  }
}
