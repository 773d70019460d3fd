import type { Machine } from '../../base/machine.ts';
import type { Variables } from '../../base/settings.ts';
import { shellQuote } from '../../base/text.ts';
import { formatVariables } from '../../project/home/env-file.ts';
import { writeJobEnvironment } from '../../project/home/plan-variables.ts';
import type { Fakes } from '../fakes/fakes.ts';
import { STORES } from '../stores/stores.ts';
import { readdresser } from './address.ts';
import type { RunEnvironment } from './run-environment.ts';

/** The environment of one job: the run's own, or that of a sandbox. */
export interface JobEnvironment extends RunEnvironment {
  /** Bash, on one line, that takes a new shell from the launcher's variables to these. */
  prelude: string;
  /** The config's arrays and functions, with this environment's addresses. */
  declarations: string;
  /** Puts this environment's addresses in the place of the shared ones. */
  readdress(text: string): string;
  machine: Machine;
  fakes?: Fakes;
}

export function sourceLine(path: string): string {
  return `source ${shellQuote(path)}`;
}

/** Writes the files of an environment in which these addresses win over every other setting. */
export function withAddresses(
  base: RunEnvironment,
  addresses: Variables,
  launched: Variables,
  name: string,
): Omit<JobEnvironment, 'machine'> {
  const readdress = readdresser(base.graph, base.variables, addresses);
  const quicker = (path: string): string =>
    STORES.reduce((soFar, store) => store.quickerPath?.(soFar, addresses) ?? soFar, path);
  const moved = (variables: Variables): Variables =>
    Object.fromEntries(
      Object.entries(variables).map(([key, value]) => [key, value && (key === 'PATH' ? quicker : readdress)(value)]),
    );
  const hasAddresses = Object.keys(addresses).length > 0;
  const own = hasAddresses
    ? { ...addresses, WARDEN_SANDBOX_FILE: base.workspace.write(`${name}-addresses.sh`, formatVariables(addresses)) }
    : {};
  const { config, envFile } = base;
  const environment: RunEnvironment = {
    ...base,
    config: {
      ...config,
      variables: { ...moved(config.variables), ...own },
      declarations: readdress(config.declarations),
    },
    envFile: {
      ...envFile,
      variables: { ...moved(envFile.variables), ...own },
      declarations: readdress(envFile.declarations),
    },
    variables: { ...moved(base.variables), ...own },
  };
  const { variables, declarations } = writeJobEnvironment(environment, name);
  const changed = Object.entries(variables).filter(([key, value]) => key !== 'BASH_ENV' && launched[key] !== value);
  const path = base.workspace.write(`${name}-start.sh`, formatVariables(Object.fromEntries(changed)));
  return { ...environment, prelude: sourceLine(path), declarations, readdress };
}
