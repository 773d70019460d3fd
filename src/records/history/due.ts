import { UserError } from '../../base/errors.ts';
import { failsRun } from '../events/run-record.ts';
import { summarisedRuns } from '../trail/run-id.ts';
import { readRun } from '../trail/run-store.ts';

/**
 * The plans that failed or were not reached the last time that they were selected, in whichever run that was.
 * `ids` are the plans that exist. A plan that no longer exists is due only if the latest run had it.
 */
export function duePlans(runs: string, ids: readonly string[]): string[] {
  const undecided = new Set(ids);
  const byRun: string[][] = [];
  for (const id of summarisedRuns(runs).reverse()) {
    const run = readRun(runs, id);
    if (!run || run.command) continue;
    // A plan that was withheld did not get its turn, so its earlier result stands.
    const decided = run.plans.filter(
      ({ name, outcome }) => outcome !== 'withheld' && (undecided.delete(name) || byRun.length === 0),
    );
    byRun.push(decided.filter((plan) => failsRun(plan, run) || plan.outcome === 'not-reached').map(({ name }) => name));
    if (undecided.size === 0) break;
  }
  if (byRun.length === 0)
    throw new UserError('--failed needs an earlier run, and runs/ has none. Start with: warden run');
  const due = byRun.flat();
  // Plans that all come from one run keep the order that they had there.
  if (byRun.some((own) => own.length === due.length)) return due;
  const position = new Map(ids.map((id, index) => [id, index]));
  return due.sort((a, b) => (position.get(a) ?? 0) - (position.get(b) ?? 0));
}
