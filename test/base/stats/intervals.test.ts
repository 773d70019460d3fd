import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { sha256 } from '../../../src/base/hash.ts';
import { fourDecimals } from '../../../src/base/stats/format.ts';
import { seededRandom } from '../../../src/base/stats/random.ts';
import { Tally } from '../../../src/citations/alce/tally.ts';
import { measureAgreement } from '../../../src/citations/review/agreement.ts';

const TRIALS = 400;

test('four decimals are rounded as printf rounds them', () => {
  const values = [32, 64, 160, 349].flatMap((whole) => Array.from({ length: whole + 1 }, (_, part) => [part, whole]));
  const printed = execFileSync('awk', ['{ printf "%.4f\\n", $1 / $2 }'], {
    input: values.map((pair) => pair.join(' ')).join('\n'),
    encoding: 'utf8',
    env: { PATH: process.env.PATH },
  });
  expect(values.map(([part, whole]) => `${fourDecimals(part / whole)}\n`).join('')).toBe(printed);
  expect(fourDecimals(1 / 32)).toBe('0.0312');
});

/** Half the wikis are 90% supported and half 30%, so a wiki's sections are far from independent. Recall is 0.6. */
function* simulatedSections(random, wikis) {
  for (let wiki = 0; wiki < wikis; wiki++) {
    const quality = random() < 0.5 ? 0.9 : 0.3;
    for (let left = 2 + Math.floor(random() * 9); left > 0; left--)
      yield { wiki: `w${wiki}`, supported: random() < quality };
  }
}

/** Returns, for each estimate, the share of trials in which its interval holds the true value. */
function coverage(truths, trial) {
  const random = seededRandom(1);
  const trials = Array.from({ length: TRIALS }, () => trial(random));
  return truths.map(
    (truth, index) =>
      trials.filter(({ [index]: { interval } }) => interval[0] <= truth && truth <= interval[1]).length / TRIALS,
  );
}

function expectAbout95(shares) {
  for (const share of shares) expect(Math.abs(share - 0.95), `coverage ${shares}`).toBeLessThanOrEqual(0.035);
}

test.each([12, 60])('the intervals of the three figures cover about 19 times in 20, with %i wikis', (wikis) => {
  const shares = coverage([0.6, 0.8, 0.48], (random) => {
    const tally = new Tally();
    for (const { wiki, supported } of simulatedSections(random, wikis)) {
      tally.add(
        { wiki, anchor: '', dangling: [], cited: 2 },
        { supported, irrelevant: [random() < 0.2, random() < 0.2] },
      );
    }
    return Object.values(tally.figures());
  });
  expectAbout95(shares);
});

test.each([0.05, 0.2])(
  'those of kappa and corrected recall do too, from a fifth of the labels, where the judge errs %f of the time',
  (errs) => {
    const judgeYes = 0.6 * (1 - errs) + 0.4 * errs;
    const chance = 0.6 * judgeYes + 0.4 * (1 - judgeYes);
    const shares = coverage([(1 - errs - chance) / (1 - chance), 0.6], (random) => {
      const labels = new Map();
      const items = Array.from(simulatedSections(random, 50), ({ wiki, supported }, id) => {
        if (random() < 0.2) labels.set(id, supported ? 'SUPPORTED' : 'NOT_SUPPORTED');
        const verdict = supported !== random() < errs ? 'SUPPORTED' : 'NOT_SUPPORTED';
        return { id, wiki, kind: 'recall', verdict, premise_sha256: sha256(`${id}`), hypothesis_sha256: '' };
      });
      const { kappa, corrected } = measureAgreement(items, labels);
      return [kappa, corrected.recall];
    });
    expectAbout95(shares);
  },
);
