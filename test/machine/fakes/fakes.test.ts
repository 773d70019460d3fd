import { expect } from 'vitest';
import { eitherWay, expectCases } from '../../manual/support.ts';
import { readCases, runCases } from '../../support/cases.ts';
import { plan } from '../../support/files.ts';
import { FIRST, fakedAddresses } from './support.ts';

/** It asks its provider who it is while it boots, and shows that with its flag and its clock. */
const SERVER = `fetch(process.env.PAY + '/account').then((answer) => answer.text()).then((account) =>
  require('http').createServer((_, reply) => reply.end(JSON.stringify({ account, flag: process.env.FLAG ?? 'off', year: new Date().getFullYear() })))
    .listen(process.env.PORT, '127.0.0.1'));`;
const WITH_SERVER = { first: FIRST, labels: ['needs-server'] };

const CLIENTS = {
  node: `node -e 'fetch(process.argv[1])'`,
  urllib: `/usr/bin/python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1])'`,
  requests: `/usr/bin/python3 -c 'import sys, requests; requests.get(sys.argv[1])'`,
  httpx: `/usr/bin/python3 -c 'import sys, httpx; httpx.get(sys.argv[1])'`,
  ruby: `ruby -r net/http -e 'Net::HTTP.get(URI(ARGV[0]))'`,
  browser: 'source "$WARDEN_LIB/browser.sh"; warden_browser_open',
  'warden itself': 'warden_http GET',
};

