// What a `warden run` will do, worked out before anything is written.

import { messageOf, UserError } from '../../base/errors.ts';
import { displayPath } from '../../base/files.ts';
import { listSome } from '../../base/text.ts';
import type { Isolation } from '../../machine/jobs/job.ts';
import { isBare, Job } from '../../machine/jobs/job.ts';
import { deferring, longestFirst } from '../../machine/jobs/order.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import { codebaseOf, type Environment } from '../../project/home/environment.ts';
import { declaresTier } from '../../project/home/locate.ts';
import { CITATION_CHAIN } from '../../project/plans/citation-chain.ts';
import { describeOmissions, PlanCatalog, type Selection, selectPlans } from '../../project/plans/select.ts';
import type { RunRecord } from '../../records/events/run-record.ts';
import { duePlans } from '../../records/history/due.ts';
import { shareFakes } from './faked.ts';
import { assignLocks, assignSandboxes, inChainOrder, type Layout, requireServers } from './placement.ts';
import { type Shard, splitIntoShards } from './shards.ts';
import { findSuspects } from './suspects.ts';

export interface AgendaRequest {
  selectors: string[];
  exclude: string[];
  failed: boolean;
  destructive: boolean;
  isolation: Isolation;
  atOnce: number;
  /** A sandbox with services may serve several plans. */
  reuse: boolean;
  shard?: Shard;
  /** How many seconds each plan takes, by its id. */
  durations?: ReadonlyMap<string, number>;
}

export interface Agenda {
  /** The jobs, in the order in which they start. */
  jobs: Job[];
  selection: Selection;
  request: AgendaRequest;
  shard?: RunRecord['shard'];
  notices: string[];
}

export async function planAgenda(environment: RunEnvironment, request: AgendaRequest): Promise<Agenda> {
  const { home, config, graph } = environment;
  const { selectors, shard, durations, isolation, reuse } = request;
  const isolate = isolation !== 'none';
  const catalog = new PlanCatalog(home.plans);
  const chains = await readChains(catalog, config.chains);
  const ids = catalog.files.map(({ id }) => id);
  const due = request.failed ? withEarlierLinks(duePlans(home.runs, ids), isolate ? chains : []) : undefined;
  // A shard is cut from the whole selection, so that it is the same with and without --failed.
  const selection = await selectPlans(catalog, { ...request, phases: config.phases, only: shard ? undefined : due });
  if (selection.plans.length === 0 && !due)
    throw new UserError(`no plan is left to run. ${describeOmissions(selection, config.phases).join(' ')}`);
  const codebase = codebaseOf(home, environment);
  let jobs = selection.plans.map((plan) => new Job(plan, codebase, graph));
  for (const job of jobs) job.isWithheld = job.isDestructive && !request.destructive;

  const byId = new Map(jobs.map((job) => [job.plan.id, job]));
  const layout: Layout = {
    chains: chains.map((ids) => ids.flatMap((id) => byId.get(id) ?? [])),
    shared: new Set(isolate ? await idsOf(catalog, config.shared, 'WARDEN_SHARED') : []),
    isolation,
    environment,
  };
  if (isolate) {
    jobs = inChainOrder(jobs, layout.chains);
    assignSandboxes(jobs, layout);
    requireServers(jobs, environment);
    if (isolation === 'unsealed') findSuspects(jobs, codebase, home.root);
  }
  if (request.atOnce > 1 || shard || reuse) assignLocks(jobs, layout);
  const typical = median([...(durations?.values() ?? [])]);
  const secondsOf = (job: Job): number => durations?.get(job.plan.id) ?? typical;
  // Without durations, a plan whose sandbox has services weighs a little more, so those are dealt first, and evenly.
  const shards =
    shard &&
    splitIntoShards(
      jobs,
      shard.count,
      durations ? secondsOf : (job) => (job.sandbox && !isBare(job.sandbox) ? 1.0001 : 1),
    );
  const isDue = new Set(due);
  jobs = (shards?.[(shard?.index ?? 1) - 1] ?? jobs).filter((job) => !due || isDue.has(job.plan.id));
  // This comes after the split, since shards run on different machines.
  shareFakes(jobs, environment);
  if (request.atOnce > 1 && (isolate || durations))
    jobs = longestFirst(jobs, durations ? secondsOf : (job) => (job.plan.tier === 'hermetic' ? 0.01 : 1));
  // A destructive plan's sandbox is not reused, so the other plans go first.
  if (reuse)
    jobs = deferring(
      jobs,
      (job) => job.isDestructive,
      (job) => job.sandbox !== undefined && !isBare(job.sandbox),
    );

  const notices = [
    ...describeOmissions(selection, selectors.length === 0 ? config.phases : []),
    ...describeStrays(catalog),
    ...describeGone(due ?? [], selection, jobs),
    ...(isolate ? [...describeBrokenChains(chains, jobs), ...describeShared(jobs)] : []),
  ];
  return {
    jobs,
    selection,
    request,
    shard: shard && shards && describeShard(shard, selection, shards),
    notices,
  };
}

