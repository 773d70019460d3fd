// Runs the rule of `warden_scores` on invented items, with a scorer that flips its verdicts at random.

import { fourDecimals } from '../../../src/base/stats/format.ts';
import { seededRandom } from '../../../src/base/stats/random.ts';
import { compareScores } from '../../../src/runner/helpers/scores/comparing.ts';

/** Four items in five are good. Returns the share of trials that fail, if that share of all items has truly broken. */
export function failureRate({ size, flipRate, broken, trials }) {
  const random = seededRandom(size + 1000 * broken);
  const scored = (truths) => ({
    metric: 'mean',
    judge: null,
    items: truths.map((isGood, at) => ({ id: String(at), score: Number(isGood !== random() < flipRate) })),
  });
  let failures = 0;
  for (let trial = 0; trial < trials; trial++) {
    const floor = scored(Array.from({ length: size }, (_, at) => at < 0.8 * size));
    const now = scored(Array.from({ length: size }, (_, at) => at >= Math.round(broken * size) && at < 0.8 * size));
    const bound = fourDecimals(floor.items.filter(({ score }) => score).length / size);
    failures += !compareScores(floor, bound, now).passed;
  }
  return failures / trials;
}
