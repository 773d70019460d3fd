import { expect, onTestFinished, test, vi } from 'vitest';
import { Progress } from '../../src/citations/alce/progress.ts';

test.each(['kept', 'reused'])('%s verdicts do not shorten the time that is said to be left', (known) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const answers = { pairs: 90, reused: 0, kept: 0, errors: 0, [known]: 90 };
  const progress = new Progress(100, answers);
  progress.advance(90);
  const afterOneCall = () => {
    vi.advanceTimersByTime(10_000);
    answers.pairs++;
    progress.advance(1);
    return progress.describe(undefined);
  };

  expect(afterOneCall()).toBe('91% of 100 declarations, 91 judgments, 0.1 calls/s');
  expect(afterOneCall()).toBe('92% of 100 declarations, 92 judgments, 0.1 calls/s, about 1m 20s left');
});
