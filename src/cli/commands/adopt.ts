import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { EXIT, messageOf, UserError } from '../../base/errors.ts';
import { displayPath, isDirectory, isInside, readText, writing } from '../../base/files.ts';
import { isLoopbackHost } from '../../base/machine.ts';
import { listSome, plural, printable } from '../../base/text.ts';
import { configure, type Environment, provision } from '../../project/home/environment.ts';
import type { Home } from '../../project/home/locate.ts';
import { writeMissing } from '../../project/home/scaffold.ts';
import { filesUnder, isMarkdown } from '../../project/plans/discover.ts';
import type { GlobalOptions } from '../common/define.ts';
import { print } from '../common/output.ts';
import { type Chores, choresOf, type Plans } from '../intake/plans/chore-list.ts';
import { fixedAddresses } from '../intake/plans/chores.ts';
import { convertPlan } from '../intake/plans/convert.ts';
import { Libraries } from '../intake/plans/libraries.ts';
import { homeToMake, listed, makeHome } from './init.ts';

const MOST_CHORES_SHOWN = 12;
const CHORES_FILE = 'adopt-chores.txt';

export async function adopt(flags: GlobalOptions, given: string): Promise<number> {
  const home = homeToMake(flags);
  const folder = resolve(given);
  if (!isDirectory(folder)) throw new UserError(`${given} is not a folder; name the one that holds the old plans`);
  if (isInside(home.plans, folder))
    throw new UserError(`${given} is in the home already; label its plans with: warden check-tiers --fix`);
  const libraries = new Libraries(home.root, folder);
  const { plans, passedOver, refused } = readPlans(folder, home, libraries);
  if (plans.size === 0)
    throw new UserError(
      [`${given} has no markdown file with a bash block, so nothing was made`, ...refused].join('\n'),
    );

  const lines = await makeHome(home, true, { port: likeliestPort(plans), dotenvFiles: [...libraries.dotenvFiles] });
  const copies = {
    ...Object.fromEntries([...plans].map(([file, { text }]) => [`plans/${file}`, text])),
    ...libraries.copies,
  };
  const made = new Set(writeMissing(home.dir, copies));
  const kept = Object.keys(copies).filter(
    (name) => !made.has(join(home.dir, name)) && readFileSync(join(home.dir, name), 'utf8') !== copies[name],
  );
  for (const name of kept) plans.delete(name.replace(/^plans\//, ''));
  const fresh = [...plans].filter(([file]) => made.has(join(home.plans, file)));
  const tiers = [...Map.groupBy(fresh, ([, { tiering }]) => tiering.tier)].map(
    ([tier, all]) => `${all.length} ${tier}`,
  );
  const environment = provision(configure(home), 'optional');
  lines.push(
    ...Object.keys(libraries.copies).flatMap((name) =>
      made.has(join(home.dir, name)) ? `Created ${displayPath(join(home.dir, name))}` : [],
    ),
    `Copied ${plural(fresh.length, 'plan')} to ${displayPath(home.plans)}${tiers.length > 0 ? `: ${tiers.join(', ')}` : ''}.`,
    ...(passedOver.length > 0
      ? [`These files have no bash block, and were not copied: ${listSome(passedOver, 10)}.`]
      : []),
    '',
    ...listed('Not copied:', [...refused, ...kept.map((name) => `the home has another ${name}, which stays`)]),
    ...describeChores(choresOf(plans, environment), environment),
    'Next: `warden doctor`, then `warden run`. adopt labels a plan only by what its text shows, so add any label that is missing.',
  );
  print(printable(environment.masker.mask(lines.join('\n'))));
  return refused.length > 0 ? EXIT.failed : EXIT.passed;
}

function readPlans(
  folder: string,
  home: Home,
  libraries: Libraries,
): { plans: Plans; passedOver: string[]; refused: string[] } {
  const plans: Plans = new Map();
  const passedOver: string[] = [];
  const refused: string[] = [];
  for (const file of filesUnder(folder).filter(isMarkdown).sort()) {
    const path = join(folder, file);
    if (isInside(home.plans, path) || /(^|\/)node_modules\//.test(file)) continue;
    try {
      const plan = /^readme\./i.test(basename(file)) ? undefined : convertPlan(readText(path), path, libraries);
      if (plan) plans.set(file, plan);
      else passedOver.push(file);
    } catch (error) {
      refused.push(messageOf(error));
    }
  }
  return { plans, passedOver, refused };
}

function likeliestPort(plans: Plans): string | undefined {
  const local = [...plans.values()]
    .flatMap(fixedAddresses)
    .filter(({ host, isHttp }) => isHttp && isLoopbackHost(host));
  return [...Map.groupBy(local, ({ port }) => String(port))].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

/** Shows one screen of the chores. If there are more, a file in logs/ has them all. */
function describeChores(chores: readonly Chores[], { home, masker }: Environment): string[] {
  if (chores.length === 0) return ['Nothing is left to do by hand.'];
  const share = Math.floor(MOST_CHORES_SHOWN / chores.length);
  const shown = chores.flatMap(({ heading, lines }) => {
    const rest = lines.length - share;
    return listed(heading, rest > 0 ? [...lines.slice(0, share), `and ${rest} more`] : lines);
  });
  if (chores.every(({ lines }) => lines.length <= share)) return ['Left to do by hand', '', ...shown];
  const path = join(home.logs, CHORES_FILE);
  writing(path, () => {
    mkdirSync(home.logs, { recursive: true });
    writeFileSync(path, masker.mask(chores.flatMap(({ heading, lines }) => listed(heading, lines)).join('\n')));
  });
  return ['Left to do by hand', '', ...shown, `The whole list is in ${displayPath(path)}.`];
}
