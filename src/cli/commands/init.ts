import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { EXIT } from '../../base/errors.ts';
import { displayPath, isDirectory } from '../../base/files.ts';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import { Masker } from '../../base/secrets/masker.ts';
import { SecretRules } from '../../base/secrets/rules.ts';
import { alignColumns, printable } from '../../base/text.ts';
import { Analysis } from '../../project/bash/analyze.ts';
import { CONFIG_NAME } from '../../project/home/config.ts';
import { findHome, HOME_NAME, type Home, homeAt } from '../../project/home/locate.ts';
import { firstPlan, scaffoldHome, writeMissing } from '../../project/home/scaffold.ts';
import { CITATION_CHAIN } from '../../project/plans/citation-chain.ts';
import { discoverPlans } from '../../project/plans/discover.ts';
import { PlanCatalog } from '../../project/plans/select.ts';
import type { GlobalOptions } from '../common/define.ts';
import { print } from '../common/output.ts';
import { Draft } from '../intake/config/draft.ts';
import { type Clues, survey } from '../intake/config/survey.ts';

const SKILL = 'warden/SKILL.md';
const NEXT = 'Next: `warden run`, then `warden new NAME --tier LABEL`.';
const NEXT_FOR_CITATIONS =
  'Next: name your dump in WARDEN_SEED_DUMP, then `warden run --destructive 16-corpus-evals 26-cr-25`.';

interface InitFlags extends GlobalOptions {
  skill?: string | true;
  citations?: boolean;
}

export async function init(flags: InitFlags): Promise<number> {
  const home = homeToMake(flags);
  const lines = await makeHome(home, discoverPlans(home.plans).length > 0);
  if (flags.citations) lines.push(...copyCitationPlans(home).map((path) => `Created ${displayPath(path)}`));
  if (flags.skill) {
    const folder = flags.skill === true ? join(home.root, '.agents', 'skills') : resolve(flags.skill);
    const [made] = writeMissing(folder, { [SKILL]: readFileSync(join(PACKAGE_ROOT, 'skills', SKILL), 'utf8') });
    lines.push(
      made
        ? `Created ${displayPath(made)}`
        : `${displayPath(join(folder, SKILL))} is there already. To renew it, delete it first.`,
    );
  }
  if (lines.length === 0) print(`${displayPath(home.dir)} has every file already; nothing changed.`);
  else print([...lines, '', flags.citations ? NEXT_FOR_CITATIONS : NEXT].join('\n'));
  return EXIT.passed;
}

/** A home that has a plan under one of these names keeps it, since the name would otherwise select both. */
function copyCitationPlans(home: Home): string[] {
  const own = new PlanCatalog(home.plans);
  const shipped = new PlanCatalog(join(PACKAGE_ROOT, 'plans'));
  const missing = CITATION_CHAIN.filter((name) => own.named(name).length === 0).flatMap((name) => shipped.named(name));
  return writeMissing(
    home.plans,
    Object.fromEntries(missing.map(({ path }) => [basename(path), readFileSync(path, 'utf8')])),
  );
}

export function homeToMake({ home: given }: GlobalOptions): Home {
  const existing = given !== undefined && isDirectory(given) ? findHome(given) : undefined;
  return existing ?? homeAt(given === undefined ? join(process.cwd(), HOME_NAME) : resolve(given));
}

/** Writes the files that the home lacks, and returns what to say about it. */
export async function makeHome(home: Home, hasPlans: boolean, clues: Clues = { dotenvFiles: [] }): Promise<string[]> {
  const { draft, hasServer } = existsSync(join(home.dir, CONFIG_NAME))
    ? { draft: new Draft() }
    : await survey(home, clues);
  const plans = hasPlans ? {} : firstPlan(hasServer ?? false);
  const made = [
    ...writeMissing(home.dir, plans),
    ...scaffoldHome(home, draft.config),
    ...writeMissing(home.dir, draft.files),
  ];
  const rows = draft.found.map(([what, value, from]) => [what, from ? `${value}  (${from})` : value]);
  const inCommands = draft.found.flatMap(([, value]) => new Analysis(value).assignments);
  const masker = new Masker(new SecretRules().literalSecrets(inCommands));
  return [
    ...listed('Found, and did not run:', alignColumns(rows)),
    ...listed(
      'Not set up, or to look at:',
      draft.toDo.map((line) => `${line}.`),
    ),
    ...made.map((path) => `Created ${displayPath(path)}`),
  ].map((line) => printable(masker.mask(line)));
}

export function listed(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`), ''] : [];
}
