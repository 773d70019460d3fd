import { type Evidence, maskEvidence } from '../events/evidence.ts';
import { maskResult } from '../events/result.ts';
import type { RunRecord } from '../events/run-record.ts';
import type { Observation, PlanReport, Reporter, Result } from '../events/types.ts';

export interface PlanRecords {
  plan: PlanReport;
  results: Result[];
  observations: Observation[];
  /** The evidence that belongs to the whole plan, and not to one result. */
  evidence: Evidence[];
}

/**
 * A reporter for formats that need the whole run before they can be written. It masks everything
 * once more at the end, since a value can be recorded before the runner learns that it is a secret.
 */
export function collecting(
  mask: (text: string) => string,
  finish: (run: RunRecord, plans: PlanRecords[]) => void,
): Reporter {
  const collected = new Map<PlanReport, PlanRecords>();
  const recordsOf = (plan: PlanReport): PlanRecords => {
    const records = collected.get(plan) ?? { plan, results: [], observations: [], evidence: [] };
    collected.set(plan, records);
    return records;
  };
  const masked = ({ plan, results, observations, evidence }: PlanRecords): PlanRecords => ({
    plan,
    evidence: evidence.map((one) => maskEvidence(one, mask)),
    results: results.map((result) => maskResult(result, mask)),
    observations: observations.map((one) => ({
      ...one,
      name: mask(one.name),
      value: mask(one.value),
      note: mask(one.note),
    })),
  });
  return (event) => {
    if (event.type === 'result') recordsOf(event.plan).results.push(event.result);
    else if (event.type === 'evidence') recordsOf(event.plan).evidence.push(...event.evidence);
    else if (event.type === 'observation') recordsOf(event.plan).observations.push(event.observation);
    else if (event.type === 'attempt-started' && event.replaces) collected.delete(event.plan);
    else if (event.type === 'run-finished') finish(event.run, event.plans.map(recordsOf).map(masked));
  };
}
