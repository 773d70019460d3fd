import { displayPath } from '../../base/files.ts';
import type { Colors } from '../../base/terminal.ts';
import { duration, printable } from '../../base/text.ts';
import { countsOf, hasPassed, type PlanRecord, type RunRecord } from '../events/run-record.ts';
import { describeCounts } from '../events/status.ts';
import { describePace } from '../trail/summary.ts';
import { listRedPlans, type RedPlan } from './red-plans.ts';

/** The last lines of a run on the console. */
export function formatVerdict(
  run: RunRecord,
  redPlans: readonly RedPlan[],
  summaryPath: string | undefined,
  { red, yellow, green, dim, bold }: Colors,
): string {
  const named = (test: (plan: PlanRecord) => boolean): string =>
    printable(run.plans.flatMap((plan) => (test(plan) ? plan.name : [])).join(', '));
  const unreached = named((plan) => plan.outcome === 'not-reached');
  const flaky = named((plan) => plan.flaky);
  const counts = countsOf(run.plans);
  const pace = describePace(run);
  const lines = [
    run.stopped && red(`Stopped: ${printable(run.stopped)}`),
    unreached && `Not reached: ${unreached}`,
    flaky &&
      (run.fail_on_flaky ? red(`Flaky, which fails this run (--fail-on-flaky): ${flaky}`) : yellow(`Flaky: ${flaky}`)),
    redPlans.length > 0 && run.plans.length > 1 && [red('Failed:'), ...listRedPlans(redPlans)].join('\n'),
    run.fail_on_skip && counts.skip > 0 && red('Skips fail this run (--fail-on-skip).'),
    bold((hasPassed(run) ? green : red)(`Total: ${describeCounts(counts)}`)),
    pace && dim(printable(pace)),
    dim(
      `Run ${run.run} took ${duration(run.ms)}; ${summaryPath ? `summary in ${displayPath(summaryPath)}` : 'it left no trail'}`,
    ),
  ];
  return lines.filter(Boolean).join('\n');
}
