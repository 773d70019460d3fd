import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { Teardown } from '../../base/teardown.ts';
import { printable, shellQuote } from '../../base/text.ts';
import { formatVariables } from '../../home/env-file.ts';
import { findHome, requireHome } from '../../home/locate.ts';
import { Catalog, selectPlans } from '../../plans/select.ts';
import { withChosenAddresses } from '../../run/chosen-addresses.ts';
import { openShell } from '../../run/interactive.ts';
import { isBare, Job } from '../../run/job.ts';
import { KeptStage } from '../../run/kept-stage.ts';
import { Lease } from '../../run/lease.ts';
import { refuseEmbeddedSandboxes, sandboxFor } from '../../run/placement.ts';
import { Sandbox } from '../../run/sandbox.ts';
import { findSuspects } from '../../run/unsealed.ts';
import { chooseIsolation } from '../../sandbox/sealing.ts';
import { readGraph } from '../../services/graph.ts';
import { ServiceDown } from '../../services/service.ts';
import { codebaseOf, configure, provision } from '../../session/environment.ts';
import type { GlobalOptions } from '../define.ts';
import { mask, maskWith, print, warn } from '../output.ts';
import { timeoutMsOf } from '../run-flags.ts';
import { dieOf, exitCodeOf, onInterrupt } from '../signals.ts';

export async function up(flags: GlobalOptions, selectors: string[]): Promise<number> {
  const home = requireHome(findHome(flags.home));
  const environment = await withChosenAddresses((chosen) => provision(configure(home, '-up', chosen), 'required'));
  const { variables, config } = environment;
  maskWith(environment.masker);
  const say = (text: string): void => warn(printable(mask(text)));
  const { plans } = await selectPlans(new Catalog(home.plans), { selectors, exclude: [], phases: [] });
  const [codebase, graph] = [codebaseOf(home, environment), readGraph(config.services, variables)];
  const members = plans.map((plan) => new Job(plan, codebase, graph));
  const { isolation, notice } = await chooseIsolation(variables);
  const spec = { ...sandboxFor(members, { graph, isolation }), name: 'up' };
  if (isolation === 'none' || (isBare(spec) && !spec.isSealed))
    throw new UserError(
      `there is nothing to bring up: ${isolation === 'none' ? 'this is a sandbox already' : 'these plans name no Postgres, and no service that has a start command'}`,
    );
  if (notice) say(notice);
  for (const job of members) job.sandbox = spec;
  refuseEmbeddedSandboxes(members, variables);
  if (!spec.isSealed) findSuspects(members, codebase, home.root);

  const kept = new KeptStage({ notice: say, onError: (error) => say(String(error)) });
  let wake = (): void => {};
  const interrupted = new Promise<undefined>((resolve) => (wake = () => resolve(undefined)));
  const interruption = onInterrupt(() => {
    kept.interrupt();
    wake();
  }, dieOf);
  const teardown = new Teardown();
  let status: number | undefined;
  try {
    teardown.defer(() => kept.close());
    const stage = await kept.for(environment, graph, timeoutMsOf({}, environment));
    await stage.open(members);
    const sandbox = new Sandbox(spec, stage, { isInteractive: true });
    teardown.defer(() => sandbox.close());
    const lease = new Lease(members[0] as Job, await sandbox.open(), stage, sandbox, 0);
    for (const { spec, log } of lease.services) say(`The log of ${spec.title}: ${displayPath(log)}`);
    const box = sandbox.seal?.box;
    if (box) say('This shell is inside the sandbox, with the helpers loaded. Leaving it drops the sandbox.');
    else showVariables(sandbox.addresses, lease);
    status = await Promise.race([
      interrupted,
      ...(box ? [openShell(box, stage, lease, (text) => print(printable(text)))] : []),
    ]);
  } catch (error) {
    if (!interruption.signal) throw error instanceof ServiceDown ? new UserError(error.message, EXIT.failed) : error;
  } finally {
    await teardown.unwind();
  }
  return status ?? exitCodeOf(interruption.signal ?? 'SIGINT');
}

function showVariables(addresses: Variables, { environment: { environment } }: Lease): void {
  const shown = Object.entries(addresses).filter(([name, value]) => value !== undefined && name !== 'PGPASSWORD');
  print(mask(formatVariables(Object.fromEntries(shown)).trimEnd()));
  warn(
    `\nThe sandbox is up. For these variables with any password, in another shell:\n  source ${shellQuote(environment.variables.WARDEN_SANDBOX_FILE ?? '')}\nCtrl-C drops it.`,
  );
}
