import { EXIT } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { alignColumns, printable } from '../../base/text.ts';
import { configure } from '../../project/home/environment.ts';
import { requireHome } from '../../project/home/locate.ts';
import { describeOmissions, PlanCatalog, selectPlans } from '../../project/plans/select.ts';
import type { GlobalOptions } from '../common/define.ts';
import { locate } from '../common/home.ts';
import { print, printJson, warn } from '../common/output.ts';

interface ListFlags extends GlobalOptions {
  exclude?: string[];
  json?: boolean;
}

export async function list(flags: ListFlags, selectors: string[]): Promise<number> {
  const home = requireHome(locate(flags).home);
  const phases = selectors.length === 0 ? configure(home).config.phases : [];
  const selection = await selectPlans(new PlanCatalog(home.plans), { selectors, exclude: flags.exclude ?? [], phases });
  const { plans } = selection;
  if (flags.json)
    printJson(plans.map(({ id, path, tier, requires }) => ({ name: id, path: displayPath(path), tier, requires })));
  else if (plans.length > 0)
    print(
      printable(alignColumns(plans.map((plan) => [plan.id, plan.tier, `[${plan.requires.join(', ')}]`])).join('\n')),
    );
  for (const notice of describeOmissions({ ...selection, excluded: [] }, phases)) warn(printable(notice));
  return EXIT.passed;
}
