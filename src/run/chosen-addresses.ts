import { join } from 'node:path';
import { ifPresent, readText } from '../base/files.ts';
import type { Variables } from '../base/settings.ts';
import { addressAt, reservePort } from '../services/address.ts';
import { readGraph } from '../services/graph.ts';
import type { Environment } from '../session/environment.ts';

/**
 * Gives a free port to each built-in service that has a start command and no address, and adds those to `chosen`.
 * Where a setting is made from such an address, `load` reads the settings again with it.
 */
export async function withChosenAddresses(
  load: (chosen: Variables) => Environment,
  chosen: Variables = {},
): Promise<Environment> {
  const environment = load(chosen);
  const { config, variables, home, workspace } = environment;
  const lacking = readGraph(config.services, variables).filter(
    ({ isBuiltIn, start, address }) => isBuiltIn && start && !variables[address],
  );
  if (lacking.length === 0) return environment;
  for (const service of lacking) chosen[service.address] = addressAt(service, (await reservePort()).port, variables);
  const texts = config.text + (ifPresent(() => readText(join(home.dir, 'env', 'ci-env.template.sh'))) ?? '');
  const isUsed = lacking.some(({ address }) =>
    new RegExp(`\\$\\{?${address}\\b`).test(texts.replace(/'[^'\n]*'|^\s*#.*/gm, '')),
  );
  if (isUsed) workspace.remove();
  const final = isUsed ? load(chosen) : environment;
  for (const { address } of lacking) final.config.variables[address] = final.variables[address] ||= chosen[address];
  return final;
}
