import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { EXIT, messageOf, UserError } from '../../base/errors.ts';
import { displayPath, isDirectory, isInside, readText } from '../../base/files.ts';
import { groupBy } from '../../base/groups.ts';
import { isLoopbackHost } from '../../base/machine.ts';
import { listSome, plural, printable } from '../../base/text.ts';
import type { Address } from '../../machine/addresses/protocol.ts';
import { isSameAddress } from '../../machine/addresses/reachable.ts';
import { storeAddresses, targetOf } from '../../machine/services/address.ts';
import { isStore } from '../../machine/services/graph.ts';
import { withServices } from '../../machine/services/run-environment.ts';
import { configure, type Environment, provision } from '../../project/home/environment.ts';
import type { Home } from '../../project/home/locate.ts';
import { writeMissing } from '../../project/home/scaffold.ts';
import { filesUnder, isMarkdown, withoutExtension } from '../../project/plans/discover.ts';
import type { Problem } from '../../project/plans/front-matter.ts';
import { describeProblem } from '../../project/plans/plan.ts';
import type { GlobalOptions } from '../common/define.ts';
import { print } from '../common/output.ts';
import { differingNames, type FixedAddress, fixedAddresses, gaps, usageNotes } from '../intake/plans/chores.ts';
import { type Converted, convertPlan } from '../intake/plans/convert.ts';
import { Libraries } from '../intake/plans/libraries.ts';
import { homeToMake, listed, makeHome } from './init.ts';

/** The plans, by their paths from the old folder. */
type Plans = Map<string, Converted>;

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
  const tiers = [...groupBy(fresh, ([, { tiering }]) => tiering.tier)].map(([tier, all]) => `${all.length} ${tier}`);
  const environment = provision(configure(home), 'optional');
  lines.push(
    ...Object.keys(libraries.copies).flatMap((name) =>
      made.has(join(home.dir, name)) ? `Created ${displayPath(join(home.dir, name))}` : [],
    ),
    `Copied ${plural(fresh.length, 'plan')} to ${displayPath(home.plans)}${tiers.length > 0 ? `: ${tiers.join(', ')}` : ''}.`,
    ...(passedOver.length > 0 ? [`Passed over, as no plans: ${listSome(passedOver, 10)}.`] : []),
    '',
    ...listed('Not copied:', [...refused, ...kept.map((name) => `the home has another ${name}, which stays`)]),
    ...choresOf(plans, environment),
    'Next: `warden doctor`, then `warden run`. A label comes only from what a plan visibly does, so add any that is missing.',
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
  return [...groupBy(local, ({ port }) => String(port))].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

function choresOf(plans: Plans, environment: Environment): string[] {
  const answered = answeredAddresses(environment);
  const unanswered = (address: FixedAddress): Problem | [] =>
    answered.some((one) => isSameAddress(one, address))
      ? []
      : { line: address.line, message: `${address.host}:${address.port}` };
  const section = (heading: string, find: (plan: Converted, file: string) => Problem[]): string[] =>
    listed(heading, [
      ...new Set(
        [...plans].flatMap(([file, plan]) =>
          find(plan, file).map(({ line, message }) =>
            describeProblem(join(environment.home.plans, file), { line: line + plan.shift, message }),
          ),
        ),
      ),
    ]);
  const lines = [
    ...section('These decide what runs, and what counts:', gaps),
    ...section(
      'These blocks look like usage notes, and would run. Mark each that is one as `bash no-run`:',
      (plan, file) => usageNotes(plan, withoutExtension(basename(file))),
    ),
    ...section(
      'No service answers these fixed addresses. Use $SERVER_URL, add a service, or list them in WARDEN_REACH:',
      (plan) => fixedAddresses(plan).flatMap(unanswered),
    ),
    ...section(
      'These checks pass and fail under different names, which breaks their history. Give the rest as a second argument:',
      differingNames,
    ),
  ];
  return lines.length > 0 ? ['Left to do by hand', '', ...lines] : ['Nothing is left to do by hand.'];
}

/** Lists the addresses that will answer a plan. Stores need no start command, since a sandbox starts them. */
function answeredAddresses(environment: Environment): Address[] {
  const { graph, reachable, variables } = withServices(environment);
  const own = { ...variables, ...storeAddresses(graph, variables) };
  return [
    ...reachable,
    ...graph.flatMap((service) => ((service.start || isStore(service)) && targetOf(service, own)) || []),
  ];
}
