import { readdirSync, readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { hide, program, putOnPath } from '../../manual/path.ts';
import { eitherWay, expectCases } from '../../manual/support.ts';
import { PRELUDE, pagePlan, site } from '../../runner/helpers/browser/site.ts';
import { QUIET_CHROMIUM } from '../../support/chromium.ts';
import { plan } from '../../support/files.ts';
import { isAlive } from '../../support/processes.ts';
import { CLI, project } from '../../support/project.ts';
import { testWith, which } from '../../support/tools.ts';

const BROWSER = 'chromium-headless-shell';
const AS_PAGES = { first: PRELUDE, labels: ['needs-server'] };
const withoutBrowsers = (files) =>
  hide(
    project(files),
    BROWSER,
    'chrome-headless-shell',
    'chromium',
    'chromium-browser',
    'google-chrome',
    'google-chrome-stable',
  );

/** The project's browser notes its pid at each start. */
function noting(home) {
  program(home, 'noting', `echo $$ >>"$HOME/pids"; exec ${which(BROWSER)} "$@"`);
  home.env.WARDEN_BROWSER = `${home.scratch}/noting`;
  return () => readFileSync(`${home.scratch}/pids`, 'utf8').trim().split('\n');
}

test('doctor says how to get a browser, or names the best one that it has found', async () => {
  const home = withoutBrowsers(pagePlan('warden_browser_open /'));
  const said = async () => (await home.warden('doctor')).stdout;
  expect(await said()).toMatch(/FAIL no Chromium or Chrome.*\n +Fix: apt install chromium-headless-shell/);
  for (const path of [
    'Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    '.cache/ms-playwright/chromium-99/chrome-linux/chrome',
    '.cache/ms-playwright/chromium-1200/chrome-linux64/chrome',
    'bin/chromium',
    'Library/Caches/ms-playwright/chromium_headless_shell-1/chrome-headless-shell-mac-arm64/chrome-headless-shell',
    `bin/${BROWSER}`,
  ]) {
    const folder = program(home, path, 'exit 1');
    if (path.startsWith('bin/')) putOnPath(home, folder);
    expect(await said()).toContain(`ok   browser: ${home.scratch}/${path}\n`);
  }
  home.env.WARDEN_BROWSER = 'nowhere';
  expect(await said()).toContain('FAIL WARDEN_BROWSER names nowhere, which is no program');
});

test('a browser that does not start fails each plan that needs it, with its own words', async () => {
  const home = project(site('WARDEN_BROWSER=../broken'));
  program(home, 'broken', 'echo libnss3.so is missing >&2; exit 1');
  const cases = {
    step: ['warden_check a ! warden_browser_open /', 'fail _error'],
    check: ['warden_page_lacks a Error', 'fail a'],
    other: ['warden_pass a'],
  };
  expect((await expectCases(home, cases, AS_PAGES)).stdout).toMatch(/did not start: libnss3.so is missing/);
});

test('a run that needs no browser does not load its library', async () => {
  const home = project({
    'plans/a.md': plan('source "$WARDEN_LIB/browser.sh"; warden_pass a'),
    '../loaded.cjs': "process.on('exit', () => console.log(Object.keys(require.cache)))",
  });
  const { stdout } = await home.warden('run', { through: [process.execPath, '-r', './loaded.cjs', CLI] });
  expect(stdout).toMatch(/1 passed.*loaded\.cjs/s);
  expect(stdout).not.toContain('playwright');
});

testWith(BROWSER)('plans share one browser, and get a new one after a crash', async () => {
  const home = project(site());
  const pids = noting(home);
  const works = ['show "<p>a"; warden_page_has a a'];
  const kills = 'show "<p>a"; kill -9 -- "-$(<~/pids)"; warden_check a ! warden_browser_text_exists b';
  await expectCases(home, { first: works, kills: [kills, 'fail _error'], third: works, fourth: works }, AS_PAGES);
  expect(pids().map(isAlive)).toEqual([false, false]);
});

testWith(BROWSER)('the browser keeps every feature that Playwright turns on', async () => {
  const home = project(site());
  noting(home);
  await expectCases(home, { a: ['show "<p>a"; warden_check a cp "/proc/$(<~/pids)/cmdline" ~/words'] }, AS_PAGES);
  const lists = readFileSync(`${home.scratch}/words`, 'utf8').match(/(?<=--enable-features=)[^\0 ]+/g);
  const [theirs, ours] = lists.map((list) => list.split(','));
  expect(ours).toEqual(expect.arrayContaining(theirs));
});

testWith(BROWSER)('a plan gets a new page if the page that was opened early for it has crashed', async () => {
  const home = project(site());
  noting(home);
  // The three pages are the profile's, this plan's and the next plan's.
  const kills = `show "<p>a"
has_three() { (($(pgrep -c -g "$(<~/pids)" -f type=renderer) >= 3)); }
warden_eventually 60 warden_check early has_three
pkill -9 -g "$(<~/pids)" -f type=renderer
warden_check a ! warden_browser_text_exists b`;
  const cases = { kills: [kills, 'pass early', 'fail _error'], next: ['show "<p>a"; warden_page_has a a'] };
  await expectCases(home, cases, AS_PAGES);
});

eitherWay(({ test, make }) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'])
    test(`the browser and its files are gone after ${signal}`, async () => {
      const home = make({ ...site(), ...pagePlan('show "<p>a"; echo waiting; warden_page_has a never') });
      const pids = noting(home);
      const run = home.start('run -v');
      await run.until(/waiting/);
      run.child.kill(signal);
      await run.done;
      const left = () => [...pids().filter(isAlive), ...readdirSync(home.env.TMPDIR)];
      await vi.waitFor(() => expect(left()).toEqual([]), 30_000);
    }, [BROWSER]);

  test('--headed shows a window', async () => {
    const home = make({
      ...site(),
      ...pagePlan('show "<p>a"; warden_lacks a Headless "$(warden_browser_eval navigator.userAgent)"'),
    });
    const { output } = await home.warden('run --headed', { through: ['xvfb-run', '-a', process.execPath, CLI] });
    expect(home.results(), output).toEqual(['pass a']);
  }, ['chromium', 'xvfb-run']);

  test('a plan may call agent-browser itself, which has a page of its own', async () => {
    const code = `trap 'agent-browser close' EXIT
agent-browser open "$SERVER_URL/status/200"; show '<p>ours'
warden_contains a 'Status 200' "$(agent-browser get text h1)"; warden_page_has b ours`;
    const home = make(
      { ...site(), ...pagePlan(code) },
      {
        AGENT_BROWSER_EXECUTABLE_PATH: which('chromium'),
        AGENT_BROWSER_ARGS: QUIET_CHROMIUM.join(','),
        AGENT_BROWSER_NO_VERSION_CHECK: '1',
      },
    );
    const { output } = await home.warden('run');
    expect(home.results(), output).toEqual(['pass a', 'pass b']);
  }, [BROWSER, 'chromium', 'agent-browser']);
});
