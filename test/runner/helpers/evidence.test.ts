import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const SERVER = `require('http').createServer(({ url }, reply) => {
  console.log('served', url, process.env.A_TOKEN);
  reply.writeHead(500, { 'content-type': 'text/html' }).end('<style>p { color: red }</style><h1>Key&lt;Error&gt;</h1><p>' + process.env.A_TOKEN);
}).listen(process.env.PORT)`;
const PNG = Buffer.from('\x89PNG\r\n\0\xff leak-12345', 'latin1');

testWith('curl')('the same evidence reaches every report, masked, and stays out of the trail', async () => {
  const calls = (code) => plan(`source "$WARDEN_LIB/api.sh"; ${code}`, 'needs-server');
  const home = project(
    {
      '../server.cjs': SERVER,
      '../shot.png': PNG,
      'warden.config.sh': "WARDEN_SERVER_START='node server.cjs'",
      'plans/a.md': calls('warden_http GET /earlier; warden_pass a'),
      'plans/b.md': calls(`warden_http POST /later '{"x":1}'; warden_status_eq b 200; warden_json_eq c 1 .a
echo "$A_TOKEN" >notes.txt; warden_attach notes.txt; warden_attach shot.png 'the page'; LATE_TOKEN=$(echo late-12345)`),
    },
    { A_TOKEN: 'leak-12345' },
  );
  const { stdout, stderr } = await home.warden('run --reporter json --junit live.xml');
  await home.warden('report --html page.html --junit stored.xml');
  for (const report of [
    stderr,
    stdout,
    ...['live.xml', 'stored.xml', 'page.html'].map((name) => home.read(`../${name}`)),
  ]) {
    for (const part of [
      /POST http\S+\/later/,
      /Key(<|&#60;)Error/,
      /the page/,
      /logs\/service-server-/,
      /served \/later \*\*\*/,
    ])
      expect(report).toMatch(part);
    expect(report).not.toMatch(/leak-|served \/earlier|color: red/);
  }
  expect([stderr.match(/Key<Error>/g).length, home.contents('runs')]).toEqual([
    1,
    expect.not.stringMatching(/Key<|served/),
  ]);
  expect(home.read('../page.html')).toMatch(/^(?![\s\S]*<Error>)[\s\S]*<img .*src="data:image\/png/);
  const attached = home.list('logs').filter((name) => name.includes('.attached-'));
  expect(attached.map((name) => readFileSync(home.path(`logs/${name}`)))).toEqual([Buffer.from('***\n'), PNG]);
});

test('a file that is missing or too large is not attached', async () => {
  const { asserts } = await runPlan(
    'warden_attach none\nhead -c 20000001 /dev/zero >big; warden_attach big\nwarden_pass a',
  );
  expect(asserts().map(({ detail }) => detail)).toEqual([
    expect.stringContaining('is no file'),
    expect.stringContaining('20 MB'),
    '',
  ]);
});

test('GitHub gets ten annotations, among them the first of each plan', async () => {
  const home = project(
    { 'plans/a.md': plan('for n in {1..12}; do warden_fail $n; done'), 'plans/b.md': plan('warden_fail b') },
    { GITHUB_ACTIONS: 'true' },
  );
  const annotations = (await home.warden('run')).stdout.match(/^::error.*/gm);
  expect([annotations.length, annotations[1], annotations[9]]).toEqual([
    10,
    expect.stringContaining('b.md'),
    expect.stringContaining('4 more'),
  ]);
});

test.each(['warden_skip a', 'warden_skip other; exit 0'])('a retry that skips clears no failure: %s', async (skip) => {
  const home = project({ 'plans/a.md': plan(`if [[ -e tried ]]; then ${skip}; else touch tried; warden_fail a; fi`) });
  expect((await home.warden('run --retries 1')).status).toBe(1);
});

test('in CI a missing bound fails and binds nothing, unless --rebind names it', async () => {
  const home = project({ 'plans/a.md': plan('warden_floor score 5') }, { CI: 'true' });
  expect([(await home.warden('run')).status, home.state()]).toEqual([1, {}]);
  expect([(await home.warden('run --rebind score')).status, home.state()]).toEqual([0, { score_floor: '5' }]);
  expect((await runPlan('warden_ceiling size 5', {}, { CI: 'false' })).status).toBe(0);
});

test("two plans may not use one floor's name", async () => {
  const { status, stdout } = await runPlan('warden_floor score 5', { 'plans/b.md': plan('warden_floor score 9') });
  expect([status, stdout]).toEqual([1, expect.stringContaining('the plan a uses the floor score too')]);
});
