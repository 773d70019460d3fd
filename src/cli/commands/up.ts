import { EXIT, UserError } from '../../base/errors.ts';
import { Teardown } from '../../base/teardown.ts';
import { printable, shellQuote } from '../../base/text.ts';
import { formatVariables } from '../../home/env-file.ts';
import { findHome, requireHome } from '../../home/locate.ts';
import { Catalog, selectPlans } from '../../plans/select.ts';
import { Job } from '../../run/job.ts';
import { KeptStage } from '../../run/kept-stage.ts';
import { ownServices, refuseEmbeddedSandboxes, refuseEscapingSetUp } from '../../run/placement.ts';
import { Sandbox } from '../../run/sandbox.ts';
import { ServiceDown } from '../../services/service.ts';
import { codebaseOf, configure, provision } from '../../session/environment.ts';
import type { GlobalOptions } from '../define.ts';
import { mask, maskWith, print, warn } from '../output.ts';
import { timeoutMsOf } from '../run-flags.ts';
import { dieOf, exitCodeOf, onInterrupt } from '../signals.ts';

export async function up(flags: GlobalOptions, selectors: string[]): Promise<number> {
  const home = requireHome(findHome(flags.home));
  const environment = provision(configure(home, '-up'), 'required');
  maskWith(environment.masker);
  const { plans } = await selectPlans(new Catalog(home.plans), { selectors, exclude: [], phases: [] });
  const codebase = codebaseOf(home, environment);
  const members = plans.map((plan) => new Job(plan, codebase));
  const spec = { name: 'up', members, services: ownServices(members, environment.variables) };
  if (spec.services.length === 0)
    throw new UserError(
      'there is nothing to bring up: these plans name no Postgres, and no service that has a start command',
    );
  for (const job of members) job.sandbox = spec;
  refuseEmbeddedSandboxes(members, environment.variables);
  refuseEscapingSetUp(members, codebase);

  const say = (text: string): void => warn(printable(mask(text)));
  const kept = new KeptStage({ notice: say, onError: (error) => say(String(error)) });
  let wake = (): void => {};
  const interrupted = new Promise<void>((resolve) => (wake = resolve));
  const interruption = onInterrupt(() => {
    kept.interrupt();
    wake();
  }, dieOf);
  const teardown = new Teardown();
  try {
    teardown.defer(() => kept.close());
    const stage = await kept.for(environment, timeoutMsOf({}, environment));
    await stage.open(members);
    const sandbox = new Sandbox(spec, stage);
    teardown.defer(() => sandbox.close());
    const { environment: own } = await sandbox.open();
    const addresses = Object.entries(sandbox.addresses).filter(([, value]) => value !== undefined);
    print(mask(formatVariables(Object.fromEntries(addresses.filter(([name]) => name !== 'PGPASSWORD'))).trimEnd()));
    warn(
      `\nThe sandbox is up. For these variables with any password, in another shell:\n  source ${shellQuote(own.variables.WARDEN_SANDBOX_FILE ?? '')}\nCtrl-C drops it.`,
    );
    await interrupted;
  } catch (error) {
    if (!interruption.signal) throw error instanceof ServiceDown ? new UserError(error.message, EXIT.failed) : error;
  } finally {
    await teardown.unwind();
  }
  return exitCodeOf(interruption.signal ?? 'SIGINT');
}
