import { expect, test as plainTest } from 'vitest';
import { excerptOf } from '../../src/machine/services/log-excerpt.ts';
import { eitherWay } from '../manual/support.ts';
import { plan } from '../support/files.ts';
import { project, runPlan } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const SERVED = {
  'warden.config.sh': "WARDEN_SERVER_START='node server.cjs'",
  '../server.cjs': `require('http').createServer(({ method, url }, reply) => {
  reply.statusCode = url.startsWith('/static/4') ? 500 : 200;
  console.log(url.startsWith('/break') ? 'Error: ' + url + ' is down' : [method, url, reply.statusCode].join(' '));
  if (url === '/call') require('dns').lookup('api.pay.example', () => reply.end('{}'));
  else reply.end('{}');
}).listen(process.env.PORT, '127.0.0.1');`,
};
const served = (code) => ({ ...SERVED, 'plans/a.md': plan(`source "$WARDEN_LIB/api.sh"\n${code}`, 'needs-server') });

/** Runs the home, and returns the text of each failure's evidence by the failure's name. */
async function evidenceOf(home) {
  const [{ assertions }] = (await home.warden('run --reporter json')).json().plans;
  const texts = assertions.map(({ name, evidence = [] }) => [
    name,
    evidence.map(({ title, text }) => `${title}\n${text}`),
  ]);
  return Object.fromEntries(texts.map(([name, all]) => [name, all.join('\n')]));
}

eitherWay(({ test, make }) => {
  test("a failure shows the output and the service's log of its own check", async () => {
    const { first, second } = await evidenceOf(
      make(
        served(`echo one; warden_http GET /break-1; warden_status_eq passing 200; warden_json_eq first 1 .n
echo two; warden_http GET /break-2; warden_json_eq second 1 .n`),
      ),
    );
    expect(first).toContain('Error: /break-1 is down');
    expect(first).not.toMatch(/break-2|two/);
    expect(second).toMatch(/\ntwo\n[\s\S]*Error: \/break-2 is down/);
    expect(second).not.toContain('break-1');
  });

  test('so does each failure in a piped loop', async () => {
    const code = 'seq 2 | while read -r n; do curl -s "$SERVER_URL/break-$n"; warden_fail "row$n"; done';
    const { row1, row2 } = await evidenceOf(make(served(code)));
    expect([row1, row2].map((text) => text.match(/break-\d/g))).toEqual([['break-1'], ['break-2']]);
  }, ['curl']);

  test('log lines with another status are not folded', async () => {
    const { a } = await evidenceOf(
      make(served('for n in {1..8}; do warden_http GET /static/$n.js; done; warden_fail a')),
    );
    expect(a).toMatch(/^GET \/static\/4\.js 500$/m);
  });

  test('a failure names a session that is not the default', async () => {
    const { a } = await evidenceOf(make(served('warden_as ada; warden_http GET /; warden_status_eq a 201')));
    expect(a).toMatch(/^GET http.* ada/);
  });
});

plainTest.each([
  'GET /a \x1b[31mSTATUS\x1b[0m 1.2 ms',
  '[GIN] 2027/01/05 | STATUS | 1.2ms | ::1 | GET "/a"',
  '{"method":"GET","path":"/a","statusCode":STATUS,"error":null}',
  'Completed STATUS in 12ms',
])('a 500 stands out among later requests that are logged as %j', (format) => {
  const later = Array.from({ length: 20 }, (_, at) => `${format.replace('STATUS', 200)}\nline ${at}`);
  expect(excerptOf([format.replace('STATUS', 500), ...later].join('\n')).text).toContain('500');
});

const sealed = testWith('bwrap');

sealed('a host that a service asked for is named, and a failure without one gets no such note', async () => {
  const run = (code) => project(served(code), { WARDEN_ISOLATE: '1' }).warden('run');
  expect((await run('warden_http GET /call; warden_fail a')).stdout).toMatch(
    /asked for api\.pay\.example.*WARDEN_FAKES.*WARDEN_REACH/,
  );
  expect((await run('warden_http GET /; warden_fail a')).stdout).not.toContain('WARDEN_REACH');
});

sealed('a file that a failure points to is attached and masked, unless it was there before', async () => {
  const code =
    'API_TOKEN=tall-kettle-41; echo "6 jars, $API_TOKEN" >/tmp/unit.log; cd /tmp; warden_fail a "see unit.log, $OLDPWD/old.txt"';
  const { contents } = await runPlan(code, { '../old.txt': 'my own words' }, { WARDEN_ISOLATE: '1' });
  expect(contents('logs')).toContain('6 jars, ***');
  expect(contents('logs')).not.toMatch(/tall-kettle|my own words/);
});

plainTest('the console ends, and the reports begin, with a line for each red plan', async () => {
  const home = project({
    'plans/a.md': plan('for n in {1..80}; do warden_fail "shelf $n"; done'),
    'plans/b.md': plan('warden_pass b'),
    'plans/c.md': plan('# The drawer sticks.\nwarden_fail "it opens" stuck').replace('```', '# The till\n\n```'),
  });
  const lines = /\n {2}a +shelf 1 \(and 79 more\)\n {2}c +it opens: stuck\n/;
  expect((await home.warden('run')).stdout.slice(-300)).toMatch(lines);
  expect((await home.warden('report')).stdout.slice(0, 300)).toMatch(lines);
  await home.warden('report --html page.html');
  const page = home.read('../page.html');
  for (const part of ['The till', '# The drawer sticks.']) expect(page).toContain(part);
  const targets = Array.from(page.matchAll(/href="#([^"]+)"/g), ([, id]) => id);
  expect(targets.filter((id) => page.includes(`id="${id}"`))).toHaveLength(2);
});

plainTest("a failure's place is its check, and not the line that defines fail", async () => {
  const { stdout } = await runPlan('fail() { warden_fail "$@"; }\nfail a');
  expect(stdout.match(/a\.md:\d+/g)).toEqual(['a.md:7']);
});

plainTest('warden_eventually does not try a misused helper again', async () => {
  const { results, read } = await runPlan('try() { echo >>tries; warden_eq a; }; warden_eventually 30 try');
  expect([results(), read('../tries')]).toEqual([['fail _usage'], '\n']);
});
