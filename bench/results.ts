// Rows for the scaling table: a plan that records another runner's report, or a model's scores.
import { jsonLines, plan } from '../test/support/files.ts';
import { folder, warden } from './harness.ts';
import { times } from './inputs.ts';
import { inEachWay } from './ways.ts';

const fails = (n) => n % 100 === 0;

function junit(size) {
  const cases = times(
    size,
    (n) => `<testcase classname="cart" name="test ${n}">${fails(n) ? '<failure message="1 == 2"/>' : ''}</testcase>`,
  );
  return `<testsuite name="cart">\n${cases.join('\n')}\n</testsuite>\n`;
}

/** Writes TAP as `node --test` does, with a YAML block for every test. */
function tap(size) {
  const cases = times(size, (n) => {
    const [word, error] = fails(n) ? ['not ok', "  error: '1 == 2'\n"] : ['ok', ''];
    return `# Subtest: test ${n}\n${word} ${n + 1} - test ${n}\n  ---\n  duration_ms: 0.1\n${error}  ...\n`;
  });
  return `TAP version 13\n${cases.join('')}1..${size}\n`;
}

const REPORTS = Object.entries({ warden_junit: junit, warden_tap: tap }).map(([helper, report]) => [
  `\`${helper}\``,
  'tests',
  10_000,
  (size) =>
    warden('run', {
      cwd: folder({ 'plans/a.md': plan(`source "$WARDEN_LIB/results.sh"\n${helper} report`), report: report(size) }),
      status: 1,
      gives: new RegExp(`Total: ${size - size / 100} passed, ${size / 100} failed`),
    }),
]);

/** Binds a floor, and then compares labels of which one in a hundred is lost and another is mended. */
const scoring = (metric) => async (size, env) => {
  const labels = (isWrong) =>
    jsonLines(times(size, (n) => ({ id: n, group: n >> 2, expected: `c${n % 7}`, got: `c${isWrong(n) ? 7 : n % 7}` })));
  const cwd = folder({
    'plans/a.md': plan(`warden_scores routing "$LABELS" --metric ${metric}`),
    floor: labels(fails),
    later: labels((n) => fails(n + 5) && n > 100),
  });
  const run = (LABELS) => warden('run', { cwd, env: { ...env, LABELS }, gives: /1 passed, 0 failed/ });
  await run('floor')();
  return run('later');
};

export const RESULTS_SCALING = [
  ...REPORTS,
  ...inEachWay(
    ['mean', 'macro-f1'].map((metric) => [`\`warden_scores\`, ${metric}`, 'items', 10_000, scoring(metric)]),
  ),
];
