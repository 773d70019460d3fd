import { EXIT } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { alignColumns, printable } from '../../base/text.ts';
import { requireHome } from '../../home/locate.ts';
import { Catalog, describeOmissions, selectPlans } from '../../plans/select.ts';
import { configure } from '../../session/environment.ts';
import type { GlobalOptions } from '../define.ts';
import { locate } from '../home.ts';
import { print, printJson, warn } from '../output.ts';

interface ListFlags extends GlobalOptions {
  exclude?: string[];
  json?: boolean;
}

export async function list(flags: ListFlags, selectors: string[]): Promise<number> {
  const home = requireHome(locate(flags).home);
  const phases = selectors.length === 0 ? configure(home).config.phases : [];
  const selection = await selectPlans(new Catalog(home.plans), { selectors, exclude: flags.exclude ?? [], phases });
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
