// Rows for the scaling table: a plan that records another runner's report, with one failure in a hundred.
import { plan } from '../test/support/files.ts';
import { folder, warden } from './harness.ts';
import { times } from './inputs.ts';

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

export const RESULTS_SCALING = Object.entries({ warden_junit: junit, warden_tap: tap }).map(([helper, report]) => [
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
