import type { Plan } from '../plans/plan.ts';
import { extractScript, type Script } from '../plans/script.ts';
import { carries, SHARED_SERVICES } from '../plans/tiers.ts';
import type { Configured } from '../session/environment.ts';
import type { Needs } from './schedule.ts';

/** A selected plan, ready to be scheduled. */
export interface Job extends Needs {
  plan: Plan;
  script: Script;
  /** It is destructive, and the user has not allowed that. */
  withheld: boolean;
}

export function toJobs(plans: readonly Plan[], configured: Configured): Job[] {
  const stateful = statefulHelpers(configured);
  return plans.map((plan) => {
    const script = extractScript(plan.body);
    return {
      plan,
      script,
      withheld: false,
      phase: plan.phase,
      services: SHARED_SERVICES.filter((label) => carries(plan, label)),
      destructive: carries(plan, 'destructive'),
      volatile: carries(plan, 'volatile'),
      usesState: mentionsState(script.code) || stateful.some((name) => script.code.includes(name)),
    };
  });
}

/** The project's library files and config functions through which a plan could reach state. */
function statefulHelpers({ library, config }: Configured): string[] {
  const files = [...library.ownFiles].flatMap(([name, text]) => (mentionsState(text) ? name : []));
  const functions = mentionsState(config.declarations)
    ? Array.from(config.declarations.matchAll(/^(\S+) \(\) $/gm), (match) => match[1] ?? '')
    : [];
  return [...files, ...functions];
}

/** Whether bash may save or read state. It errs towards yes, which only costs parallelism. */
function mentionsState(code: string): boolean {
  const uncommented = code.replace(/^[ \t]*#.*/gm, '');
  return /\bwarden_(save|get)_state\b|\bwarden\b["']?(\s+--home[= ]\S+)?[\s\\]+(citations|state)\b|\bruns\/state\b/.test(
    uncommented,
  );
}
