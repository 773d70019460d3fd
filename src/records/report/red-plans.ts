// One line for each red plan, so that a long report shows at a glance what failed where.

import { alignColumns, cell } from '../../base/text.ts';

export interface RedPlan {
  plan: string;
  /** The name and the detail of the plan's first failure. */
  name: string;
  detail: string;
  failures: number;
}

export function describeRedPlan({ name, detail, failures }: RedPlan): string {
  const [first = '', second = ''] = detail.split('\n', 2);
  const cause = cell(first.endsWith(':') ? `${first} ${second}`.trim() : first, 110);
  return `${cell(name, 60)}${cause && `: ${cause}`}${failures > 1 ? ` (and ${failures - 1} more)` : ''}`;
}

export function listRedPlans(plans: readonly RedPlan[]): string[] {
  return alignColumns(plans.map((red) => [cell(red.plan), describeRedPlan(red)])).map((line) => `  ${line}`);
}

/** Sums up failed results, which must be in the order in which they were recorded. */
export function redPlansOf(failures: Iterable<{ plan: string; name: string; detail: string }>): RedPlan[] {
  const plans = new Map<string, RedPlan>();
  for (const { plan, name, detail } of failures) {
    const first = plans.get(plan) ?? { plan, name, detail, failures: 0 };
    plans.set(plan, { ...first, failures: first.failures + 1 });
  }
  return [...plans.values()];
}
