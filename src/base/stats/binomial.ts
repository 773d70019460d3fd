export interface Binomial {
  trials: number;
  chance: number;
}

/** The chance that `first` has at least `lead` more successes than `second`. */
export function chanceOfLead(first: Binomial, second: Binomial, lead: number): number {
  const atLeast = distributionOf(first);
  for (let count = first.trials - 1; count >= 0; count--) (atLeast[count] as number) += atLeast[count + 1] as number;
  return distributionOf(second).reduce(
    (sum, chance, count) => sum + chance * (atLeast[Math.max(0, count + lead)] ?? 0),
    0,
  );
}

/** The two-sided sign test: the chance that fair coin tosses split this unevenly. */
export function chanceOfSplit(heads: number, tails: number): number {
  const asUneven = distributionOf({ trials: heads + tails, chance: 0.5 }).slice(0, Math.min(heads, tails) + 1);
  return Math.min(1, 2 * asUneven.reduce((sum, chance) => sum + chance));
}

/** A share, raised by one standard error as Wilson's interval has it. */
export function upperShare(successes: number, trials: number): number {
  return wilsonBound(successes, trials, 1);
}

/** An end of Wilson's interval for a share, `z` standard errors up. A negative `z` gives the lower end. */
export function wilsonBound(successes: number, trials: number, z: number): number {
  const spread = Math.sqrt((successes * (trials - successes)) / trials + z ** 2 / 4);
  return (successes + z ** 2 / 2 + z * spread) / (trials + z ** 2);
}

/** The chance of each count of successes. It works in logarithms, since the first terms underflow. */
function distributionOf({ trials, chance }: Binomial): Float64Array {
  const chances = new Float64Array(trials + 1);
  if (chance >= 1) return chances.fill(1, trials);
  let logarithm = trials * Math.log1p(-chance);
  for (let count = 0; count <= trials; count++) {
    chances[count] = Math.exp(logarithm);
    logarithm += Math.log(((trials - count) / (count + 1)) * (chance / (1 - chance)));
  }
  return chances;
}
