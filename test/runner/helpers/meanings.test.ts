import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { readCases, runCases } from '../../support/cases.ts';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const API = 'source "$WARDEN_LIB/api.sh"\n';
const ORDER =
  '{"id":9007199254740993,"sum":50.0,"at":"2027-02-28T10:00:00+01:00","no":"2027-02-30","tag":"<b>","note":null,"lines":[{"n":1},{"n":2}]}';
const FORM = `<form action="/search"><input name="q"></form><!-- <input type=hidden name=old> -->
<form method="post" action="/session?a=1&amp;b=2"><input type="hidden" name="authenticity_token" value="a&quot;>b">
<input name="trap"><select name="realm"><option>a<option value="b" selected>B</select><input type="email" name="user[email]"><input type="password" name="user[password]"><input type="submit" name="commit" value="Log in"></form>`;

const server = createServer(async (request, response) => {
  const sent = Buffer.concat(await request.toArray()).toString();
  const form = new URLSearchParams(sent);
  const reply = (body, headers, status = 200) => response.writeHead(status, headers).end(body);
  const isRight =
    form.get('authenticity_token') === 'a">b' &&
    form.get('user[password]') === 'right & true' &&
    form.has('commit') &&
    form.get('trap') === '' &&
    form.get('realm') === 'b';
  const routes = {
    '/order': () => reply(ORDER, { location: '/7', 'set-cookie': 'theme=dark' }),
    '/echo': () => reply(JSON.stringify({ sent, ...request.headers })),
    '/token': () => reply(JSON.stringify({ token: JSON.parse(sent).email })),
    '/login': () => reply(FORM, { 'content-type': 'text/html' }),
    '/session?a=1&b=2': () =>
      reply(
        '',
        isRight ? { location: '/gone', 'set-cookie': `sid=${form.get('user[email]')}` } : { location: '/login' },
        302,
      ),
    '/lines': () => reply('{"n":1}\r\n\r\n{"n":2}\r\n', { 'content-type': 'application/jsonl' }),
    '/events': () =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(': hi\n\ndata: plain\n\ndata: {"n":\ndata: 1}\n\ndata: {"half'),
  };
  (routes[request.url] ?? (() => reply('', {}, 404)))();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close());
const SERVER_URL = `http://127.0.0.1:${server.address().port}`;

const CASES = readCases('runner/helpers/cases/meanings.md');

for (const one of CASES) test(one.name, () => runCases(project({}, { SERVER_URL }), [one]));

testWith('bwrap')('in a sandbox they give the same results', async () => {
  const config = `WARDEN_ISOLATE=1; WARDEN_REACH=(${new URL(SERVER_URL).host})`;
  await runCases(project({ 'warden.config.sh': config }, { SERVER_URL }), CASES, { labels: ['needs-server'] });
});

test('a failure names each path that differs, and a stream shows what came', async () => {
  const code = `warden_http GET /order
warden_json_like a '{"sum":5,"lines":[{"n":1},{"n":"<string>"}]}'
warden_stream /events never 0.3`;
  const [pattern, stream] = (await runPlan(API + code, {}, { SERVER_URL })).asserts();
  expect(pattern.detail).toBe('.sum: expected 5, got 50.0\n.lines[1].n: expected "<string>", got 2');
  expect(stream.detail).toContain('data: plain');
});

const APP = `const total = (order) => order.lines.length;
const jobs = { bad: 'throw new RangeError("no such currency")', slow: 'require("fs").readFileSync("/no/template")' };
if (process.argv[2]) require('fs').watch('queue', (_, job) => { try { eval(jobs[job]) } catch (error) { console.error(error) } require('fs').writeFileSync('ended', '') });
else require('http').createServer((request, response) => {
  try {
    if (request.url === '/total') total({});
    if (request.url.startsWith('/job/')) require('fs').writeFileSync('queue/' + request.url.slice(5), '');
  } catch (error) { console.error(error); response.statusCode = 500 }
  response.end(response.statusCode === 500 ? 'Something went wrong\\n'.repeat(40) : '{}');
  console.log(request.method, request.url, response.statusCode);
}).listen(process.env.PORT, '127.0.0.1');
if (process.argv[2]) require('fs').writeFileSync('watching', '');`;

for (const [request, place] of [
  ['/total', /TypeError.*\n.*at total .*app\.cjs:1/],
  ['/job/bad; warden_eventually 30 test -e ended', /RangeError: no such currency/],
  ['/job/slow; warden_eventually 30 test -e ended', /ENOENT.*\/no\/template/],
])
  testWith('bwrap')(`the bug behind ${request} is in the first 20 lines of its failure`, async () => {
    const code = `for n in {1..30}; do warden_http GET /page/$n; done; warden_skip early\nwarden_http GET ${request}
for n in {1..9}; do warden_json_eq "field $n" 1 .n; done`;
    const home = project({
      'warden.config.sh': `WARDEN_ISOLATE=1; WARDEN_SERVER_START='node app.cjs'; WARDEN_SERVICES=(worker); WARDEN_READY_TIMEOUT=10
WARDEN_WORKER_START='node app.cjs worker'; WARDEN_WORKER_READY='test -e watching'`,
      '../app.cjs': APP,
      '../queue/.keep': '',
      'plans/a.md': plan(API + code, 'needs-server'),
    });
    const { stdout } = await home.warden('run');
    const failure = stdout.slice(stdout.indexOf('FAIL')).split('\n');
    expect(failure[1]).toContain('field 1');
    expect(failure.slice(0, 20).join('\n')).toMatch(place);
    expect(stdout).not.toMatch(/GET \/page\/1\b|Nothing new|refused/);
    await home.warden('report --html page.html');
    expect(home.read('../page.html')).toMatch(/plans\/a\.md:\d+/);
  });
