import { expect, test } from 'vitest';
import { simulate } from './simulation.ts';

// docs/gate.md has the rates from many more trials.
test('with 400 sections and 3% of verdicts flipped, the gate passes equal work and fails worse', async () => {
  const rates = await simulate({ size: 400, flipRate: 0.03, trials: 40 });
  expect(rates['Own corpus'].passRate).toBe(1);
  expect(rates['Own corpus'].mostCalls).toBeLessThanOrEqual(0.2);
  expect(rates['All reworded'].passRate).toBeGreaterThanOrEqual(0.95);
  expect(rates['A tenth broken'].passRate).toBe(0);
  expect(rates['A quarter broken, judge always says yes'].passRate).toBe(0);
});