eitherWay(({ test, make, isSealed }) => {
  const faking = async (config = '', files = {}) =>
    make({ 'warden.config.sh': (await fakedAddresses(isSealed)) + config, '../server.cjs': SERVER, ...files });

  test('a mail fake with ?auth=off offers no sign-in', async () => {
    const home = await faking('WARDEN_FAKES=("$SMTP?auth=off" $SMTPS)');
    const offers = (url) => `"$(curl -sv ${url} 2>&1 | grep -c '^< 250.AUTH' || true)"`;
    await expectCases(home, { off: [`warden_eq a 0 ${offers('$SMTP')}`], on: [`warden_eq a 1 ${offers('$SMTPS')}`] });
  }, ['curl', 'openssl']);

  for (const name of ['calls', 'mail'])
    test(`fakes and their ${name}`, async () => {
      await runCases(await faking(), readCases(`machine/fakes/cases/${name}.md`), { flags: '--jobs 2' });
    }, ['curl', 'openssl']);

  test('clients in several languages trust a fake, and go round a proxy', async () => {
    const home = await faking('HTTPS_PROXY=http://127.0.0.1:9 https_proxy=http://127.0.0.1:9 NO_PROXY=intranet');
    const cases = Object.entries(CLIENTS).map(([name, client]) => [
      name,
      [`warden_fake GET "$PAY/a" 200 hello; ${client} "$PAY/a"; warden_called a '{"path":"/a"}'`],
    ]);
    const kept = ['warden_match a "^intranet,." "$no_proxy"'];
    await expectCases(home, { ...Object.fromEntries(cases), kept }, { first: FIRST });
  }, ['curl', 'ruby', 'python3', 'chromium-headless-shell']);

  test("a page gets its script from a fake, and its failure does not blame the fake's certificate", async () => {
    const code = `source "$WARDEN_LIB/browser.sh"; echo 'document.write("from the CDN")' >app.js
warden_fake GET "$PAY/app@*/app.js" 200 --file app.js -H 'Content-Type: text/javascript'
warden_fake GET "$HOOKS/" 200 "<script src=$PAY/app@2/app.js></script>" -H 'Content-Type: text/html'
warden_browser_open "$HOOKS/"; warden_page_has a 'from the CDN'; warden_fail b`;
    const home = await faking('', { 'plans/a.md': plan(FIRST + code) });
    const { output } = await home.warden('run');
    expect(home.results(), output).toEqual(['pass a', 'fail b']);
    expect(output).not.toContain('handshake');
  }, ['openssl', 'chromium-headless-shell']);

  test('secrets in calls and mail are masked, and the plan gets their values', async () => {
    const code = `warden_fake POST "$PAY/a" 200; id=$RANDOM$RANDOM$RANDOM; echo "$id" >.warden/logs/id
curl -s "$PAY/a?api_key=one$id" -H "Authorization: Bearer two$id" --json "{\\"password\\":\\"three$id\\"}"
printf 'Subject: a\\n\\nhttp://shop.example/reset?token=four%s\\n' "$id" |
  curl -s --crlf "$SMTP" -u "shop:five$id" --login-options AUTH=PLAIN --mail-rcpt a@b.example -T -
warden_mailed a '{}'; warden_eq b "http://shop.example/reset?token=four$id" "$(warden_json '.links[0]')"
echo {one,two,three,four,five}"$id"; warden_calls
warden_called c '{"json":{"password":"x"},"headers":{"authorization":"y"}}' 0; warden_mailed d '{"links":[]}' 0`;
    const home = await faking('', { 'plans/a.md': plan(FIRST + code) });
    const { output } = await home.warden('run');
    expect(home.results()).toEqual(['pass a', 'pass b', 'fail c', 'fail d']);
    const id = home.read('logs/id').trim();
    expect(output + home.contents('logs', 'runs')).not.toMatch(new RegExp(`(one|two|three|four|five)${id}`));
  }, ['curl']);

  test('standing answers serve a boot and a set-up, and each plan starts from them', async () => {
    const home = await faking(`WARDEN_SERVER_START='node server.cjs' WARDEN_REUSE=1 WARDEN_FAKES_SETUP=standing
WARDEN_SETUP='curl -sf "$PAY/account"'
standing() { ${FIRST} warden_fake GET "$PAY/account" 200 gold; warden_fake GET "$PAY/once" 200 first --times 1; }`);
    const code = `warden_eq a '[]' "$(warden_calls)"
warden_http GET /; warden_json_eq b gold .account
warden_eq c goldfirst "$(curl -s "$PAY/account" "$PAY/once")"
warden_fake GET "$PAY/account" 200 changed`;
    const each = [code, 'pass a', 'pass b', 'pass c'];
    await expectCases(home, { one: each, other: each }, WITH_SERVER);
  }, ['curl']);

  test('a call at boot that has no answer is named once, and fails no plan', async () => {
    const home = await faking("WARDEN_SERVER_START='node server.cjs'");
    const each = ['warden_http GET /; warden_contains a "no answer" "$(warden_json .account)"'];
    const { stdout } = await expectCases(home, { one: each, other: each }, WITH_SERVER);
    expect(stdout.match(/GET \S+\/account was called while no plan ran.*WARDEN_FAKES_SETUP/g)).toHaveLength(1);
  });

  test('a set-up of the fakes that fails lets no plan run', async () => {
    const config = `WARDEN_FAKES_SETUP='${FIRST} warden_fake GET https://other.example 200; true'`;
    const home = await faking(config, { 'plans/a.md': plan('warden_pass a') });
    const { status, output } = await home.warden('run');
    expect([status > 0, home.results().includes('pass a')]).toEqual([true, false]);
    expect(output).toMatch(/WARDEN_FAKES_SETUP failed.*other.example is not in WARDEN_FAKES/s);
  });

  test("a service has a plan's variables until that plan ends, and trusts a fake under a moved clock", async () => {
    const home = await faking(`WARDEN_SERVER_START='node server.cjs' WARDEN_REUSE=1
WARDEN_FAKES_SETUP='${FIRST} warden_fake GET "$PAY/account" 200 gold'`);
    const shows = (id, pattern) => `warden_http GET /; warden_json_like ${id} '${pattern}'`;
    const faketime = "LD_PRELOAD='/usr/$LIB/faketime/libfaketime.so.1' FAKETIME_DONT_FAKE_MONOTONIC=1";
    const moved = (year) => [
      `warden_service restart server ${faketime} FAKETIME='@${year}-06-01 12:00:00'
${shows('a', `{"year":${year},"account":"gold"}`)}`,
    ];
    await expectCases(
      home,
      {
        flag: [
          `warden_service start server FLAG='$(on) "it" is'; warden_service restart server
${shows('a', '{"flag":"$(on) \\"it\\" is"}')}`,
        ],
        after: [shows('a', '{"flag":"off"}')],
        past: moved(2001),
        future: moved(2060),
        wrong: [
          'warden_service restart server FLAG || :\nwarden_service stop server A=1 || :',
          'fail _usage',
          'fail _usage',
        ],
      },
      WITH_SERVER,
    );
  }, ['faketime']);
});
