import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { withPostgres } from '../sandbox/support.ts';
import { freePort } from '../support/processes.ts';
import { project, ROOT } from '../support/project.ts';

async function example(file = 'server.mjs', from = '', to = '') {
  const home = project();
  cpSync(join(ROOT, 'examples/notes'), home.root, { recursive: true, filter: (path) => !/\/(runs|logs)$/.test(path) });
  symlinkSync(join(ROOT, 'node_modules'), join(home.root, 'node_modules'));
  return home.write({
    '../.env': home.read('../.env').replace('54329', await freePort()),
    [`../${file}`]: home.read(`../${file}`).replace(from, to),
  });
}

withPostgres('the example project runs in parallel, and leaves its upload folder alone', async () => {
  const home = await example();
  const { status, stdout } = await home.warden('run --destructive --jobs 4');
  expect([status, stdout.match(/^PASS/gm)?.length, stdout]).toEqual([
    0,
    14,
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
    'a hung worker',
    '13',
    ['worker.mjs', 'const notes', 'await sleep(1e6); const notes'],
    /got 'queued'\n.*still so after 5 s[\s\S]*service worker.*\n.*export 1 started\n/,
  ],
  [
    'a crashed worker',
    '13',
    ['worker.mjs', 'const notes', 'process.exit(9); const notes'],
    /the service worker .* has stopped, with status 9/,
  ],
])
  withPostgres(`the console alone locates ${bug}`, async () => {
    expect(await (await example(...change)).warden(`run ${name}`)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(shown),
    });
  });
