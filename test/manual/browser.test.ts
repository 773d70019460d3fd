import { expect } from 'vitest';
import { sealed } from '../machine/sandbox/support.ts';
import { startApp } from '../support/app.ts';
import { QUIET_CHROMIUM } from '../support/chromium.ts';
import { testWith, which } from '../support/tools.ts';
import { hide, program, putOnPath } from './path.ts';
import { eitherWay, expectCases, reaching } from './support.ts';

const first = 'source "$WARDEN_LIB/browser.sh"\n';

eitherWay(({ test, make }) => {
  test('agent-browser comes from node_modules, then PATH, then npx', async () => {
    const home = hide(make(), 'agent-browser');
    for (const path of ['bin/npx', 'bin/agent-browser', 'project/node_modules/.bin/agent-browser']) {
      const folder = program(home, path, `echo "${path} $*" >>.warden/logs/calls`);
      if (path === 'bin/npx') putOnPath(home, folder);
      await expectCases(home, {
        clicks: [`${first}warden_browser_click '#go' && warden_pass a`, ...home.results(), 'pass a'],
      });
    }
    expect(home.read('logs/calls').trim().split('\n')).toEqual([
      'bin/npx agent-browser click #go',
      'bin/agent-browser click #go',
      'project/node_modules/.bin/agent-browser click #go',
    ]);
  });

  test("the package's own program is called without its launcher, if it runs here", async () => {
    const home = make();
    const own = 'project/node_modules/agent-browser/bin/agent-browser';
    program(home, 'project/node_modules/.bin/agent-browser', 'exit 0');
    program(home, `${own}-linux-x64`, 'exit 126');
    program(home, `${own}-linux-arm64`, '[ "$2" != "#no" ]');
    await expectCases(home, {
      clicks: [`${first}set -ef; warden_browser_click '#go'; warden_browser_click '#no' || warden_pass a`],
    });
  });
});

testWith(
  'bwrap',
  'agent-browser',
  'chromium',
)("a browser's session does not carry to another sandbox", async () => {
  const app = await startApp();
  const home = sealed(
    reaching(app.URL),
    {},
    {
      ...app,
      AGENT_BROWSER_EXECUTABLE_PATH: which('chromium'),
      AGENT_BROWSER_ARGS: QUIET_CHROMIUM.join(','),
      AGENT_BROWSER_NO_VERSION_CHECK: '1',
    },
  );
  const visits = `warden_browser_open "$URL/login" form 60000
warden_check fresh warden_browser_eval_true 'document.cookie === "" && localStorage.length === 0'
warden_check marked warden_browser_eval_true '(localStorage.a = document.cookie = "a=1; max-age=999", document.cookie === "a=1")'`;
  const results = [visits, 'pass fresh', 'pass marked'];
  await expectCases(home, { one: results, other: results }, { first });
});
