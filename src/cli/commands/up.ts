import { dirname, resolve } from 'node:path';
import { EXIT, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import type { Variables } from '../../base/settings.ts';
import { Teardown } from '../../base/teardown.ts';
import { listSome, printable, shellQuote } from '../../base/text.ts';
import { Box } from '../../machine/box/box.ts';
import { chooseIsolation } from '../../machine/box/sealing.ts';
import { isBare, Job } from '../../machine/jobs/job.ts';
import { UsersEdits } from '../../machine/outputs/users-edits.ts';
import { readKept } from '../../machine/sandbox/kept.ts';
import { Lease } from '../../machine/sandbox/lease.ts';
import { publish } from '../../machine/sandbox/publish.ts';
import { Sandbox } from '../../machine/sandbox/sandbox.ts';
import { withChosenAddresses } from '../../machine/services/run-environment.ts';
import { ServiceDown } from '../../machine/services/service.ts';
import { formatVariables } from '../../project/home/env-file.ts';
import { codebaseOf, configure, provision } from '../../project/home/environment.ts';
import { findHome, requireHome } from '../../project/home/locate.ts';
import { PlanCatalog, selectPlans } from '../../project/plans/select.ts';
import { SET_UPS } from '../../project/vocabulary/set-ups.ts';
import { openShell } from '../../runner/run/interactive.ts';
import { KeptServices } from '../../runner/run/kept-services.ts';
import { shareFakes } from '../../runner/schedule/faked.ts';
import { requireServers, sandboxFor } from '../../runner/schedule/placement.ts';
import { findSuspects } from '../../runner/schedule/suspects.ts';
import type { GlobalOptions } from '../common/define.ts';
import { mask, maskWith, print, warn } from '../common/output.ts';
import { dieOf, exitCodeOf, onInterrupt } from '../common/signals.ts';
import { timeoutMsOf } from '../running/run-flags.ts';

export async function up(
  flags: GlobalOptions & { kept?: string; publish?: boolean },
  given: string[],
): Promise<number> {
  if (given.length > 0 === (flags.kept !== undefined))
    throw new UserError('warden up takes either the plans to make a sandbox for, or --kept with a folder');
  const kept = flags.kept === undefined ? undefined : readKept(flags.kept);
  const home = requireHome(findHome(flags.home ?? kept?.home));
  const environment = await withChosenAddresses((chosen) => provision(configure(home, '-up', chosen), 'required'));
  maskWith(environment.masker);
  const say = (text: string): void => warn(printable(mask(text)));
  const selectors = kept?.plans ?? given;
  const { plans } = await selectPlans(new PlanCatalog(home.plans), { selectors, exclude: [], phases: [] });
  const codebase = codebaseOf(home, environment);
  const members = plans.map((plan) => new Job(plan, codebase, environment.graph));
  const { isolation, notice } =
    kept?.isSealed === false
      ? { isolation: 'unsealed' as const, notice: '' }
      : await chooseIsolation(environment.variables);
  const spec = { ...sandboxFor(members, { environment, isolation }), name: 'up' };
  if (isolation === 'none') throw new UserError('there is nothing to bring up: this is a sandbox already');
  for (const job of members) job.sandbox = spec;
  requireServers(members, environment);
  shareFakes(members, environment);
  if (isBare(spec) && !spec.isSealed)
    throw new UserError(
      'there is nothing to bring up: these plans name no store, and no service that has a start command',
    );
  if (kept && kept.isSealed !== spec.isSealed)
    throw new UserError('that sandbox was sealed, and this machine cannot seal a sandbox');
  if (notice) say(notice);
  if (!spec.isSealed) findSuspects(members, codebase, home.root);

  const holder = new KeptServices({ notice: say, onError: (error) => say(String(error)) });
  const { promise: interrupted, resolve: wake } = Promise.withResolvers<undefined>();
  const interruption = onInterrupt(() => {
    holder.interrupt();
    wake(undefined);
  }, dieOf);
  const teardown = new Teardown();
  let status: number | undefined;
  try {
    teardown.defer(() => holder.close());
    const shared = await holder.for(environment, timeoutMsOf({}, environment));
    await shared.open(members, kept?.contents);
    const sandbox = new Sandbox(spec, { ...shared.sandboxOptions, isInteractive: true });
    teardown.defer(() => sandbox.close());
    const files = spec.isSealed ? new UsersEdits(home) : undefined;
    const place = { sandbox, sharedStack: shared.stack, discarded: new Set<string>() };
    const lease = new Lease(members[0] as Job, await sandbox.open(), place, 0);
    lease.beforeStart = (): void => {
      const edited = sandbox.outputs && files ? files.copyInto(sandbox.outputs.mirror) : [];
      if (edited.length === 0) return;
      say(`The sandbox now has your changes to ${listSome(edited.map(displayPath), 3)}.`);
      if (SET_UPS.some((setting) => environment.variables[setting]))
        say(
          'The set-ups did not run again, so the service cannot serve a new build or migration. For that, leave and run `warden up` again.',
        );
    };
    for (const { spec, log } of lease.services) say(`The log of ${spec.title}: ${displayPath(log)}`);
    if (flags.kept)
      say(
        `The sandbox has the files that the plan changed, and your other files as they are now. It is kept until you delete ${dirname(resolve(flags.kept))}.`,
      );
    const { machine, variables } = lease.environment;
    const box = machine instanceof Box ? machine : undefined;
    if (flags.publish) {
      const published = await publish(spec.services, lease.environment, teardown);
      for (const { title, url } of published) say(`Open ${title} at ${url}`);
      if (published.length === 0) say('This sandbox has no server to publish, since its plans do not ask for one.');
    }
    if (box) say('This shell is inside the sandbox, with the helpers loaded. Leaving it drops the sandbox.');
    else showVariables(sandbox.variables, variables.WARDEN_SANDBOX_FILE ?? '');
    status = await Promise.race([
      interrupted,
      ...(box ? [openShell(box, shared, lease, (text) => print(printable(text)))] : []),
    ]);
  } catch (error) {
    if (!interruption.signal) throw error instanceof ServiceDown ? new UserError(error.message, EXIT.failed) : error;
  } finally {
    await teardown.unwind();
  }
  return status ?? exitCodeOf(interruption.signal ?? 'SIGINT');
}

function showVariables(variables: Variables, file: string): void {
  const shown = Object.entries(variables).filter(([name, value]) => value !== undefined && name !== 'PGPASSWORD');
  print(mask(formatVariables(Object.fromEntries(shown)).trimEnd()));
  warn(
    `\nThe sandbox is up. To get these variables and their passwords in another shell, run:\n  source ${shellQuote(file)}\nCtrl-C drops it.`,
  );
}
