import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { QUIET_CHROMIUM } from '../../support/chromium.ts';
import { jsonLines, plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith, which } from '../../support/tools.ts';

const STATUS = { p: 'pass', f: 'fail', s: 'skip' };
const runId = (n) => `2026080${n + 1}T100000`;
const stamp = (n) => ({ run: runId(n), plan: 'api', at: `2026-08-0${n + 1}T10:00:00Z` });

/** Makes a trail as the bash warden wrote it. A story has a letter for each run, or a dot where the run lacks it. */
function trail(stories, observations = {}) {
  const asserts = Object.entries(stories).flatMap(([name, story]) =>
    [...story].flatMap((letter, n) =>
      STATUS[letter] ? { ...stamp(n), name, status: STATUS[letter], detail: `detail ${n}` } : [],
    ),
  );
  const readings = Object.entries(observations).flatMap(([name, values]) =>
    values.map((value, n) => ({ ...stamp(n), name, value, note: '' })),
  );
  return { 'runs/asserts.jsonl': jsonLines(asserts), 'runs/observations.jsonl': jsonLines(readings) };
}

const TRAIL = trail(
  {
    steady: 'pppp',
    broke: 'pppf',
    'broke unseen': 'p..f',
    'broke behind a skip': 'ppsf',
    mended: 'fffp',
    red: 'ffff',
    flaky: 'pfpp',
    parked: 'ppps',
    fresh: '...f',
    _exit: '...f',
  },
  {
    latency: ['10', '30', '20', '25.5'],
    same: ['1', '1', '1', '1.0'],
    frame: [0, 1, 2, 3].map((n) => `runs/${runId(n)}.jsonl`),
  },
);

test('report compares each assertion with the last run that had it', async () => {
  const { json } = await project(TRAIL).warden('report --json');
  const names = Object.fromEntries(
    Object.entries(json()).flatMap(([kind, list]) =>
      Array.isArray(list) ? [[kind, list.map(({ name }) => name)]] : [],
    ),
  );
  expect(names).toEqual({
    regressions: ['broke', 'broke unseen', 'broke behind a skip'],
    new_failures: ['fresh', '_exit'],
    vanished: [],
    still_red: ['red'],
    flaky: ['flaky'],
    newly_skipped: ['parked'],
    newly_green: ['mended'],
    moved: ['latency'],
    damaged: [],
  });
  expect(json().regressions[1]).toMatchObject({
    plan: 'api',
    detail: 'detail 3',
    previous: { run: runId(0), status: 'pass' },
  });
});

test('report of an earlier run ignores the later ones', async () => {
  const home = project(TRAIL);
  expect((await home.warden(`report ${runId(1)}`)).stdout).toMatch(
    /Regressions \(1\)\n +api: flaky[\s\S]*latency 10 → 30 \(\+20\)/,
  );
  expect(await home.warden('report 20260809')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean'),
  });
});

test('a damaged line is named, and the rest is read', async () => {
  const home = project({
    ...TRAIL,
    'runs/asserts.jsonl': `<<<<<<< HEAD\r\n${TRAIL['runs/asserts.jsonl'].replaceAll('\n', '\r\n')}{"run":"2026`,
  });
  for (const command of ['report', 'history broke']) {
    expect(await home.warden(command)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('broke'),
      stderr: expect.stringMatching(/2 damaged lines: .*asserts.jsonl:1, /),
    });
  }
});

test('history shows one name over time, with a sparkline', async () => {
  const home = project(TRAIL);
  expect((await home.warden('history laten')).stdout).toMatch(/▁█▅▆ +10 to 30\n +20260801T100000 +10\n/);
  expect((await home.warden('history flaky --limit 3')).stdout).toContain('\n ▁██\n');
  expect((await home.warden('history red --json')).json()).toMatchObject([
    { plan: 'api', kind: 'assertion', points: { length: 4 } },
  ]);
  expect((await home.warden('history stedy')).stderr).toContain('Did you mean steady');
});

test('secrets that the bash warden left in the trail stay out of reports', async () => {
  const home = project(
    {
      'runs/asserts.jsonl': jsonLines([{ ...stamp(0), name: 'a', status: 'fail', detail: 'sk-old-leak' }]),
      [`logs/api-${runId(0)}.log`]: 'sk-old-leak',
    },
    { A_KEY: 'sk-old-leak' },
  );
  const { stdout } = await home.shell('warden report; warden history a; warden report --html page.html; cat page.html');
  expect([stdout.includes('sk-old-leak'), stdout.match(/\*\*\*/g).length]).toEqual([false, 6]);
});

testWith('chromium')('the page is self-contained, shows text as text, and fits a phone', async () => {
  const hostile = '</pre><img src=x onerror=alert(1)><script>document.title=1</script>';
  const home = project({
    ...TRAIL,
    'runs/state': 'latency_floor=12\n',
    'plans/api.md': plan(
      `echo 'log ${hostile}'\nwarden_fail '${hostile}' "$(printf 'x%.0s' {1..500})"\nwarden_observe latency 8 '${hostile}'`,
    ),
  });
  await home.warden('run');
  await home.warden('report --html page.html');
  const browser = await chromium.launch({ executablePath: which('chromium'), args: QUIET_CHROMIUM });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const requests = [];
  await page.on('request', (request) => requests.push(request.url())).goto(`file://${home.root}/page.html`);
  expect([requests.length, await page.locator('img, script').count()]).toEqual([1, 0]);
  expect(await page.innerText('h1')).toMatch(/^Failed/);
  expect(await page.innerText('article details')).toContain(`log ${hostile}`);
  expect(await page.locator('tbody td').allInnerTexts()).toEqual(Array(5).fill('✗'));
  const chart = page.locator('figure').first();
  expect([
    await chart.locator('circle').count(),
    await chart.locator('line.floor').count(),
    await chart.innerText(),
  ]).toEqual([5, 1, expect.stringContaining('below its floor 12')]);
  for (const width of [1280, 360]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
});
