// Decides which jobs get a sandbox, and which locks each one holds. A sandbox only takes locks away.

import { UserError } from '../../base/errors.ts';
import { listSome } from '../../base/text.ts';
import type { Address } from '../../machine/addresses/protocol.ts';
import { isSameAddress } from '../../machine/addresses/reachable.ts';
import type { Isolation } from '../../machine/jobs/job.ts';
import { holds, isBare, type Job, type SandboxSpec } from '../../machine/jobs/job.ts';
import { targetOf } from '../../machine/services/address.ts';
import { isStore, type ServiceSpec, settingName, withEarlier } from '../../machine/services/graph.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import { usesState } from '../../project/plans/uses.ts';
import { carries } from '../../project/vocabulary/tiers.ts';

export const STATE_LOCK = 'state';
export const CHAIN_LOCK = 'chain ';

export interface Layout {
  /** The selected jobs of each chain, in the chain's order. */
  chains: readonly Job[][];
  /** The ids that `WARDEN_SHARED` names. */
  shared: ReadonlySet<string>;
  isolation: Isolation;
  environment: RunEnvironment;
}

export function assignSandboxes(jobs: readonly Job[], layout: Layout): void {
  const chained = new Set(layout.chains.flat());
  for (const members of [...layout.chains, ...jobs.flatMap((job) => (chained.has(job) ? [] : [[job]]))]) {
    const cause = members.find(({ plan }) => layout.shared.has(plan.id));
    const sandbox = cause ? undefined : sandboxFor(members, layout);
    for (const job of members) {
      job.sandbox = sandbox;
      if (cause)
        job.sharedBecause = layout.shared.has(job.plan.id)
          ? 'WARDEN_SHARED names it'
          : `it is chained to ${cause.plan.id}`;
    }
  }
}

/** A sandbox that starts one of the project's programs gets every configured store, even if no plan names it. */
export function sandboxFor(
  members: Job[],
  { environment, isolation }: Pick<Layout, 'environment' | 'isolation'>,
): SandboxSpec {
  const { graph } = environment;
  const named = graph.filter((service) => members.some((job) => job.services.includes(service)));
  const hasProgram = named.some((service) => service.start && !isStore(service));
  const stores = graph.filter((one) => isStore(one) && (named.includes(one) || (hasProgram && one.isConfigured)));
  const programs = withEarlier(named, graph).filter((one) => !isStore(one) && !stores.includes(one));
  const services = graph.filter((one) => stores.includes(one) || (one.start && programs.includes(one)));
  const shared = programs.filter((one) => !one.start && isAt(one, environment.reachable, environment));
  const usesModel = members.some(({ plan }) => carries(plan, 'needs-model'));
  const kind = [...[...services, ...shared].map(({ name }) => name), usesModel].join(' ');
  return {
    name: members[0]?.plan.id ?? '',
    kind,
    services,
    shared,
    usesModel,
    members,
    isSealed: isolation === 'sealed',
  };
}

/** Returns the server that would be neither in a sandbox nor in its reach, if there is one. */
export function missingServer(environment: RunEnvironment): ServiceSpec | undefined {
  const programs = environment.graph.filter(({ label }) => label === 'needs-server');
  const started = programs.flatMap((one) => (one.start && targetOf(one, environment.variables)) || []);
  const isThere = (one: ServiceSpec): boolean =>
    Boolean(one.start) || isAt(one, [...started, ...environment.reachable], environment);
  const present = programs.filter(({ isConfigured }) => isConfigured);
  // APP_URL is often only the address that the app puts in its links.
  return (
    present.find((one) => one.name === 'server' && !isThere(one)) ??
    (present.some(isThere) ? undefined : (present[0] ?? programs[0]))
  );
}

export function requireServers(jobs: readonly Job[], environment: RunEnvironment): void {
  const missing = missingServer(environment);
  const ids = jobs.flatMap((job) =>
    job.sandbox && carries(job.plan, 'needs-server') && job.hasCodeToRun ? job.plan.id : [],
  );
  if (!missing || ids.length === 0) return;
  const address = targetOf(missing, environment.variables);
  throw new UserError(
    `${listSome(ids, 5)} ${ids.length === 1 ? 'needs' : 'need'} ${missing.title}, which a sandbox cannot start. In the config, do one of these:
  ${settingName(missing.name, 'START')}='COMMAND' gives each sandbox its own
  WARDEN_REACH=(${address ? `${address.host}:${address.port}` : 'HOST:PORT'}) lets sandboxes use your own server at ${missing.address}, and so change its data
  WARDEN_SHARED=(${ids[0]}) runs a plan outside the sandboxes`,
  );
}

export function assignLocks(jobs: readonly Job[], { chains, isolation, environment }: Layout): void {
  for (const job of jobs) {
    const { sandbox } = job;
    const hasState = usesState(job.callGraph);
    // A plan that names no service may be changing the checkout, or something in its reach.
    const isContained =
      sandbox !== undefined &&
      ((sandbox.isSealed && environment.reachable.length === 0) || (!isBare(sandbox) && job.services.length > 0));
    // A plan that is kept out of its sandbox may reach any service.
    const shared = job.sharedBecause ? environment.graph : (sandbox?.shared ?? job.services);
    job.locks = [
      ...new Set(shared.map(({ label }) => label)),
      ...(hasState ? [STATE_LOCK] : []),
      ...(job.isDestructive && !isContained ? ['destructive'] : []),
    ];
    job.runsAlone =
      ((job.isDestructive || carries(job.plan, 'volatile')) && !isContained) ||
      (hasState && isolation === 'none') ||
      job.suspicion !== undefined;
  }
  for (const members of chains) for (const job of members) job.locks.push(CHAIN_LOCK + members[0]?.plan.id);
}

/** A chain's jobs take each other's places, so that they run in the chain's order. */
export function inChainOrder(jobs: readonly Job[], chains: readonly Job[][]): Job[] {
  const queues = new Map(
    chains.flatMap((members) => {
      const queue = [...members];
      return members.map((job) => [job, queue] as const);
    }),
  );
  return jobs.map((job) => queues.get(job)?.shift() ?? job);
}

/** The stores that the sandboxes of these jobs hold. A build may read any store, so it brings all that have an address. */
export function storesOf(jobs: readonly Job[], { graph, variables }: RunEnvironment): ServiceSpec[] {
  const running = jobs.filter((job) => job.sandbox && job.hasCodeToRun);
  const builds = running.length > 0 && Boolean(variables.WARDEN_BUILD?.trim());
  return graph.filter(
    ({ store, isConfigured }) => store && ((builds && isConfigured) || running.some((job) => holds(job, store))),
  );
}

/** The services that the whole run shares, of those that these jobs need. */
export function sharedServicesOf(jobs: readonly Job[], environment: RunEnvironment): ServiceSpec[] {
  const { graph, variables } = environment;
  // Without a set-up, the sandboxes' database is copied from the user's.
  const copied = storesOf(jobs, environment).filter(({ store }) => store?.setUp && !variables[store.setUp]?.trim());
  const outside = jobs.flatMap((job) => (job.isWithheld || job.sandbox ? [] : job.sharedServices));
  return withEarlier([...copied, ...outside], graph);
}

function isAt(service: ServiceSpec, addresses: readonly Address[], { variables }: RunEnvironment): boolean {
  const own = targetOf(service, variables);
  return own !== undefined && addresses.some((address) => isSameAddress(own, address));
}
