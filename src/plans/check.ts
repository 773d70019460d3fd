import { indent } from '../base/text.ts';
import { findEvidence, mayHaveEvidence } from './evidence.ts';
import { describeProblem, describeViolations, type PlanSource } from './plan.ts';
import { extractScript } from './script.ts';
import { carries, formatFrontMatter, tieringOf } from './tiers.ts';

export interface TierCheck {
  violations: number;
  warnings: number;
  /** Empty if all is well. */
  text: string;
}

/** Holds a plan's front matter to the rules, and to what its bash evidently does. */
export function checkTiering(source: PlanSource, strict: boolean): TierCheck {
  const { tiering, corrected, problems, length } = source.frontMatter;
  const evidence = mayHaveEvidence(source.body) ? findEvidence(extractScript(source.body).code) : [];
  const evident = evidence.map(({ label }) => label);
  if (!tiering) {
    const isAbsent = length === 0 && source.body !== '' && !/^\s*---/.test(source.body);
    const text = isAbsent
      ? describeViolations(source, tieringOf(evident), 'Suggested front matter, from its bash')
      : describeViolations(source, corrected);
    return { violations: problems.length, warnings: 0, text };
  }
  const undeclared = evidence.filter(({ label }) => !carries(tiering, label));
  if (undeclared.length === 0) return { violations: 0, warnings: 0, text: '' };
  const severity = strict ? 'error' : 'warning';
  const lines = [
    ...undeclared.map(({ line, label, action }) =>
      describeProblem(source.path, { line, message: `${severity}: the plan ${action} but does not declare ${label}` }),
    ),
    '  Corrected front matter:',
    indent(formatFrontMatter(tieringOf([tiering.tier, ...tiering.requires, ...evident])), '    '),
  ];
  return {
    violations: strict ? undeclared.length : 0,
    warnings: strict ? 0 : undeclared.length,
    text: lines.join('\n'),
  };
}
