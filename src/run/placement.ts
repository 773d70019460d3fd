// Decides which jobs get a sandbox, and which locks each one holds. A sandbox only takes locks away.
import { UserError } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { embeddedFolder } from '../database/embedded.ts';
import { carries } from '../plans/tiers.ts';
import { usesState } from '../plans/uses.ts';
import type { Isolation } from '../sandbox/sealing.ts';
import { isStore, type ServiceSpec, settingName, withEarlier } from '../services/graph.ts';
import { isBare, type Job, type SandboxSpec } from './job.ts';

/** A sandbox never uses the user's Redis, which a plan could empty. */
const OWN_REDIS = 'redis-server --bind 127.0.0.1 --port "$PORT" --save ""';
export const STATE_LOCK = 'state';
export const CHAIN_LOCK = 'chain ';

export interface Layout {
  /** The selected jobs of each chain, in the chain's order. */
  chains: readonly Job[][];
  /** The ids that `WARDEN_SHARED` names. */
  shared: ReadonlySet<string>;
  isolation: Isolation;
  graph: readonly ServiceSpec[];
}

export function assignSandboxes(jobs: readonly Job[], layout: Layout): void {
  const chained = new Set(layout.chains.flat());
  for (const members of [...layout.chains, ...jobs.flatMap((job) => (chained.has(job) ? [] : [[job]]))]) {
    const reasons = members.map((job) => whyShared(job, layout));
    const cause = members[reasons.findIndex(Boolean)];
    const needsNothing = members.every((job) => job.services.length === 0);
    const sandbox = sandboxFor(members, layout);
    for (const [index, job] of members.entries()) {
      if (cause) job.sharedBecause = reasons[index] ?? `it is chained to ${cause.plan.id}`;
      else if (needsNothing && members.some(({ plan }) => carries(plan, 'volatile'))) job.isOutside = sandbox.isSealed;
      else if (sandbox.isSealed || !isBare(sandbox)) job.sandbox = sandbox;
    }
  }
}

/** A service of its own needs a database and a Redis of its own, whether or not the plan names them. */
export function sandboxFor(members: Job[], { graph, isolation }: Pick<Layout, 'graph' | 'isolation'>): SandboxSpec {
  const named = graph.filter((service) => members.some((job) => job.services.includes(service)));
  const hasProgram = named.some((service) => service.start && !isStore(service));
  const used = withEarlier([...named, ...graph.filter((one) => hasProgram && isStore(one) && one.isConfigured)], graph);
  const others = used
    .filter(({ name }) => name !== 'postgres')
    .map((one) => (one.name === 'redis' && one.isConfigured && !one.start ? { ...one, start: OWN_REDIS } : one));
  const contents = {
    services: others.filter(({ start }) => start),
    shared: others.filter(({ start, isConfigured }) => !start && isConfigured),
    hasDatabase: others.length < used.length,
    usesModel: members.some(({ plan }) => carries(plan, 'needs-model')),
  };
  const kind = [...used.map(({ name }) => name), contents.usesModel].join(' ');
  return { ...contents, name: members[0]?.plan.id ?? '', kind, members, isSealed: isolation === 'sealed' };
}

export function assignLocks(jobs: readonly Job[], { chains, isolation, graph }: Layout): void {
  for (const job of jobs) {
    const hasState = usesState(job.reach);
    // A destructive plan that names no service may be changing the checkout, which no sandbox holds.
    const isContained = job.sandbox !== undefined && !isBare(job.sandbox) && job.services.length > 0;
    // A plan that is kept out of its sandbox may reach any service.
    const shared = job.sharedBecause ? graph : (job.sandbox?.shared ?? job.services);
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
    chains.flatMap((members) => ((queue) => members.map((job) => [job, queue] as const))([...members])),
  );
  return jobs.map((job) => queues.get(job)?.shift() ?? job);
}

function whyShared({ plan, services }: Job, { shared }: Layout): string | undefined {
  if (shared.has(plan.id)) return 'WARDEN_SHARED names it';
  const programs = services.filter((service) => !isStore(service));
  const present = programs.filter(({ isConfigured }) => isConfigured);
  const unstarted = (present.length > 0 ? present : programs).find(({ start }) => !start);
  return unstarted && `${unstarted.title} has no start command (${settingName(unstarted.name, 'START')})`;
}

export function refuseEmbeddedSandboxes(jobs: readonly Job[], variables: Variables): void {
  if (embeddedFolder(variables) && !variables.WARDEN_POSTGRES_START && jobs.some(needsOwnDatabase))
    throw new UserError(
      'the embedded database cannot give each plan a database of its own; set DATABASE_URL to a Postgres server, or run without isolation',
    );
}

export function needsOwnDatabase({ isWithheld, sandbox }: Job): boolean {
  return !isWithheld && sandbox?.hasDatabase === true;
}
