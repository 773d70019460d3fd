import { EXIT } from '../../base/errors.ts';
import { colorsFor } from '../../base/terminal.ts';
import { indent, plural, printable } from '../../base/text.ts';
import { Analysis } from '../../bash/parse/analyze.ts';
import { Reach } from '../../bash/parse/reach.ts';
import { checkBrowser } from '../../doctor/browser.ts';
import type { Finding } from '../../doctor/finding.ts';
import { checkPlans } from '../../doctor/plans.ts';
import { checkServices } from '../../doctor/services.ts';
import { checkSetup } from '../../doctor/setup.ts';
import { checkTools } from '../../doctor/tools.ts';
import { checkTrail } from '../../doctor/trail.ts';
import { requireHome } from '../../home/locate.ts';
import { discoverPlans } from '../../plans/discover.ts';
import { readPlan } from '../../plans/plan.ts';
import { extractScript } from '../../plans/script.ts';
import { applyToProcess, codebaseOf } from '../../session/environment.ts';
import type { GlobalOptions } from '../define.ts';
import { locate } from '../home.ts';
import { mask, maskWith, print } from '../output.ts';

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
      return { source, script, reach: new Reach(new Analysis(script.code), codebase) };
    });
  const findings = [
    ...setup,
    ...(await checkPlans(home, plans)),
    ...checkTrail(home),
    ...checkTools(plans, process.env, home.root),
    ...(await checkBrowser(plans, process.env, home.root)),
    // Without the config, the addresses would be guesses.
    ...(environment ? await checkServices(plans, process.env, environment.config.services) : []),
  ];

  const { green, yellow, red } = colorsFor(process.stdout);
  const labels = { ok: green('ok  '), warn: yellow('warn'), fail: red('FAIL') };
  for (const { level, text, fix } of findings)
    print(`${labels[level]} ${indent(printable(mask(fix ? `${text}\nFix: ${fix}` : text)), '     ').trimStart()}`);
  const count = (level: Finding['level']): number => findings.filter((finding) => finding.level === level).length;
  print(`\n${plural(count('fail'), 'problem')}, ${plural(count('warn'), 'warning')}`);
  return count('fail') > 0 ? EXIT.failed : EXIT.passed;
}
