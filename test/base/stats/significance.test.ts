import { expect, test } from 'vitest';
import { chanceOfLead, chanceOfSplit } from '../../../src/base/stats/binomial.ts';
import { pairedDifference, reachOf } from '../../../src/base/stats/paired.ts';

test('binomial chances equal those worked out by hand, and survive large counts', () => {
  const coins = (trials) => ({ trials, chance: 0.5 });
  expect(chanceOfSplit(9, 1)).toBeCloseTo(22 / 1024, 12);
  expect([chanceOfSplit(0, 0), chanceOfSplit(50_000, 50_000)]).toEqual([1, 1]);
  expect(chanceOfLead(coins(2), coins(1), 1)).toBeCloseTo(0.5, 12);
  expect(chanceOfLead({ trials: 3, chance: 0.1 }, { trials: 0, chance: 0 }, 3)).toBeCloseTo(0.001, 12);
  expect(chanceOfLead(coins(50_000), coins(50_000), 1)).toBeCloseTo(0.5, 2);
});

test('with clusters of one size, the paired difference is the paired t-test', () => {
  const changes = [1, 0, -1, -1, 0, -2, 0, -1, 0, -1];
  const difference = pairedDifference(changes.map((change) => [2, 4, 2 + change, 4]));
  // The changes have a mean of -0.5 and a standard error of 0.26874; t is 2.262 at nine degrees of freedom.
  expect(difference.change).toBeCloseTo(-0.5 / 4, 12);
  expect(reachOf(difference, 'twoSided95')).toBeCloseTo((2.262 * 0.26874) / 4, 3);
});
