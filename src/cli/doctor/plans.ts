import { displayPath } from '../../base/files.ts';
import { plural } from '../../base/text.ts';
import { Workspace } from '../../base/workspace.ts';
import type { CallGraph } from '../../project/bash/call-graph.ts';
import type { Home } from '../../project/home/locate.ts';
import { checkTiering, describeCheck } from '../../project/plans/check.ts';
import { describeProblem, type PlanSource } from '../../project/plans/plan.ts';
import type { Script } from '../../project/plans/script.ts';
import { SyntaxChecker } from '../../runner/instrument/syntax.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

export interface ReadPlan {
  source: PlanSource;
  script: Script;
  callGraph: CallGraph;
}

export async function checkPlans(home: Home, plans: readonly ReadPlan[]): Promise<Finding[]> {
  if (plans.length === 0)
    return [warning(`there are no plans in ${displayPath(home.plans)}`, 'warden new NAME --tier hermetic')];
  const checker = new SyntaxChecker(Workspace.outside(home), process.env.PATH);
  const checks = plans.map(async (plan): Promise<Finding[]> => {
    const { source, script, callGraph } = plan;
    const check = checkTiering(source, false);
    const text = describeCheck(check);
    const problems = await checker.check(script, callGraph.plan.analysis);
    return [
      ...(text ? [{ level: check.violations.length > 0 ? ('fail' as const) : ('warn' as const), text }] : []),
      ...problems.map((problem) =>
        failure(describeProblem(source.path, problem), 'correct that line; until then none of the plan runs'),
      ),
      ...(problems.length === 0 ? checkAssertions(plan) : []),
    ];
  });
  checker.end();
  const findings = (await Promise.all(checks)).flat();
  return findings.length > 0
    ? findings
    : [ok(`plans: ${plural(plans.length, 'plan')}, with valid front matter and syntax`)];
}

/** A plan with no visible assertion gets only a warning, since any program that it runs may print a result. */
function checkAssertions({ source, script, callGraph }: ReadPlan): Finding[] {
  const { analysis } = callGraph.plan;
  const topLevel = analysis.calls.filter((call) => !call.within);
  if (source.body === '' || !analysis.isSound || callGraph.asserts(topLevel, callGraph.plan) !== 'no') return [];
  const [line, message] = script.blocks[0]
    ? [
        script.blocks[0].first,
        'the plan can record no assertion, as far as its bash shows, and would fail as _no_assertions',
      ]
    : [1, 'the plan has no bash block, so it can record no assertion and is always skipped'];
  return [
    warning(
      describeProblem(source.path, { line, message }),
      'call warden_pass, warden_fail or warden_skip in a bash block',
    ),
  ];
}
