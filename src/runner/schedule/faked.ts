// Plans that are not sealed share one set of fakes, on this machine's own loopback.

import { UserError } from '../../base/errors.ts';
import { isLoopbackHost } from '../../base/machine.ts';
import { listSome } from '../../base/text.ts';
import type { Job } from '../../machine/jobs/job.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';

export const FAKES_LOCK = 'fakes';

export function unsealedAmong(jobs: readonly Job[]): Job[] {
  return jobs.filter((job) => !job.sandbox?.isSealed && job.hasCodeToRun);
}

/** Only one such plan may run at a time, since nothing shows which plan's app has made a call. */
export function shareFakes(jobs: readonly Job[], { faked }: RunEnvironment): void {
  const unsealed = faked.length > 0 ? unsealedAmong(jobs) : [];
  const remote = faked.flatMap(({ host, origin }) => (isLoopbackHost(host) ? [] : origin));
  for (const job of unsealed) job.locks.push(FAKES_LOCK);
  if (unsealed.length === 0 || remote.length === 0) return;
  const ids = listSome(
    unsealed.map(({ plan }) => plan.id),
    5,
  );
  const way = unsealed.some((job) => job.sharedBecause)
    ? 'Leave out the plans of WARDEN_SHARED'
    : unsealed.some((job) => job.sandbox)
      ? 'Run where sandboxes can be sealed'
      : 'Run with --isolate';
  throw new UserError(
    `only a sealed sandbox can fake ${listSome(remote, 5)}, so ${ids} would call the real service. ${way}, or point the app at a loopback address and list that in WARDEN_FAKES`,
  );
}
