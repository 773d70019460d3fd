// Each plan in `failures/` fails in a common way, and the `.txt` file beside it is all that the console shows.
// After a deliberate change to the output, `npx vitest run failures --update` writes those files again.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { database } from '../../support/database.ts';
import { freePort } from '../../support/processes.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

/** The shop knows one order, and refuses every other request. */
async function startShop() {
  const server = createServer(({ url }, reply) => {
    const send = (status, body) =>
      reply.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (url === '/orders/7') send(200, { id: 7, state: 'open', lines: [{ item: 'tea', count: 1 }] });
    else send(422, { error: 'count is required' });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Times, run ids and ports differ from run to run, so each gets a placeholder. */
function withPlaceholders(output) {
  return output
    .replace(/\b\d+\.\d+s\b/g, '<time>')
    .replace(/\d{8}T\d{6}/g, '<run>')
    .replace(/(?<=127\.0\.0\.1(:| port ))\d+/g, '<port>');
}

async function expectConsole(name, { env, flags = [] } = {}) {
  const plan = readFileSync(new URL(`failures/${name}.md`, import.meta.url), 'utf8');
  const { status, stdout, stderr } = await project({ [`plans/${name}.md`]: plan }, env).warden(['run', ...flags]);
  await expect(withPlaceholders(stdout)).toMatchFileSnapshot(`failures/${name}.txt`);
  expect(stderr).toBe('');
  expect(status).toBe(1);
}

test.each([
  'unequal-values',
  'failed-check',
  'command-not-found',
  'unset-variable',
  'syntax-error',
  'no-assertion',
  'early-exit',
])('%s', (name) => expectConsole(name));

test.each(['wrong-status', 'json-mismatch'])('%s', async (name) => {
  await expectConsole(name, { env: { SERVER_URL: await startShop() } });
});

test('refused-connection', async () => {
  const env = { SERVER_URL: await startShop(), STOPPED_URL: `http://127.0.0.1:${await freePort()}` };
  await expectConsole('refused-connection', { env });
});

testWith('postgres')('wrong-row', async () => {
  const { url } = await database("create table orders as select 7 as id, 'open' as state");
  await expectConsole('wrong-row', { env: { DATABASE_URL: url } });
});

test('timeout', () => expectConsole('timeout', { flags: ['--timeout', '3'] }));
