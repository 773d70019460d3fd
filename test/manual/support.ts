import { describe, expect } from 'vitest';
import { plan } from '../support/files.ts';
import { project } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

/**
 * `eitherWay` defines tests once outside a sandbox and once in one.
 * Its `make` is like `project`, and its `test` takes the tools last.
 */
export function eitherWay(define) {
  for (const isSealed of [false, true])
    describe(isSealed ? 'in a sandbox' : 'outside a sandbox', () =>
      define({
        isSealed,
        test: (name, body, tools = []) => testWith(...tools, ...(isSealed ? ['bwrap'] : []))(name, body),
        make: (files, env) => project(files, { ...(isSealed && { WARDEN_ISOLATE: '1' }), ...env }),
      }),
    );
}

/**
 * `expectCases` runs each `name: [code, ...results]` as a plan, all in one run.
 * Results may come in any order, and default to `pass a`. A table of fixed plans belongs in `cases/`.
 */
export async function expectCases(home, cases, { first = '', labels = [], flags = '' } = {}) {
  const entries = Object.entries(cases);
  for (const [at, [, [code]]] of entries.entries()) home.write({ [`plans/${at}.md`]: plan(first + code, ...labels) });
  const run = await home.warden(`run ${flags}`.trim());
  const asserts = home.asserts();
  const resultsOf = (at) =>
    asserts
      .filter((one) => one.plan === `${at}`)
      .map((one) => `${one.status} ${one.name}`)
      .sort();
  expect(Object.fromEntries(entries.map(([name], at) => [name, resultsOf(at)])), run.output).toEqual(
    Object.fromEntries(
      entries.map(([name, [, ...results]]) => [name, results.length > 0 ? results.toSorted() : ['pass a']]),
    ),
  );
  return run;
}

/** This config lets a sandbox reach these servers of the test's. */
export const reaching = (...urls) => `WARDEN_REACH=(${urls.map((url) => new URL(url).host).join(' ')})\n`;
