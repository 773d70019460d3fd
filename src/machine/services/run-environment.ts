// The settings of a run, with its services. They are read once, here, and handed down.

import { join } from 'node:path';
import { ifPresent, readText } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import type { Environment } from '../../project/home/environment.ts';
import { reservePort } from '../addresses/free-port.ts';
import type { Address } from '../addresses/protocol.ts';
import { parseReach } from '../addresses/reachable.ts';
import { type FakeAddress, readFakes } from '../fakes/addresses.ts';
import { targetOf } from './address.ts';
import { readGraph, type ServiceSpec } from './graph.ts';

export interface RunEnvironment extends Environment {
  /** The services, each after those that it depends on. */
  graph: ServiceSpec[];
  /** The addresses of `WARDEN_REACH`. */
  reachable: Address[];
  /** The addresses of `WARDEN_FAKES`. */
  faked: FakeAddress[];
}

export function withServices(environment: Environment): RunEnvironment {
  const { config, variables } = environment;
  const graph = readGraph(config.services, variables);
  const reachable = config.reachable.map(parseReach);
  const taken = (): [string, Address][] => [
    ...reachable.map((address): [string, Address] => ['WARDEN_REACH', address]),
    ...graph.flatMap((service): [string, Address][] => {
      // APP_URL without a start command may only be the address in the app's links.
      const address = service.start || service.name === 'server' ? targetOf(service, variables) : undefined;
      return address ? [[service.address, address]] : [];
    }),
  ];
  return { ...environment, graph, reachable, faked: config.faked.length > 0 ? readFakes(config.faked, taken()) : [] };
}

/**
 * Gives a free port to each built-in service that has a start command and no address, and adds those to `chosen`.
 * Where a setting is made from such an address, `load` reads the settings again with it.
 */
export async function withChosenAddresses(
  load: (chosen: Variables) => Environment,
  chosen: Variables = {},
): Promise<RunEnvironment> {
  const environment = withServices(load(chosen));
  const { config, variables, home, workspace, graph } = environment;
  const lacking = graph.filter(({ isBuiltIn, start, address }) => isBuiltIn && start && !variables[address]);
  if (lacking.length === 0) return environment;
  for (const { address, protocol } of lacking)
    chosen[address] = protocol.urlAt((await reservePort()).port, undefined, variables);
  const texts = config.text + (ifPresent(() => readText(join(home.dir, 'env', 'ci-env.template.sh'))) ?? '');
  const isUsed = lacking.some(({ address }) =>
    new RegExp(`\\$\\{?${address}\\b`).test(texts.replace(/'[^'\n]*'|^\s*#.*/gm, '')),
  );
  if (isUsed) workspace.remove();
  const final = isUsed ? withServices(load(chosen)) : environment;
  for (const { address } of lacking) final.config.variables[address] = final.variables[address] ||= chosen[address];
  return final;
}
