import { displayPath } from '../base/files.ts';
import { type Counts, outcomeOf, type Reporter } from '../events/types.ts';
import { collecting } from './collect.ts';

export function namedCounts({ pass, fail, skip }: Counts): { passed: number; failed: number; skipped: number } {
  return { passed: pass, failed: fail, skipped: skip };
}

export function jsonReporter(print: (document: unknown) => void): Reporter {
  return collecting((run, plans) =>
    print({
      run: run.id,
      ok: run.passed,
      ...namedCounts(run.counts),
      stopped: run.stopped ?? null,
      notices: run.notices,
      seconds: run.ms / 1000,
      plans: plans.map(({ plan, results, observations }) => ({
        name: plan.id,
        path: plan.path && displayPath(plan.path),
        status: outcomeOf(plan),
        ...namedCounts(plan.counts),
        seconds: plan.ms / 1000,
        log: plan.stage === 'waiting' || plan.skipped ? null : displayPath(plan.log),
        assertions: results.map(({ name, status, detail, lines }) => ({
          name,
          status,
          detail,
          line: lines?.[0] ?? null,
        })),
        observations,
      })),
    }),
  );
}
