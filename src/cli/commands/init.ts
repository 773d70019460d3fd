import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { EXIT } from '../../base/errors.ts';
import { displayPath, isDirectory } from '../../base/files.ts';
import { PACKAGE_ROOT } from '../../base/installation.ts';
import { alignColumns, printable } from '../../base/text.ts';
import { Analysis } from '../../bash/parse/analyze.ts';
import { CONFIG_NAME } from '../../home/config.ts';
import { findHome, HOME_NAME, type Home, homeAt } from '../../home/locate.ts';
import { scaffoldHome, writeMissing } from '../../home/scaffold.ts';
import { Survey } from '../../intake/project/survey.ts';
import { discoverPlans } from '../../plans/discover.ts';
import { Masker } from '../../secrets/masker.ts';
import { SecretRules } from '../../secrets/rules.ts';
import type { GlobalOptions } from '../define.ts';
import { print } from '../output.ts';

const SKILL = 'warden/SKILL.md';

export async function init(flags: GlobalOptions & { skill?: string | true }): Promise<number> {
  const home = homeToMake(flags);
  const lines = await makeHome(home, discoverPlans(home.plans).length > 0);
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
  else print([...lines, '', 'Next: `warden run`, then `warden new NAME --tier LABEL`.'].join('\n'));
  return EXIT.passed;
}

export function homeToMake({ home: given }: GlobalOptions): Home {
  const existing = given !== undefined && isDirectory(given) ? findHome(given) : undefined;
  return existing ?? homeAt(given === undefined ? join(process.cwd(), HOME_NAME) : resolve(given));
}

/** Writes the files that the home lacks, and returns what to say about it. */
export async function makeHome(home: Home, hasPlans: boolean, likelyPort?: string): Promise<string[]> {
  const survey = existsSync(join(home.dir, CONFIG_NAME)) ? undefined : await Survey.of(home, likelyPort);
  const made = [...scaffoldHome(home, hasPlans, survey?.config ?? ''), ...writeMissing(home.dir, survey?.files ?? {})];
  const rows = survey?.found.map(([what, value, from]) => [what, from ? `${value}  (${from})` : value]) ?? [];
  const inCommands = (survey?.found ?? []).flatMap(([, value]) => new Analysis(value).assignments);
  const masker = new Masker(new SecretRules().literalSecrets(inCommands));
  return [
    ...listed('Found, and did not run:', alignColumns(rows)),
    ...listed('Not found, or to look at:', survey?.lacking.map((line) => `${line}.`) ?? []),
    ...made.map((path) => `Created ${displayPath(path)}`),
  ].map((line) => printable(masker.mask(line)));
}

export function listed(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`), ''] : [];
}
