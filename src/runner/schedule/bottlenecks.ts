import { duration, plural } from '../../base/text.ts';
import { type Claims, stretchesOf } from '../../machine/jobs/order.ts';
import { FAKES_LOCK } from './faked.ts';
import { CHAIN_LOCK, STATE_LOCK } from './placement.ts';

/** A cause that took less than this share of the run is not worth naming. */
const NOTABLE = 0.1;
const NOTABLE_BOOTS_MS = 1000;

export interface Timed extends Claims {
  name: string;
  ms: number;
}

/** What kept a parallel run from ending sooner, the largest cause first. */
export function whatHeldBack(jobs: readonly Timed[], atOnce: number, totalMs: number, setUpMs: number): string[] {
  const costs = new Map<string, { ms: number; count: number }>();
  for (const stretch of stretchesOf(jobs)) {
    const { cause, ms, count } = bottleneckOf(stretch, atOnce);
    const before = costs.get(cause) ?? { ms: 0, count: 0 };
    costs.set(cause, { ms: before.ms + ms, count: before.count + count });
  }
  costs.set('the set-ups and the start of shared services', { ms: setUpMs, count: 0 });
  // A plan's time includes a sandbox that was started ahead, so a cause can add up to more than the run.
  return [...costs]
    .map(([cause, { ms, count }]) => [cause, { ms: Math.min(ms, totalMs), count }] as const)
    .filter(([, { ms }]) => ms > 0 && ms >= totalMs * NOTABLE)
    .sort(([, a], [, b]) => b.ms - a.ms)
    .slice(0, 3)
    .map(([cause, { ms, count }]) => `${cause} (${count > 0 ? `${plural(count, 'plan')}, ` : ''}${duration(ms)})`);
}

/** Suggests `--reuse` if starting services took most of the plans' time and could have been done less often. */
export function adviceOnBoots(
  boots: { count: number; ms: number },
  jobs: readonly Timed[],
  atOnce: number,
): string | undefined {
  const total = jobs.reduce((sum, { ms }) => sum + ms, 0);
  if (boots.count <= atOnce || boots.ms < Math.max(NOTABLE_BOOTS_MS, total / 2)) return undefined;
  return `Starting services ${boots.count} times took ${duration(boots.ms)} of the plans' ${duration(total)}. For a quicker run, --reuse hands each sandbox on to the next plan, which then sees the rows and files of the plans before it.`;
}

function bottleneckOf(stretch: readonly Timed[], atOnce: number): { cause: string; ms: number; count: number } {
  const sumOf = (some: readonly Timed[]): number => some.reduce((sum, job) => sum + job.ms, 0);
  if (stretch[0]?.runsAlone) return { cause: 'plans that run alone', ms: sumOf(stretch), count: 1 };
  const longest = stretch.reduce((most, job) => (job.ms > most.ms ? job : most));
  const queues = [...new Set(stretch.flatMap((job) => job.locks))].map((lock) => {
    const holders = stretch.filter((job) => job.locks.includes(lock));
    return { cause: describeLock(lock), ms: sumOf(holders), count: holders.length };
  });
  return [
    { cause: `its longest plan, ${longest.name}`, ms: longest.ms, count: 0 },
    { cause: `the limit of ${atOnce} jobs`, ms: sumOf(stretch) / atOnce, count: 0 },
    ...queues,
  ].reduce((most, other) => (other.ms > most.ms ? other : most));
}

function describeLock(lock: string): string {
  if (lock.startsWith(CHAIN_LOCK)) return `the chain that starts with ${lock.slice(CHAIN_LOCK.length)}`;
  if (lock === FAKES_LOCK) return 'plans that share the fakes, since they are not sealed';
  return lock === STATE_LOCK ? 'plans that use state' : `plans that share the service of ${lock}`;
}
