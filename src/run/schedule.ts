import { groupBy } from '../base/groups.ts';
import type { Label } from '../plans/tiers.ts';

/** What the scheduler needs to know of a plan. */
export interface Needs {
  phase: string;
  /** The services that it shares with other plans. */
  services: readonly Label[];
  destructive: boolean;
  volatile: boolean;
  usesState: boolean;
}

/** The first waiting plan that may start beside the running ones, if any. */
export function nextToStart<T extends Needs>(
  waiting: readonly T[],
  running: readonly T[],
  jobs: number,
): T | undefined {
  if (running.length >= jobs || running.some(runsAlone)) return undefined;
  if (running.length === 0) return waiting[0];
  const claimed = new Set(running.flatMap((plan) => plan.services));
  for (const plan of waiting) {
    if (runsAlone(plan) || plan.phase !== running[0]?.phase) return undefined;
    if (!plan.services.some((service) => claimed.has(service))) return plan;
    // Plans behind it may not take its services first.
    for (const service of plan.services) claimed.add(service);
  }
  return undefined;
}

function runsAlone({ destructive, volatile, usesState }: Needs): boolean {
  return destructive || volatile || usesState;
}

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

/** One shard's plans, in their order. Plans tied by a service, state or destructiveness stay together. */
export function shardOf<T extends Needs>(plans: readonly T[], { index, count }: Shard): T[] {
  const tiesOf = (plan: T): string[] => [
    ...plan.services,
    ...(plan.usesState ? ['state'] : []),
    ...(plan.destructive ? ['destructive'] : []),
  ];
  const leaders = new Map<string, string>();
  const leaderOf = (tie: string): string => (leaders.has(tie) ? leaderOf(leaders.get(tie) as string) : tie);
  for (const [first, ...rest] of plans.map(tiesOf)) {
    for (const tie of rest)
      if (leaderOf(tie) !== leaderOf(first as string)) leaders.set(leaderOf(tie), leaderOf(first as string));
  }
  const groups = groupBy(plans, (plan) => tiesOf(plan).map(leaderOf)[0] ?? plan);
  const loads: number[] = Array(count).fill(0);
  const mine = new Set<T>();
  for (const group of [...groups.values()].sort((a, b) => b.length - a.length)) {
    const lightest = loads.indexOf(Math.min(...loads));
    loads[lightest] = (loads[lightest] ?? 0) + group.length;
    if (lightest === index - 1) for (const plan of group) mine.add(plan);
  }
  return plans.filter((plan) => mine.has(plan));
}
