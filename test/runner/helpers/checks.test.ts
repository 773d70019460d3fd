import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { isolated, withPostgres } from '../../machine/sandbox/support.ts';
import { readCases, runCases } from '../../support/cases.ts';
import { database } from '../../support/database.ts';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

async function app() {
  const server = createServer(async (request, reply) => {
    let body = '';
    for await (const chunk of request) body += chunk;
    const { url, headers, method } = request;
    if (url === '/form') reply.setHeader('set-cookie', 'session=abc').end('<input name="csrf" value="t0k">');
    else if (url === '/send')
      reply.writeHead(body === 'csrf=t0k' && headers.cookie === 'session=abc' ? 303 : 403, { location: '/echo' }).end();
    else if (url === '/empty') reply.writeHead(204).end();
    else if (url === '/cut') reply.writeHead(200, { 'content-length': 100 }).write('{"a":1}', () => reply.destroy());
    else reply.writeHead(201, { 'X-Kind': 'echo' }).end(`{"method":"${method}","url":"${url}","got":${body || null}}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return { SERVER_URL: `http://127.0.0.1:${server.address().port}` };
}

for (const one of readCases('runner/helpers/cases/checks.md')) test(one.name, () => runCases(project(), [one]));

for (const one of readCases('runner/helpers/cases/responses.md'))
  testWith('curl')(one.name, async () => runCases(project({}, await app()), [one]));

for (const one of readCases('runner/helpers/cases/sql.md'))
  testWith('postgres', 'psql')(one.name, async () => {
    const { url } = await database();
    await runCases(project({}, { DATABASE_URL: url }), [one]);
  });

withPostgres("in a sandbox, a query goes where the plan's psql would, under the same rules", async () => {
  const home = await isolated({});
  home.write({ '../.env': `DATABASE_URL=${home.url}\nDATABASE_NAME=${home.name}` });
  await runCases(home, readCases('runner/helpers/cases/sql-in-a-sandbox.md'), { labels: ['needs-postgres'] });
  expect(await home.ownRows()).toEqual([{ text: 'own' }]);
});

for (const one of readCases('runner/helpers/cases/eventually.md'))
  test(`warden_eventually: ${one.name}`, async () => {
    const { stdout } = await runCases(project(), [one]);
    expect(stdout).not.toContain('Stopped');
  });

const [lastTry, savingTries] = readCases('runner/helpers/cases/discarded-tries.md');

test(lastTry.name, async () => {
  const home = project();
  await runCases(home, [lastTry]);
  expect(home.observed()).toEqual({ n: '3' });
});

test(savingTries.name, async () => {
  const home = project();
  await runCases(home, [savingTries]);
  expect(home.state()).toEqual({ gone: '1', last: '3', only3: '1', rows_floor: '3' });
});

testWith('bwrap')('a full temporary folder fails a plan at once', async () => {
  for (const check of ['warden_eventually 1 warden_eq a "$(seq 300)" 2', 'warden_save_state a é; warden_get_state a']) {
    const home = project({ 'plans/a.md': plan(`cat /dev/zero >"$TMPDIR/fill"\n${check}\nwarden_pass late`) });
    const small = ['bwrap', '--dev-bind', '/', '/', '--size', '2000000', '--tmpfs', home.env.TMPDIR];
    await home.warden('run', { through: [...small, ...home.command] });
    expect(home.results()).toEqual(['fail _damaged']);
  }
});
