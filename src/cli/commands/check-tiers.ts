import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { ifPresent, isDirectory, isInside, readText, writing } from '../../base/files.ts';
import { plural, printable } from '../../base/text.ts';
import { declaresTier, HOME_NAME, type Home, requireHome } from '../../home/locate.ts';
import { checkTiering, type TierCheck } from '../../plans/check.ts';
import { discoverPlans, isMarkdown, outsidePlan, type PlanFile } from '../../plans/discover.ts';
import { asValid, type Plan, readPlan } from '../../plans/plan.ts';
import { formatTable, withTable } from '../../plans/table.ts';
import { LABELS } from '../../plans/tiers.ts';
import type { GlobalOptions } from '../define.ts';
import { locate } from '../home.ts';
import { print, warn } from '../output.ts';

interface CheckFlags extends GlobalOptions {
  strict?: boolean;
  table?: string | true;
}

export function checkTiers(flags: CheckFlags, paths: string[]): number {
  const { home } = locate(flags);
  const files = paths.length > 0 ? plansAmong(paths, home) : discoverPlans(requireHome(home).plans);
  const sources = files.map(readPlan);
  const checks = sources.map((source) => checkTiering(source, flags.strict ?? false));
  const plans = sources.flatMap((source) => asValid(source) ?? []);
  const count = (kind: keyof Omit<TierCheck, 'text'>): number => checks.reduce((sum, check) => sum + check[kind], 0);
  const tiers = LABELS.map((label) => `${plans.filter((plan) => plan.tier === label).length} ${label}`);
  const totals = `${plural(files.length, 'plan')}: ${tiers.join(', ')}\n${plural(count('violations'), 'violation')}, ${plural(count('warnings'), 'warning')}`;
  const say = flags.table === true ? warn : print;
  say(printable([...checks.flatMap((check) => check.text || []), totals].join('\n')));

  let failed = count('violations') > 0;
  if (flags.table) {
    // The table is of the whole home, whichever files a hook passed.
    const all = paths.length > 0 ? discoverPlans(requireHome(home).plans).map(readPlan) : sources;
    const valid = all.flatMap((source) => asValid(source) ?? []);
    if (valid.length < all.length)
      throw new UserError(
        'no table was made, since a plan has invalid front matter; `warden check-tiers` names it',
        EXIT.failed,
      );
    if (flags.table === true) print(formatTable(valid));
    else failed = updateTable(flags.table, valid) || failed;
  }
  return failed ? EXIT.failed : EXIT.passed;
}

/** A hook passes every staged file, and most are no plans. */
function plansAmong(paths: readonly string[], home: Home | undefined): PlanFile[] {
  const isPlan = (path: string): boolean =>
    isMarkdown(path) &&
    ((home && isInside(home.plans, path)) || path.includes(`/${HOME_NAME}/plans/`) || declaresTier(path));
  const found = paths.flatMap((given) => {
    if (!existsSync(given)) throw new UserError(`${given} does not exist; name plan files, or none to check them all`);
    const path = resolve(given);
    return isDirectory(path) ? discoverPlans(path).map((file) => file.path) : [path];
  });
  return [...new Set(found)].filter(isPlan).map((path) => outsidePlan(path, []));
}

/** Returns whether the file had to change. */
function updateTable(path: string, plans: readonly Plan[]): boolean {
  if (declaresTier(path))
    throw new UserError(
      `--table ${path} would write into a plan; name the document right after --table, and plans after that`,
    );
  // This refuses other encodings. The raw text keeps the document's BOM and line ends.
  ifPresent(() => readText(path));
  const before = ifPresent(() => readFileSync(path, 'utf8')) ?? '';
  const after = withTable(before, formatTable(plans), path);
  if (after === before) return false;
  writing(path, () => writeFileSync(path, after));
  print(`Updated the table in ${printable(path)}.`);
  return true;
}
