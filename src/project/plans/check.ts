import { indent } from '../../base/text.ts';
import { carries, formatFrontMatter, type Tiering, tieringOf } from '../vocabulary/tiers.ts';
import { findEvidence, mayHaveEvidence } from './evidence.ts';
import type { Problem } from './front-matter.ts';
import { describeProblem, type PlanSource } from './plan.ts';
import { extractScript } from './script.ts';

export interface TierCheck {
  source: PlanSource;
  violations: Problem[];
  warnings: Problem[];
  /** The front matter that would mend the problems, where that is clear. It has every label that the plan declares. */
  suggested?: Tiering;
}

/** Holds a plan's front matter to the rules, and to what its bash evidently does. */
export function checkTiering(source: PlanSource, strict: boolean): TierCheck {
  const { tiering, corrected, problems } = source.frontMatter;
  const evidence = mayHaveEvidence(source.body) ? findEvidence(extractScript(source.body).code) : [];
  const withEvidence = (declared: Tiering | undefined): Tiering =>
    tieringOf([...(declared ? [declared.tier, ...declared.requires] : []), ...evidence.map(({ label }) => label)]);
  if (!tiering)
    return {
      source,
      violations: problems,
      warnings: [],
      suggested: corrected || hasNone(source) ? withEvidence(corrected) : undefined,
    };
  const undeclared = evidence
    .filter(({ label }) => !carries(tiering, label))
    .map(({ line, label, action }) => ({ line, message: `the plan ${action} but does not declare ${label}` }));
  return {
    source,
    violations: strict ? undeclared : [],
    warnings: strict ? [] : undeclared,
    suggested: undeclared.length > 0 ? withEvidence(tiering) : undefined,
  };
}

/** Describes a check's problems and their fix. The text is empty if all is well. */
export function describeCheck({ source, violations, warnings, suggested }: TierCheck): string {
  const describe = (problems: Problem[], prefix: string): string[] =>
    problems.map(({ line, message }) => describeProblem(source.path, { line, message: prefix + message }));
  const heading = hasNone(source) ? 'Suggested front matter, from its bash' : 'Corrected front matter';
  return [
    ...describe(violations, source.frontMatter.tiering ? 'error: ' : ''),
    ...describe(warnings, 'warning: '),
    ...(suggested ? [`  ${heading}:`, indent(formatFrontMatter(suggested), '    ')] : []),
  ].join('\n');
}

function hasNone({ frontMatter, body }: PlanSource): boolean {
  return frontMatter.length === 0 && body !== '' && !/^\s*---/.test(body);
}
