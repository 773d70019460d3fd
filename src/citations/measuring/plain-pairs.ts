// Pairs whose verdict is beyond doubt. They tell a uniform corpus from a judge that gives one answer to everything.

import type { JudgeCheck, Reask } from '../alce/measurement.ts';
import { opposite, type Pair, type Verdict } from '../judge/core/types.ts';

const PLAIN: { premise: string; SUPPORTED: string; NOT_SUPPORTED: string }[] = [
  {
    premise: 'The bridge was opened in 1932 and carries eight lanes of traffic.',
    SUPPORTED: 'The bridge was opened in 1932.',
    NOT_SUPPORTED: 'Penguins build their nests from volcanic glass.',
  },
  {
    premise: 'The library has three floors and a reading room.',
    SUPPORTED: 'The library has three floors.',
    NOT_SUPPORTED: 'Every violin ever made was carved from ice.',
  },
  {
    premise: 'Water from the spring is cold and safe to drink.',
    SUPPORTED: 'Water from the spring is cold.',
    NOT_SUPPORTED: 'Jupiter orbits a small bakery twice each hour.',
  },
];
export const PLAIN_PAIRS = PLAIN.length;
/** A judge that is stuck on one answer, but slips now and then, still gives that answer this often. */
const NEARLY_ALL = 0.9;

export type VerdictCounts = Record<Verdict, number>;

/** The verdict that all or nearly all of the answers are, if there is one. */
export function dominantVerdict(counts: VerdictCounts): Verdict | undefined {
  const total = counts.SUPPORTED + counts.NOT_SUPPORTED;
  return (['SUPPORTED', 'NOT_SUPPORTED'] as const).find(
    (verdict) => total > 0 && counts[verdict] >= NEARLY_ALL * total,
  );
}

/** Asks `count` pairs whose verdict is plainly `truth`, and counts how many the judge misses. */
export async function countMisses(reask: Reask, truth: Verdict, count: number): Promise<number> {
  const pairs = PLAIN.slice(0, count).map((plain): Pair => ({ premise: plain.premise, hypothesis: plain[truth] }));
  const verdicts = await Promise.all(pairs.map((pair) => reask(() => pair)));
  return verdicts.filter((verdict) => verdict !== truth).length;
}

export function describeMiss(truth: Verdict): string {
  return `it says ${opposite(truth)} to a plainly ${truth === 'SUPPORTED' ? 'true' : 'false'} pair`;
}

/** Finds fault with a judge whose verdicts are all the same, unless it gets plain pairs right. */
export function uniformityExaminer(fewestJudged: number): JudgeCheck {
  return {
    async examine({ answers, tally }, reask) {
      const verdict = dominantVerdict(answers.verdicts);
      if (!verdict || tally.totals.judged < fewestJudged) return undefined;
      const isUniform = answers.verdicts[opposite(verdict)] === 0;
      // A judge that has given both verdicts is allowed one slip in three.
      const asked = isUniform ? 1 : PLAIN_PAIRS;
      for (const truth of isUniform ? [opposite(verdict), verdict] : [opposite(verdict)]) {
        if ((await countMisses(reask, truth, asked)) * 2 > asked)
          return `the judge gave ${isUniform ? 'the same' : 'nearly always the same'} verdict, ${verdict}, and ${describeMiss(truth)}; choose another model`;
      }
      return undefined;
    },
  };
}
