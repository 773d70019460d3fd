// Verdicts can be reused or compared only if one judge gave them.

import type { JudgeSettings } from './core/settings.ts';
import { PROMPT_VERSION } from './prompt.ts';

/** What a floor or a measurement records of its judge. */
export interface JudgeRecord {
  model: string;
  prompt: string;
  /** A local model is known by this, and not by the folder that it happens to be in. */
  fingerprint?: string;
}

export function recordOfJudge({ model, fingerprint }: JudgeSettings): JudgeRecord {
  return { model, prompt: PROMPT_VERSION, fingerprint };
}

function identityOf({ model, prompt, fingerprint }: Partial<JudgeRecord>): string {
  return `${fingerprint ?? model} with prompt version ${prompt}`;
}

/** Says how the judge has changed, or returns undefined if it is the same judge. */
export function judgeChange(before: Partial<JudgeRecord>, now: Partial<JudgeRecord>): string | undefined {
  const was = identityOf(before);
  const is = identityOf(now);
  if (was === is) return undefined;
  const [oldRule, newRule] = [was, is].map((identity) => /split-v\d+/.exec(identity)?.[0]);
  const differsInSplitting = oldRule && newRule && oldRule !== newRule;
  return `was judged by ${was}, and not by ${is}${differsInSplitting ? ', which splits a section into claims by another rule' : ''}`;
}
