import { expect } from 'vitest';
import { exampleProject } from '../support/example.ts';
import { testWith } from '../support/tools.ts';

const withStores = testWith('postgres', 'redis-server', 'redis-cli', 'bwrap', 'curl', 'chromium-headless-shell');

withStores('the example project runs in parallel, and leaves its upload folder alone', async () => {
  const home = await exampleProject();
  const { status, stdout } = await home.warden('run --destructive --jobs 4');
  expect([status, stdout.match(/^PASS/gm)?.length, stdout]).toEqual([
    0,
    18,
    expect.not.stringMatching(/No sandbox|Stopped/),
  ]);
  expect([(await home.warden('check-tiers --strict')).status, home.list('../uploads')]).toEqual([0, ['.gitkeep']]);
});

for (const [bug, name, change, shown] of [
  [
    'a renamed field',
    '06',
    ['server.mjs', '($1) returning *', '($1) returning id, title as name'],
    /got 'null'[\s\S]*"name":"milk"/,
  ],
  [
    'a 500',
    '06',
    ['server.mjs', 'title.trim()', 'title.strip()'],
    /got '500'[\s\S]*strip is not a function\n.*server\.mjs:\d+/,
  ],
  [
    'an error in the page',
    '16',
    ['page.html', 'form.reset()', 'form.clear()'],
    /_page[\s\S]*form.clear is not a function\n.*localhost:3000\/:\d+[\s\S]*textbox "Title": tea/,
  ],
  ['a wrong price', '17', ['upgrade.mjs', 'cents: 500', 'cents: 50'], /\.json\.cents: expected 500, got 50\n/],
  [
    'a hung worker',
    '13',
    ['worker.mjs', 'const notes', 'await new Promise(() => setInterval(Date, 1e6)); const notes'],
    /got 'queued'\n.*still so after 5 s[\s\S]*service worker.*\n.*export 1 started\n/,
  ],
  [
    'a crashed worker',
    '13',
    ['worker.mjs', 'const notes', 'process.exit(9); const notes'],
    /the service worker .* has stopped, with status 9/,
  ],
])
  withStores(`the console alone locates ${bug}`, async () => {
    expect(await (await exampleProject(...change)).warden(`run ${name}`)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(shown),
    });
  });
