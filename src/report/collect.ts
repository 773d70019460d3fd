import type { Observation, PlanReport, Reporter, Result, RunReport } from '../events/types.ts';

export interface PlanRecords {
  plan: PlanReport;
  results: Result[];
  observations: Observation[];
}

/** A reporter for formats that need the whole run before they can be written. */
export function collecting(finish: (run: RunReport, plans: PlanRecords[]) => void): Reporter {
  const collected = new Map<PlanReport, PlanRecords>();
  const recordsOf = (plan: PlanReport): PlanRecords => {
    const records = collected.get(plan) ?? { plan, results: [], observations: [] };
    collected.set(plan, records);
    return records;
  };
  return (event) => {
    if (event.type === 'result') recordsOf(event.plan).results.push(event.result);
    else if (event.type === 'observation') recordsOf(event.plan).observations.push(event.observation);
    else if (event.type === 'run-finished') finish(event.run, event.run.plans.map(recordsOf));
  };
}
