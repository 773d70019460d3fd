import { UserError } from '../../base/errors.ts';
import type { Claims } from '../../machine/jobs/order.ts';

export interface Shard {
  /** Shards are numbered from 1. */
  index: number;
  count: number;
}

export function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count)
    throw new UserError(`--shard takes I/N with I from 1 to N, such as 2/4, not '${text}'`);
  return { index, count };
}

/** Keeps apart the ids of shards that start in the same second on different machines. */
export function runSuffixOf(shard: Shard | undefined): string {
  return shard ? `-s${shard.index}of${shard.count}` : '';
}

/** Deals the jobs out to shards, keeping their order. Jobs that are tied by locks stay in one shard. */
export function splitIntoShards<T extends Claims>(
  jobs: readonly T[],
  count: number,
  weightOf: (job: T) => number,
): T[][] {
  const leaders = new Map<string, string>();
  const leaderOf = (lock: string): string => (leaders.has(lock) ? leaderOf(leaders.get(lock) as string) : lock);
  for (const { locks } of jobs) {
    const [first = '', ...others] = new Set(locks.map(leaderOf));
    for (const other of others) leaders.set(other, first);
  }
  const groups = Array.from(Map.groupBy(jobs, (job) => job.locks.map(leaderOf)[0] ?? job).values(), (members) => ({
    members,
    weight: members.reduce((sum, job) => sum + weightOf(job), 0),
  }));
  const loads: number[] = Array(count).fill(0);
  const shardOf = new Map<T, number>();
  for (const { members, weight } of groups.sort((a, b) => b.weight - a.weight)) {
    const lightest = loads.indexOf(Math.min(...loads));
    loads[lightest] = (loads[lightest] ?? 0) + weight;
    for (const job of members) shardOf.set(job, lightest);
  }
  const shards = Map.groupBy(jobs, (job) => shardOf.get(job));
  return loads.map((_, index) => shards.get(index) ?? []);
}
