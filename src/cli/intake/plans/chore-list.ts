// Lists what is left to do after `warden adopt`, the most important first.

import { basename, join } from 'node:path';
import type { Address } from '../../../machine/addresses/protocol.ts';
import { isSameAddress } from '../../../machine/addresses/reachable.ts';
import { storeAddresses, targetOf } from '../../../machine/services/address.ts';
import { isStore } from '../../../machine/services/graph.ts';
import { withServices } from '../../../machine/services/run-environment.ts';
import type { Environment } from '../../../project/home/environment.ts';
import { withoutExtension } from '../../../project/plans/discover.ts';
import type { Problem } from '../../../project/plans/front-matter.ts';
import { describeProblem } from '../../../project/plans/plan.ts';
import { asides } from './asides.ts';
import { fixedAddresses, gaps } from './chores.ts';
import type { Converted } from './convert.ts';

/** The plans, by their paths from the old folder. */
export type Plans = Map<string, Converted>;

export interface Chores {
  heading: string;
  lines: string[];
}

export function choresOf(plans: Plans, environment: Environment): Chores[] {
  const answered = answeredAddresses(environment);
  const unanswered = (plan: Converted): Problem[] =>
    fixedAddresses(plan)
      .filter((address) => !answered.some((one) => isSameAddress(one, address)))
      .map(({ line, host, port }) => ({ line, message: `${host}:${port}` }));
  const inAllPlans = (find: (plan: Converted, name: string) => Problem[]): { message: string; text: string }[] =>
    [...plans].flatMap(([file, plan]) =>
      find(plan, withoutExtension(basename(file))).map(({ line, message }) => ({
        message,
        text: describeProblem(join(environment.home.plans, file), { line: line + plan.shift, message }),
      })),
    );
  const texts = (found: { text: string }[]): string[] => [...new Set(found.map(({ text }) => text))];
  const byAddress = [...Map.groupBy(inAllPlans(unanswered), ({ message }) => message).values()].map(texts);
  return [
    {
      heading: 'These blocks would run, and look like notes or steps to take by hand. Mark those as `bash no-run`:',
      lines: texts(inAllPlans(asides)),
    },
    { heading: 'These lines decide what runs, and what counts:', lines: texts(inAllPlans(gaps)) },
    {
      heading:
        'No service answers these fixed addresses. Use $SERVER_URL, add a service, or list them in WARDEN_FAKES:',
      // Each address comes once before any comes again, so that the screen shows as many as it can.
      lines: [...byAddress.flatMap((all) => all.slice(0, 1)), ...byAddress.flatMap((all) => all.slice(1))],
    },
  ].filter(({ lines }) => lines.length > 0);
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
