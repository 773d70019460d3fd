import { displayPath } from '../base/files.ts';
import { plural } from '../base/text.ts';
import { Workspace } from '../base/workspace.ts';
import type { Home } from '../home/locate.ts';
import { checkTiering } from '../plans/check.ts';
import { describeProblem, type PlanSource } from '../plans/plan.ts';
import type { Script } from '../plans/script.ts';
import { SyntaxChecker } from '../run/syntax.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

export interface ReadPlan {
  source: PlanSource;
  script: Script;
}

export async function checkPlans(home: Home, plans: readonly ReadPlan[]): Promise<Finding[]> {
  if (plans.length === 0)
    return [warning(`there are no plans in ${displayPath(home.plans)}`, 'warden new NAME --tier hermetic')];
  const checker = new SyntaxChecker(new Workspace(home.root), process.env.PATH);
  const checks = plans.map(async ({ source, script }): Promise<Finding[]> => {
    const { violations, text } = checkTiering(source, false);
    const problems = await checker.checkUnwritten(script);
    return [
      ...(text ? [{ level: violations > 0 ? ('fail' as const) : ('warn' as const), text }] : []),
      ...problems.map((problem) =>
        failure(describeProblem(source.path, problem), 'correct that line; until then none of the plan runs'),
      ),
    ];
  });
  checker.end();
  const findings = (await Promise.all(checks)).flat();
  return findings.length > 0
    ? findings
    : [ok(`plans: ${plural(plans.length, 'plan')}, with valid front matter and syntax`)];
}
