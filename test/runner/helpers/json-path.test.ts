import * as fc from 'fast-check';
import { loadJq } from 'jq-wasm';
import { expect, test } from 'vitest';
import { areEqual, compareNumbers, parseExactly } from '../../../src/runner/helpers/json/exact.ts';
import { lookUp, plainPath } from '../../../src/runner/helpers/json/path.ts';

const jq = await loadJq();
const KEYS = ['a', 'b', 'length', '__proto__', 'é.x', '0'];
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('null', 'false', '0', '-0', '50.0', '1e-8', '9007199254740993', '"1.0"', '"a\\"\\n"'),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items}]`),
    fc
      .array(fc.tuple(fc.constantFrom(...KEYS), tie('json')), { maxLength: 5 })
      .map((pairs) => `{${pairs.map(([key, value]) => `"${key}":${value}`)}}`),
  ),
}));
const step = fc.constantFrom(
  '.a',
  '.b',
  '.length',
  '.__proto__',
  '[0]',
  '.[1]',
  '[-1]',
  '[-4]',
  ...KEYS.map((key) => `["${key}"]`),
);

test("a plain path gives jq's result, and leaves to jq what it refuses", async () => {
  await fc.assert(
    fc.property(json, fc.array(step, { maxLength: 3 }), (text, steps) => {
      const filter = steps.join('').replace(/^(?!\.)/, '.');
      const found = lookUp(parseExactly(text), plainPath(filter));
      const { stdout, exitCode } = jq.raw(text, filter, ['-c']);
      expect(found !== undefined).toBe(exitCode === 0);
      if (found) expect(areEqual(found.value ?? null, parseExactly(stdout))).toBe(true);
    }),
    { seed: 27, numRuns: 1000 },
  );
});

test.each(['..', '.a?', '.[]', '.a | .b', '.[1:2]', '.a-b', '[0]', '.["\\(1)"]', '.a.', '.5'])(
  '%s is no plain path',
  (filter) => expect(plainPath(filter)).toBeUndefined(),
);

test('numbers are in the order of their values', async () => {
  const number = fc.double({ noNaN: true, noDefaultInfinity: true });
  await fc.assert(
    fc.property(number, number, (a, b) => Math.sign(compareNumbers(String(a), b.toExponential())) === Math.sign(a - b)),
    { seed: 27 },
  );
});
