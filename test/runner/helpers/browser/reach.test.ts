import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { eitherWay, expectCases, reaching } from '../../../manual/support.ts';
import { freePort } from '../../../support/processes.ts';
import { project } from '../../../support/project.ts';
import { testWith } from '../../../support/tools.ts';
import { PRELUDE, pagePlan, site } from './site.ts';

const BROWSER = 'chromium-headless-shell';
const AS_PAGES = { first: PRELUDE, labels: ['needs-server'] };

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

for (const program of [BROWSER, 'chromium'])
  testWith('bwrap', program)(
    `a sealed page in ${program} reaches what its plan reaches, and nothing else`,
    async () => {
      let hits = 0;
      const mine = await listening(createServer().on('connection', (socket) => socket.destroy(void hits++)));
      const listed = `http://127.0.0.1:${await listening(createServer((_, reply) => reply.end('listed')))}`;
      const udp = createSocket('udp4').on('message', () => hits++);
      await once(udp.bind(0, '127.0.0.1'), 'listening');
      onTestFinished(() => udp.close());
      const tries = `const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udp.address().port}" }] });
peer.createDataChannel("a"); peer.setLocalDescription();
Promise.allSettled([
  fetch("http://localhost:${mine}/"), fetch("http://127.0.0.1:${mine}/"),
  new Promise((done) => (new WebSocket("ws://127.0.0.1:${mine}/").onclose = done)),
  new Promise((done) => (peer.onicegatheringstatechange = () => peer.iceGatheringState === "complete" && done())),
]).then(() => true)`;
      const home = project(site(`WARDEN_ISOLATE=1 WARDEN_BROWSER=${program}\n${reaching(listed)}`));
      const { stdout } = await expectCases(
        home,
        {
          tries: [`show '<p>a'; warden_check a warden_browser_eval_true '${tries}'`],
          listed: [`warden_browser_open ${listed}; warden_page_has a listed`],
          opens: [`warden_browser_open http://127.0.0.1:${mine}`, 'fail _error'],
        },
        AS_PAGES,
      );
      expect(hits).toBe(0);
      expect(stdout).toMatch(/kept out by the sandbox.*WARDEN_REACH/);
    },
  );

eitherWay(({ test, make }) => {
  test("a self-signed certificate is accepted only at the project's own addresses", async () => {
    const { root } = project();
    const request = 'req -x509 -nodes -newkey rsa:2048 -subj /CN=x -keyout key -out cert';
    await execa('openssl', request.split(' '), { cwd: root });
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(`${root}/${name}`));
    const serve = async () =>
      `https://127.0.0.1:${await listening(createTlsServer({ key, cert }, (_, r) => r.end('hi')))}`;
    const [own, other] = [await serve(), await serve()];
    const home = make(site(`APP_URL=${own}\n${reaching(own, other)}`));
    const cases = {
      own: ['warden_browser_open /; warden_page_has a hi'],
      other: [`warden_browser_open ${other}`, 'fail _error'],
    };
    expect((await expectCases(home, cases, AS_PAGES)).stdout).toContain('its certificate is not trusted');
  }, [BROWSER, 'openssl']);

  test('a path is under APP_URL only where that is there', async () => {
    const isUnder = (url) => pagePlan(`warden_browser_open /; warden_page_has a "port \${${url}##*:}"`);
    for (const [config, url] of [
      ["WARDEN_APP_START='node server.cjs'", 'APP_URL'],
      [`APP_URL=http://127.0.0.1:${await freePort()}`, 'SERVER_URL'],
      ['APP_URL=https://shop.example', 'SERVER_URL'],
    ]) {
      const home = make({ ...site(config), ...isUnder(url) });
      expect((await home.warden('run')).output, config).toContain('1 passed, 0 failed');
    }
  }, [BROWSER]);
});

testWith('bwrap')("warden up --publish opens the server on loopback, beside the user's own", async () => {
  const taken = await listening(createServer((_, reply) => reply.end('mine')));
  for (const port of [taken, await freePort()]) {
    const home = project({ ...site(`SERVER_URL=http://localhost:${port}`), ...pagePlan('true') });
    const up = home.start('up a --publish', { input: null });
    up.child.stdin.write('echo ready\n');
    await up.until(/ready/);
    const url = new URL(/Open the server at (\S+)/.exec(up.text.stderr)[1]);
    expect(await (await fetch(url)).text()).toBe(`port ${port}`);
    expect(url.port === String(port)).toBe(port !== taken);
    up.child.stdin.end();
    expect((await up.done).status).toBe(0);
    await expect(fetch(url)).rejects.toThrow();
  }
});