/** Says why the run needs the user's consent to start, or returns undefined if it needs none. */
export function needsConsent({ jobs, selection, request }: Agenda, { config }: Environment): string | undefined {
  const named = jobs.filter((job) => job.isWithheld && selection.named.has(job.plan.id)).map((job) => job.plan.id);
  if (named.length > 0) return `${listSome(named, 10)} ${named.length === 1 ? 'is' : 'are'} destructive`;
  return config.destructive && !request.destructive
    ? 'this suite is destructive (DESTRUCTIVE=1 in the config)'
    : undefined;
}

function describeShard(shard: Shard, { plans }: Selection, shards: readonly Job[][]): RunRecord['shard'] {
  const indexes = new Map(shards.flatMap((jobs, at) => jobs.map((job) => [job.plan.id, at + 1] as const)));
  return { ...shard, split: plans.map(({ id }) => [id, indexes.get(id) as number]) };
}

/** Adds the earlier plans of each due plan's chain, since a new sandbox lacks what they left. */
function withEarlierLinks(due: readonly string[], chains: readonly string[][]): string[] {
  const earlier = chains.flatMap((ids) => ids.slice(0, ids.findLastIndex((id) => due.includes(id)) + 1));
  return [...new Set([...due, ...earlier])];
}

async function readChains(catalog: PlanCatalog, entries: readonly string[][]): Promise<string[][]> {
  // A config may chain the package's plans before the home has them. Any other name that matches nothing is a slip.
  const isAwaited = (selector: string): boolean =>
    CITATION_CHAIN.includes(selector) && catalog.named(selector).length === 0;
  const present = entries.map((selectors) => selectors.filter((selector) => !isAwaited(selector)));
  const chains = await Promise.all(present.map((selectors) => idsOf(catalog, selectors, 'WARDEN_CHAINS')));
  const twice = chains.flat().find((id, index, all) => all.indexOf(id) !== index);
  if (twice) throw new UserError(`WARDEN_CHAINS has ${twice} in two chains, and a plan can be in only one`);
  const citationPlans = CITATION_CHAIN.flatMap((selector) => catalog.named(selector).map(({ id }) => id));
  const isChainedByConfig = chains.flat().some((id) => citationPlans.includes(id));
  return isChainedByConfig || citationPlans.length < 2 ? chains : [...chains, citationPlans];
}

async function idsOf(catalog: PlanCatalog, selectors: readonly string[], setting: string): Promise<string[]> {
  const matches = await Promise.all(selectors.map((selector) => catalog.match(selector))).catch((error: unknown) => {
    throw new UserError(`${setting} in the config: ${messageOf(error)}`);
  });
  return [...new Set(matches.flat().map(({ id }) => id))];
}

function describeStrays({ otherFiles }: PlanCatalog): string[] {
  const strays = otherFiles.filter(declaresTier).map(displayPath);
  return strays.length > 0 ? [`Not run, since a plan's name has to end in .md: ${listSome(strays, 10)}.`] : [];
}

function describeGone(due: readonly string[], { all, plans }: Selection, jobs: readonly Job[]): string[] {
  const known = new Set([...all, ...plans].map((file) => file.id));
  const gone = due.filter((id) => !known.has(id));
  if (gone.length === 0) return [];
  const notice = `Failed last time, but not in plans/ now: ${gone.join(', ')}. Name a plan by its path to run it.`;
  if (jobs.length === 0) throw new UserError(notice);
  return [notice];
}

function describeBrokenChains(chains: readonly string[][], jobs: readonly Job[]): string[] {
  const running = new Set(jobs.flatMap((job) => (job.isWithheld ? [] : job.plan.id)));
  return chains.flatMap((ids) => {
    const last = ids.findLastIndex((id) => running.has(id));
    const missing = ids.slice(0, Math.max(0, last)).filter((id) => !running.has(id));
    return missing.length > 0
      ? `This run leaves out ${missing.join(', ')}, which ${missing.length === 1 ? 'comes' : 'come'} before ${ids[last]} in its chain.`
      : [];
  });
}

function describeShared(jobs: readonly Job[]): string[] {
  const noticeOf = ({ sharedBecause, suspicion }: Job): string | undefined => {
    if (sharedBecause) return `No sandbox for %: ${sharedBecause}. The shared services are used, in order.`;
    return suspicion && `These plans run alone, because they may reach past their unsealed sandbox: %. ${suspicion}.`;
  };
  const groups = Map.groupBy(jobs, (job) => (job.isWithheld ? undefined : noticeOf(job)));
  return [...groups].flatMap(
    ([notice, own]) => notice?.replace('%', () => own.map((job) => job.plan.id).join(', ')) ?? [],
  );
}

function median(numbers: number[]): number {
  return numbers.sort((a, b) => a - b)[numbers.length >> 1] ?? 1;
}
