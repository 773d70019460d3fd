import type { Masker } from '../../base/secrets/masker.ts';
import { Workspace } from '../../base/workspace.ts';
import { ChannelClient } from '../../machine/channel/client.ts';
import { applyToProcess, configure, type Environment, provision } from '../../project/home/environment.ts';
import { type Home, requireHome } from '../../project/home/locate.ts';
import { joinPlan } from '../../project/home/plan-variables.ts';
import type { GlobalOptions } from './define.ts';
import { locate } from './home.ts';
import { maskWith } from './output.ts';

/** Where a command works: inside a plan, or alone in an environment of its own. */
export type Context = { home: Home; masker: Masker; workspace: Workspace } & (
  | { plan: ChannelClient; environment?: undefined }
  | { plan?: undefined; environment: Environment }
);

/** Finds the home, and gives this process the variables that a plan would see. */
export function openContext(options: GlobalOptions, secretsAre: 'required' | 'optional'): Context {
  const located = locate(options);
  const home = requireHome(located.home);
  if (located.channel) {
    const masker = joinPlan();
    maskWith(masker);
    const plan = new ChannelClient(located.channel, process.env.WARDEN_RUN_ID ?? '');
    return { home, masker, plan, workspace: Workspace.outside(home) };
  }
  const environment = provision(configure(home), secretsAre);
  const { variables, masker, workspace } = environment;
  applyToProcess(variables);
  maskWith(masker);
  return { home, masker, workspace, environment };
}
