// Decides which jobs get a sandbox, and which locks each one holds. A sandbox only takes locks away.
import { basename, relative } from 'node:path';
import { UserError } from '../base/errors.ts';
import type { Variables } from '../base/settings.ts';
import { embeddedFolder } from '../database/embedded.ts';
import { Analysis } from '../plans/bash/analyze.ts';
import type { Codebase } from '../plans/bash/codebase.ts';
import { Reach } from '../plans/bash/reach.ts';
import { findEscape, findEvidentEscape } from '../plans/escapes.ts';
import { carries } from '../plans/tiers.ts';
import { usesState } from '../plans/uses.ts';
import {
  commandOf,
  isConfigured,
  isWeb,
  SERVICE_LABEL,
  SERVICE_TITLE,
  SERVICES,
  type ServiceName,
  settingName,
} from '../services/catalog.ts';
import type { Job } from './job.ts';

export const STATE_LOCK = 'state';
export const CHAIN_LOCK = 'chain ';

export interface Layout {
  /** The selected jobs of each chain, in the chain's order. */
  chains: readonly Job[][];
  /** The ids that `WARDEN_SHARED` names. */
  shared: ReadonlySet<string>;
  isolate: boolean;
  variables: Variables;
  root: string;
  codebase: Codebase;
}

export function assignSandboxes(jobs: readonly Job[], layout: Layout): void {
  const chained = new Set(layout.chains.flat());
  for (const members of [...layout.chains, ...jobs.flatMap((job) => (chained.has(job) ? [] : [[job]]))]) {
    const [first] = members;
    const services = ownServices(members, layout.variables);
    if (!first || members.every((job) => job.services.length === 0)) continue;
    const reasons = members.map((job) => whyShared(job, services, layout));
    const cause = members[reasons.findIndex(Boolean)];
    if (!cause && services.length > 0) {
      const sandbox = { name: first.plan.id, services, members };
      for (const job of members) job.sandbox = sandbox;
    } else if (cause)
      for (const [index, job] of members.entries())
        job.sharedBecause = reasons[index] ?? `it is chained to ${cause.plan.id}`;
  }
}

export function assignLocks(jobs: readonly Job[], { chains, isolate, variables }: Layout): void {
  for (const job of jobs) {
    const hasState = usesState(job.reach);
    // A destructive plan that names no service may be changing the checkout, which no sandbox holds.
    const isContained = job.sandbox !== undefined && job.services.length > 0;
    // A sandbox's server uses the shared Redis, unless the sandbox has its own.
    const serverRedis: ServiceName[] =
      job.sandbox?.services.some(isWeb) && !job.sandbox.services.includes('redis') && isConfigured('redis', variables)
        ? ['redis']
        : [];
    // A plan that escapes may reach any service.
    const shared = job.sharedBecause
      ? SERVICES
      : [...job.sharedServices.filter((one) => !(job.sandbox && isWeb(one))), ...serverRedis];
    job.locks = [
      ...new Set(shared.map((service) => SERVICE_LABEL[service])),
      ...(hasState ? [STATE_LOCK] : []),
      ...(job.isDestructive && !isContained ? ['destructive'] : []),
    ];
    job.runsAlone = ((job.isDestructive || carries(job.plan, 'volatile')) && !isContained) || (hasState && !isolate);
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

/** A server of its own needs a database and a Redis of its own, whether or not the plan names them. */
export function ownServices(members: readonly Job[], variables: Variables): ServiceName[] {
  const named = new Set(members.flatMap((job) => job.services));
  const hasServer = [...named].some((service) => isWeb(service) && commandOf(service, 'START', variables));
  return SERVICES.filter((service) => {
    const isWanted = named.has(service) || (hasServer && isConfigured(service, variables));
    return isWanted && (service === 'postgres' || commandOf(service, 'START', variables));
  });
}

function whyShared(
  job: Job,
  services: readonly ServiceName[],
  { shared, variables, root, codebase }: Layout,
): string | undefined {
  if (shared.has(job.plan.id)) return 'WARDEN_SHARED names it';
  const web = job.services.filter(isWeb);
  const present = web.filter((service) => isConfigured(service, variables));
  const unstarted = (present.length > 0 ? present : web).find((service) => !commandOf(service, 'START', variables));
  if (unstarted) return `${SERVICE_TITLE[unstarted]} has no start command (${settingName(unstarted, 'START')})`;
  const escaping = services.filter(isWeb).flatMap((service) => escapeOf(settingName(service, 'START'), codebase) ?? []);
  if (escaping.length > 0) return escaping[0];
  const found = findEscape(job.reach);
  if (!found) return undefined;
  const { unit, line, action } = found;
  const file = unit === job.reach.plan ? job.plan.path : unit.path;
  return `${file ? `${relative(root, file)}:${line}` : 'a function of the config'} ${action}`;
}

/** How the command in a setting would reach the shared services from a sandbox. */
function escapeOf(setting: string, codebase: Codebase): string | undefined {
  const found = findEvidentEscape(new Reach(new Analysis(codebase.variables[setting] ?? ''), codebase));
  return found && `${setting} ${found.action}${found.unit.path ? ` (${basename(found.unit.path)}:${found.line})` : ''}`;
}

export function refuseEscapingSetUp(jobs: readonly Job[], codebase: Codebase): void {
  const action = jobs.some(needsOwnDatabase) && escapeOf('WARDEN_POSTGRES_SETUP', codebase);
  if (action)
    throw new UserError(
      `${action}, so it could write to your own database and not to the template. Have it use the DATABASE_URL that it is given. For a .env file: source "$WARDEN_LIB/env.sh"; warden_load_env`,
    );
}

export function refuseEmbeddedSandboxes(jobs: readonly Job[], variables: Variables): void {
  if (embeddedFolder(variables) && !variables.WARDEN_POSTGRES_START && jobs.some(needsOwnDatabase))
    throw new UserError(
      'the embedded database cannot give each plan a database of its own; set DATABASE_URL to a Postgres server, or run without isolation',
    );
}

export function needsOwnDatabase({ isWithheld, sandbox }: Job): boolean {
  return !isWithheld && sandbox?.services.includes('postgres') === true;
}
