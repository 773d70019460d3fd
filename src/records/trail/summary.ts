// `runs/<run>.md`, the view of a run's record for people.
import { duration, escapeMarkdown } from '../../base/text.ts';
import { countsOf, failsRun, type PlanRecord, type RunRecord } from '../events/run-record.ts';
import { describeCounts } from '../events/status.ts';

export function formatSummary(run: RunRecord): string {
  const pace = describePace(run);
  const paragraphs = [
    `# warden run ${run.run}`,
    `Total: ${describeCounts(countsOf(run.plans))}`,
    run.command && `Command: ${run.command}`,
    run.stopped && `Stopped: ${escapeMarkdown(run.stopped)}`,
    pace && escapeMarkdown(pace),
    '## Plans',
    run.plans.map((plan) => planLine(plan, run)).join('\n'),
    run.notes.length > 0 && `## Notes\n\n${run.notes.map(escapeMarkdown).join('\n\n')}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

/** Says how long a parallel run took against the sum of its plans, and what kept it from being faster. */
export function describePace({ held_back: reasons, ms, plans }: RunRecord): string | undefined {
  if (!reasons) return undefined;
  const sum = plans.reduce((total, plan) => total + plan.ms, 0);
  const pace = `The run took ${duration(ms)}, and the times of its plans add up to ${duration(sum)} (${(sum / Math.max(ms, 1)).toFixed(1)}x).`;
  return reasons.length > 0 ? `${pace} The run was held back by ${reasons.join('; and by ')}.` : pace;
}

function planLine(plan: PlanRecord, run: RunRecord): string {
  const name = escapeMarkdown(plan.name);
  const flaky = plan.flaky ? `; flaky, ${describeAttempts(plan)}` : '';
  if (failsRun(plan, run)) return `- FAIL ${name} (${describeCounts(countsOf([plan]))}${flaky})`;
  if (plan.reason && plan.attempts.length === 0) return `- SKIP ${name} (${escapeMarkdown(plan.reason)})`;
  if (plan.outcome === 'not-reached') return `- SKIP ${name} (not reached)`;
  return `- PASS ${name} (${plan.passed} passed, ${plan.skipped} skipped${flaky})${plan.reason ? `\n  - ${escapeMarkdown(plan.reason)}` : ''}`;
}

function describeAttempts({ attempts }: Pick<PlanRecord, 'attempts'>): string {
  return `failed ${attempts.filter(({ failed }) => failed > 0).length} of ${attempts.length} attempts`;
}
