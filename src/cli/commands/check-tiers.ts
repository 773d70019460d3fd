import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath, ifPresent, isDirectory, isInside, readText, writing } from '../../base/files.ts';
import { plural, printable } from '../../base/text.ts';
import { declaresTier, HOME_NAME, type Home, requireHome } from '../../project/home/locate.ts';
import { checkTiering, describeCheck, type TierCheck } from '../../project/plans/check.ts';
import { discoverPlans, isMarkdown, outsidePlan, type PlanFile } from '../../project/plans/discover.ts';
import { writeFrontMatter } from '../../project/plans/fix.ts';
import { asValid, type Plan, readPlan } from '../../project/plans/plan.ts';
import { formatTable, withTable } from '../../project/plans/table.ts';
import { LABELS } from '../../project/vocabulary/tiers.ts';
import type { GlobalOptions } from '../common/define.ts';
import { locate } from '../common/home.ts';
import { print, printJson, warn } from '../common/output.ts';

interface CheckFlags extends GlobalOptions {
  strict?: boolean;
  fix?: boolean;
  json?: boolean;
  table?: string | true;
}

export function checkTiers(flags: CheckFlags, paths: string[]): number {
  const { home } = locate(flags);
  const files = paths.length > 0 ? plansAmong(paths, home) : discoverPlans(requireHome(home).plans);
  if (flags.json && flags.table === true)
    throw new UserError('--json and --table would both print to stdout; give --table a file');
  const checkAll = (): TierCheck[] => files.map((file) => checkTiering(readPlan(file), flags.strict ?? false));
  let checks = checkAll();
  const fixed = flags.fix ? checks.filter(({ suggested }) => suggested) : [];
  for (const { source, suggested } of fixed) if (suggested) writeFrontMatter(source, suggested);
  if (fixed.length > 0) checks = checkAll();
  const sources = checks.map(({ source }) => source);
  const say = flags.table === true || flags.json ? warn : print;
  if (flags.json) printJson(documentOf(checks, fixed));
  else say(printable(describeAll(checks, fixed)));

  let failed = countOf(checks, 'violations') > 0;
  if (flags.table) {
    // The table covers the whole home, whichever files a hook passed.
    const all = paths.length > 0 ? discoverPlans(requireHome(home).plans).map(readPlan) : sources;
    const valid = all.flatMap((source) => asValid(source) ?? []);
    if (valid.length < all.length)
      throw new UserError(
        'no table was made, since a plan has invalid front matter; `warden check-tiers` names it',
        EXIT.failed,
      );
    if (flags.table === true) print(formatTable(valid));
    else failed = updateTable(flags.table, valid, say) || failed;
  }
  return failed ? EXIT.failed : EXIT.passed;
}

function countOf(checks: readonly TierCheck[], kind: 'violations' | 'warnings'): number {
  return checks.reduce((sum, check) => sum + check[kind].length, 0);
}

function describeAll(checks: readonly TierCheck[], fixed: readonly TierCheck[]): string {
  const tiers = LABELS.map(
    (label) => `${checks.filter(({ source }) => source.frontMatter.tiering?.tier === label).length} ${label}`,
  );
  return [
    ...fixed.map(
      ({ source, suggested }) =>
        `Fixed ${displayPath(source.path)}: tier: ${suggested?.tier}, requires: [${suggested?.requires.join(', ')}]`,
    ),
    ...checks.flatMap((check) => describeCheck(check) || []),
    `${plural(checks.length, 'plan')}: ${tiers.join(', ')} (each by its tier)`,
    `${plural(countOf(checks, 'violations'), 'violation')}, ${plural(countOf(checks, 'warnings'), 'warning')}`,
  ].join('\n');
}

function documentOf(checks: readonly TierCheck[], fixed: readonly TierCheck[]): object {
  const fixedPaths = new Set(fixed.map(({ source }) => source.path));
  return {
    ok: countOf(checks, 'violations') === 0,
    violations: countOf(checks, 'violations'),
    warnings: countOf(checks, 'warnings'),
    plans: checks.map(({ source: { id, path, frontMatter }, violations, warnings, suggested }) => ({
      name: id,
      path: displayPath(path),
      tier: frontMatter.tiering?.tier ?? null,
      requires: frontMatter.tiering?.requires ?? null,
      violations,
      warnings,
      suggested: suggested ?? null,
      fixed: fixedPaths.has(path),
    })),
  };
}

/** Picks out the plans, since a commit hook passes every staged file. */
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
function updateTable(path: string, plans: readonly Plan[], say: (text: string) => void): boolean {
  if (declaresTier(path))
    throw new UserError(
      `--table ${path} would write into a plan; name the document right after --table, and plans after that`,
    );
  // `readText` is called only to refuse other encodings. The raw text keeps the document's BOM and line ends.
  ifPresent(() => readText(path));
  const before = ifPresent(() => readFileSync(path, 'utf8')) ?? '';
  const after = withTable(before, formatTable(plans), path);
  if (after === before) return false;
  writing(path, () => writeFileSync(path, after));
  say(`Updated the table in ${printable(path)}.`);
  return true;
}
