import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { NO_CAPS } from '../../src/citations/alce/caps.ts';
import { runMeasurement } from '../../src/citations/alce/measurement.ts';
import { Sections } from '../../src/citations/corpus/sections.ts';
import { pairKey } from '../../src/citations/judge/core/answers.ts';

/** Computes ALCE straight from its definition, one question after another, as a reference. */
function byDefinition(declarations, entails) {
  const sums = { supported: 0, citations: 0, irrelevant: 0, earned: 0 };
  const records = [];
  for (const { wiki, anchor, statement, sources } of declarations) {
    const ask = (kind, index, premise) => {
      const holds = entails(premise, statement);
      records.push([wiki, anchor, kind, String(index), holds ? 'SUPPORTED' : 'NOT_SUPPORTED']);
      return holds;
    };
    const supported = ask('recall', 'all', sources.map((source, i) => `[${i + 1}] ${source}`).join('\n\n'));
    sums.supported += supported;
    sources.forEach((source, i) => {
      const rest = sources.filter((_, j) => j !== i).join('\n\n');
      const irrelevant = !ask('precision_alone', i, source) && sources.length > 1 && ask('precision_rest', i, rest);
      sums.citations++;
      sums.irrelevant += irrelevant;
      sums.earned += supported && !irrelevant;
    });
  }
  return {
    records,
    figures: [sums.supported / declarations.length, 1 - sums.irrelevant / sums.citations, sums.earned / sums.citations],
  };
}

/** Measures with a judge that answers in the scheduler's order, and stops after `stopAfter` answers. */
async function measure(
  declarations,
  entails,
  { scheduler, concurrency, stopAfter = Number.POSITIVE_INFINITY, earlier },
) {
  const arrived = [];
  const asked = [];
  let settled = '';
  const judge = {
    async ask(pair) {
      await scheduler.schedule(Promise.resolve());
      if (asked.length >= stopAfter) judge.stopped = 'stopped';
      if (judge.stopped) return undefined;
      const { premise, hypothesis } = pair();
      asked.push(`${premise}|${hypothesis}`);
      return { verdict: entails(premise, hypothesis) ? 'SUPPORTED' : 'NOT_SUPPORTED' };
    },
  };
  const writer = {
    arrive: (record) => arrived.push(record) && `${JSON.stringify(record)}\n`,
    settle(lines) {
      settled += lines;
    },
    finish() {},
  };
  const corpus = { declarations: declarations.length, read: () => declarations, confirm: async () => {} };
  const setup = {
    corpus,
    caps: NO_CAPS,
    judge,
    writer,
    earlier,
    settings: { model: 'm', concurrency },
    onProgress() {},
  };
  const { tally, isComplete } = await scheduler.waitFor(runMeasurement(setup));
  const records = settled
    .split('\n')
    .filter(Boolean)
    .map((line) => Object.values(JSON.parse(line)).slice(0, 5));
  return { tally, isComplete, arrived, asked, records };
}

test('the result is the definition, whatever the concurrency, the order of replies, or where it was resumed', async () => {
  const text = fc.constantFrom('a', 'b', 'c', 'd');
  const declaration = fc.record({
    wiki: text,
    anchor: text,
    statement: text,
    sources: fc.array(text, { minLength: 1, maxLength: 4 }),
    dangling: fc.constant([]),
  });
  const inputs = [
    fc.array(declaration, { minLength: 1, maxLength: 20 }),
    fc.func(fc.boolean()),
    fc.scheduler(),
    fc.integer({ min: 1, max: 3 }),
    fc.nat(40),
  ];
  await fc.assert(
    fc.property(...inputs, async (declarations, entails, scheduler, concurrency, stopAfter) => {
      const first = await measure(declarations, entails, { scheduler, concurrency, stopAfter });
      const earlier = new Map(
        first.arrived.map((record) => [
          pairKey(record.premise_sha256, record.hypothesis_sha256),
          { verdict: record.verdict },
        ]),
      );
      const second = await measure(declarations, entails, { scheduler, concurrency, earlier });
      const figures = Object.values(second.tally.figures()).map(({ value }) => value);
      expect({ records: second.records, figures }).toEqual(byDefinition(declarations, entails));
      expect(first.isComplete).toBe(second.asked.length === 0);
      const paidFor = [...first.asked, ...second.asked];
      expect(new Set(paidFor).size).toBe(paidFor.length);
    }),
    { numRuns: 100, seed: 25 },
  );
});

test.each([
  ['notes', 'first\n'],
  ['notes-1', 'second\n```\n'],
  ['in-a-fence', '```\n#not a heading\n'],
  ['step-2', 'its own\n'],
  ['step-7', 'plain\n'],
  ['caf-au-lait', 'last'],
  ['', undefined],
  ['missing', undefined],
])('the anchor %j finds %j', (anchor, section) => {
  const content =
    '# Notes\nfirst\n## Step\nplain\n### !!!\nnobody\n## Notes \r\nsecond\n```\n# In a fence\n```\n#not a heading\n#\tStep 2\nits own\n# Café, au lait\nlast';
  expect(new Sections(content).find(anchor)).toBe(section);
});
