import { EXIT } from '../../base/errors.ts';
import { colorsFor } from '../../base/terminal.ts';
import { indent, plural, printable } from '../../base/text.ts';
import { Analysis } from '../../project/bash/analyze.ts';
import { CallGraph } from '../../project/bash/call-graph.ts';
import { applyToProcess, codebaseOf } from '../../project/home/environment.ts';
import { requireHome } from '../../project/home/locate.ts';
import { discoverPlans } from '../../project/plans/discover.ts';
import { readPlan } from '../../project/plans/plan.ts';
import { extractScript } from '../../project/plans/script.ts';
import type { GlobalOptions } from '../common/define.ts';
import { locate } from '../common/home.ts';
import { mask, maskWith, print } from '../common/output.ts';
import { checkBrowser } from '../doctor/browser.ts';
import type { Finding } from '../doctor/finding.ts';
import { checkPlans } from '../doctor/plans.ts';
import { checkServices } from '../doctor/services.ts';
import { checkSetup } from '../doctor/setup.ts';
import { checkTools } from '../doctor/tools.ts';
import { checkTrail } from '../doctor/trail.ts';

export async function doctor(flags: GlobalOptions): Promise<number> {
  const home = requireHome(locate(flags).home);
  const { findings: setup, environment } = checkSetup(home);
  if (environment) {
    maskWith(environment.masker);
    applyToProcess(environment.variables);
  }
  const codebase = codebaseOf(home, environment);
  const plans = discoverPlans(home.plans)
    .map(readPlan)
    .map((source) => {
      const script = extractScript(source.body);
      return { source, script, callGraph: new CallGraph(new Analysis(script.code), codebase) };
    });
  const findings = [
    ...setup,
    ...(await checkPlans(home, plans)),
    ...checkTrail(home),
    ...(await checkTools(plans, process.env, home.root)),
    ...checkBrowser(plans, process.env, home.root),
    // Without the config, the addresses would be guesses.
    ...(environment ? await checkServices(plans, environment) : []),
  ];

  const { green, yellow, red } = colorsFor(process.stdout);
  const labels = { ok: green('ok  '), warn: yellow('warn'), fail: red('FAIL') };
  for (const { level, text, fix } of findings)
    print(`${labels[level]} ${indent(printable(mask(fix ? `${text}\nFix: ${fix}` : text)), '     ').trimStart()}`);
  const count = (level: Finding['level']): number => findings.filter((finding) => finding.level === level).length;
  print(`\n${plural(count('fail'), 'problem')}, ${plural(count('warn'), 'warning')}`);
  return count('fail') > 0 ? EXIT.failed : EXIT.passed;
}
