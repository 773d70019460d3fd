import { displayPath } from '../../base/files.ts';
import type { Evidence } from '../events/evidence.ts';
import { lineOf, placedDetail } from '../events/result.ts';
import { countsOf, hasPassed, namedCounts } from '../events/run-record.ts';
import { isFlaky, outcomeOf, type Reporter } from '../events/types.ts';
import { collecting } from './collect.ts';

export function jsonReporter(mask: (text: string) => string, print: (document: unknown) => void): Reporter {
  return collecting(mask, (run, plans) =>
    print({
      run: run.run,
      ok: hasPassed(run),
      ...namedCounts(countsOf(run.plans)),
      flaky: run.plans.flatMap((plan) => (plan.flaky ? plan.name : [])),
      stopped: run.stopped,
      notices: run.notes,
      seconds: run.ms / 1000,
      plans: plans.map(({ plan, results, observations, evidence }) => ({
        name: plan.id,
        path: plan.path && displayPath(plan.path),
        status: outcomeOf(plan),
        ...namedCounts(plan.counts),
        flaky: isFlaky(plan),
        attempts: plan.attempts.length,
        seconds: plan.ms / 1000,
        log: plan.attempts.length > 0 ? displayPath(plan.log) : null,
        assertions: results.map((result) => ({
          name: result.name,
          status: result.status,
          detail: placedDetail(result),
          expected: result.expected,
          actual: result.actual,
          evidence: result.evidence?.map(withShownPath),
          line: lineOf(result) ?? null,
        })),
        observations,
        evidence: evidence.map(withShownPath),
      })),
    }),
  );
}

function withShownPath(evidence: Evidence): Evidence {
  return { ...evidence, path: evidence.path && displayPath(evidence.path) };
}
