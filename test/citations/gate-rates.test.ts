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

test('a steady judge that errs on 3% of texts passes a rewording too, and fails a broken tenth', async () => {
  const candidates = ['All reworded', 'A tenth broken, the rest reworded'];
  const rates = await simulate({ size: 400, flipRate: 0.03, trials: 40, isSteady: true, candidates });
  expect(rates[candidates[0]].passRate).toBeGreaterThanOrEqual(0.9);
  expect(rates[candidates[1]].passRate).toBeLessThanOrEqual(0.05);
});
