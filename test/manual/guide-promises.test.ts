import { expect, test as plainTest } from 'vitest';
import { readCases, runCases } from '../support/cases.ts';
import { plan } from '../support/files.ts';
import { project } from '../support/project.ts';
import { eitherWay } from './support.ts';

const REPORTS = {
  '../good': '<testsuite tests="1"><testcase name="a"/></testsuite>',
  '../old.xml': '<testsuite tests="1"><testcase name="a"/></testsuite>',
  '../cart.test.cjs': `const { describe, it } = require('node:test');
describe('cart', () => { it('adds', () => {}); it('rounds', () => { throw new Error('off') }); it.todo('later'); });`,
};

eitherWay(({ test, make, isSealed }) => {
  if (isSealed)
    test("another runner's tests become assertions", async () => {
      await runCases(make(REPORTS), readCases('manual/cases/other-runners.md'), { anyOrder: true });
    });

  test('hurl and the waiting helpers reach the server, and an upload goes with the sandbox', async () => {
    const home = make({
      'warden.config.sh': "WARDEN_SERVER_START='node server.cjs'",
      '../server.cjs': `require('http').createServer(async (request, reply) => {
  if (request.method === 'PUT') require('fs').writeFileSync('stored', Buffer.concat(await request.toArray()));
  reply.end();
}).listen(process.env.PORT, '127.0.0.1');`,
      '../cat.png': Buffer.from([137, 0, 255, 10]),
    });
    await runCases(home, readCases('manual/cases/reaching-the-server.md'), { labels: ['needs-server'] });
    expect(home.exists('../stored')).toBe(!isSealed);
  }, ['hurl']);

  test('warden_halt shows the WARDEN_SERVER_LOG that the plan sees', async () => {
    const home = make({
      'warden.config.sh': 'WARDEN_SERVER_LOG=app.log',
      'plans/a.md': plan('echo "out of $((1 + 1)) disks" >app.log; warden_halt down'),
    });
    expect((await home.warden('run')).stdout).toContain('out of 2 disks');
  });

  if (!isSealed) return;

  test('a bound is bound once, holds, and moves only by --rebind', async () => {
    const home = make({ 'plans/a.md': plan('warden_floor accuracy "$N" 1; warden_ceiling bytes "$N" 5%') });
    const run = async (N, flags = '') => (await home.warden(`run${flags}`, { env: { N } })).status;
    expect([await run('10'), await run('8'), home.state()]).toEqual([
      0,
      1,
      { accuracy_floor: '10', bytes_ceiling: '10' },
    ]);
    expect([await run('8', ' --rebind accuracy'), home.state()]).toEqual([
      0,
      { accuracy_floor: '8', bytes_ceiling: '10' },
    ]);
  });

  test('attachments outlast the sandbox, and reach every report', async () => {
    const code = `for folder in . /tmp ~ /dev/shm; do echo "in $folder" >"$folder/note.txt"; warden_attach "$folder/note.txt" 'the note'; done
warden_fail a`;
    const home = make({ 'plans/a.md': plan(code) });
    const { stdout, stderr } = await home.warden('run --reporter json --junit junit.xml');
    await home.warden('report --html page.html');
    for (const report of [stdout, stderr, home.read('../junit.xml'), home.read('../page.html')])
      expect(report).toContain('the note');
    const attached = home.list('logs').filter((name) => name.includes('.attached-'));
    expect(attached.map((name) => home.read(`logs/${name}`))).toEqual(
      ['.', '/tmp', home.scratch, '/dev/shm'].map((folder) => `in ${folder}\n`),
    );
  });
});

plainTest('outside a plan, warden results records a report as a run of its own', async () => {
  const home = project({ ...REPORTS, 'plans/.keep': '' });
  expect([(await home.warden('results junit good')).status, home.results()]).toEqual([0, ['pass a']]);
  expect(home.record()).toMatchObject({ ok: true, command: expect.stringContaining('results') });
  await home.shell('touch -t 200101010000 old.xml');
  for (const args of ['good --status 2', 'old.xml --since good'])
    expect([(await home.warden(`results junit ${args}`)).status, home.results().at(-1)]).toEqual([1, 'fail _report']);
});
