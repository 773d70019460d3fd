import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { pidsOf, SERVER } from '../services/support.ts';
import { plan } from '../support/files.ts';
import { freePort } from '../support/processes.ts';
import { project, ROOT } from '../support/project.ts';
import { testWith } from '../support/tools.ts';
import { isolated, processesIn, usesPostgres, withPostgres } from './support.ts';

const sealedTest = testWith('bwrap', 'curl');
const sealed = (config, files, env) =>
  project({ ...SERVER, 'warden.config.sh': `WARDEN_ISOLATE=1\n${config}`, ...files }, env);
const numbered = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`plans/${at}.md`, text]));

async function listener() {
  const requests = [];
  const server = createServer(({ url }, reply) => reply.end(`outside ${requests.push(url)}`)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return { port: server.address().port, requests };
}

sealedTest("eight servers share the port of the user's own, which gets no request", async () => {
  const { port, requests } = await listener();
  const code = `[[ ! -e /tmp/fixed-${port} && $(cat exports/seed) == seed && ! -e exports/1.csv ]] || exit 1
touch /tmp/fixed-${port} exports/1.csv; echo 'warden_pass sourced' >/tmp/lib.env; source /tmp/lib.env
touch "arrived-$WARDEN_PLAN_NAME"; until [[ $(echo arrived-* | wc -w) == 8 ]]; do sleep 0.05; done
[[ $(curl -s localhost:${port}) == undefined* ]] && warden_pass own`;
  const home = sealed(
    `SERVER_URL=http://localhost:${port}; WARDEN_SERVER_START='node server.cjs'; WARDEN_PRIVATE=(exports)`,
    {
      ...numbered(8, plan(code, 'needs-server')),
      '../exports/seed': 'seed',
    },
  );
  const { status } = await home.warden('run --jobs 8');
  expect([status, home.results().length, requests, processesIn(home)]).toEqual([0, 16, [], []]);
  expect([home.list('../exports'), existsSync(`/tmp/fixed-${port}`)]).toEqual([['seed'], false]);
});

sealedTest('only what the labels or the config give is reachable', async () => {
  const [given, judge, other] = [await listener(), await listener(), await listener()];
  const calls = ({ port }, ...labels) =>
    plan(`curl -s 127.0.0.1:${port} && warden_pass reached || warden_fail refused`, ...labels);
  const home = sealed(`WARDEN_REACH=(localhost:${given.port}); WARDEN_NLI_BASE_URL=http://127.0.0.1:${judge.port}/v1`, {
    'plans/1.md': calls(given),
    'plans/2.md': calls(judge, 'needs-model'),
    'plans/3.md': calls(judge),
    'plans/4.md': calls(other),
    'plans/5.md': calls(other, 'volatile'),
  });
  const { stdout } = await home.warden('run');
  expect(home.results()).toEqual(['pass reached', 'pass reached', 'fail refused', 'fail refused', 'pass reached']);
  expect([stdout.match(/WARDEN_REACH/g).length, stdout]).toEqual([
    2,
    expect.stringContaining('No sandbox for 5: a volatile'),
  ]);
});

withPostgres('a plan that connects to Postgres without the label is told it, though its server may', async () => {
  const home = await isolated(
    {
      'plans/a.md': plan('psql "$DATABASE_URL" -c "delete from rows" || true; warden_pass a'),
      'plans/b.md': plan('[[ $(curl -s "$SERVER_URL") == own ]] && warden_pass b', 'needs-server'),
      'plans/c.md': plan('psql "$DATABASE_URL" -c "select 1" || true; warden_pass c', 'needs-server'),
      '../asks.cjs': `require('http').createServer((_, reply) => require('child_process').exec('psql -Atc "table rows"', (_, rows) => reply.end(rows))).listen(process.env.PORT)`,
    },
    { config: "WARDEN_SERVER_START='node asks.cjs'" },
  );
  const { stdout } = await home.warden('run');
  expect(home.results()).toEqual(['fail _tier', 'pass a', 'pass b', 'fail _tier', 'pass c']);
  expect([stdout, await home.ownRows()]).toEqual([expect.stringContaining('needs-postgres'), [{ text: 'own' }]]);
});

sealedTest('a sandbox is reused until a destructive or failed plan has used it', async () => {
  const passes = plan('warden_pass a', 'needs-server');
  const home = sealed("WARDEN_SERVER_START='node server.cjs'; WARDEN_REUSE=1", {
    'plans/1.md': plan('warden_pass a', 'destructive', ['needs-server']),
    'plans/2.md': passes,
    'plans/3.md': plan('warden_fail a', 'needs-server'),
    'plans/4.md': passes,
    'plans/5.md': passes,
  });
  expect((await home.warden('run --destructive')).stdout).toMatch(/sandbox was reused.*first: 2$/m);
  expect([home.plansRun(), pidsOf(home).length]).toEqual([['2', '3', '4', '5', '1'], 2]);
});

sealedTest('a plan may stop all its own programs, run warden, and leave a check running', async () => {
  const home = sealed('', {
    'plans/a.md': plan(
      'cd inner && warden run --isolate && warden_pass inner\nsleep 1000 & (sleep 0.2; warden_fail late) &',
    ),
    '../inner/.warden/plans/b.md': plan('warden_pass b'),
  });
  await home.warden('run');
  expect([home.results(), processesIn(home)]).toEqual([['pass inner', 'fail late'], []]);
});

sealedTest("a start command that needs Docker's socket is told why it fails", async () => {
  const start = 'echo "cannot connect to unix:///var/run/docker.sock"; [[ -z $(ls /run) ]] && exit 1';
  const home = sealed(`WARDEN_SERVER_START='${start}'`, { 'plans/a.md': plan('warden_pass a', 'needs-server') });
  expect((await home.warden('run')).stdout).toMatch(/status 1. A sealed sandbox hides the sockets under \/run/);
});

withPostgres('warden up opens a shell inside, with the helpers', async () => {
  const home = await isolated(
    { 'plans/a.md': usesPostgres('true', 'needs-server') },
    { config: "WARDEN_SERVER_START='node server.cjs'" },
  );
  const input =
    'warden_psql_exec "delete from rows"; warden_psql_count rows; warden_pass up; curl -s "$SERVER_URL" >/dev/null; exit $?';
  expect(await home.warden('up a', { input })).toMatchObject({
    status: 0,
    stdout: '0\n✓ up\n',
    stderr: expect.stringContaining('logs/service-server-up'),
  });
  expect([await home.ownRows(), await home.sandboxes(), processesIn(home)]).toEqual([[{ text: 'own' }], [], []]);
});

testWith(
  'bwrap',
  'curl',
  'setpriv',
)('nothing needs root, not even a host name or a port under 1024', async () => {
  const [{ port }, closed] = [await listener(), await freePort()];
  const code = `[[ $(id -u) != 0 && $(curl -s shop.test) == undefined* && $(curl -s localhost:${port}) == outside* ]] && warden_pass a
curl -s localhost:${closed} || warden_pass b`;
  const home = sealed(
    `SERVER_URL=http://shop.test; WARDEN_SERVER_START='node server.cjs'; WARDEN_REACH=(localhost:${port})`,
    {
      'plans/a.md': plan(code, 'needs-server'),
    },
  );
  // Another user may not be able to read this checkout, or this Node.
  const copy = join(home.scratch, 'warden');
  for (const folder of ['dist', 'src/shell']) cpSync(join(ROOT, folder), join(copy, folder), { recursive: true });
  cpSync(process.execPath, join(copy, 'bin/node'));
  execFileSync('chmod', ['-R', 'a+rwX', home.scratch]);
  const asNobody = process.getuid() === 0 ? ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'] : [];
  const through = [...asNobody, join(copy, 'bin/node'), join(copy, 'dist/warden.cjs')];
  const { output } = await home.warden('run', { through, env: { PATH: `${copy}/bin:/usr/bin:/bin` } });
  expect(home.results(), output).toEqual(['pass a', 'pass b']);
});
