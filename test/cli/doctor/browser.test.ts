import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const INSTALLED = '../node_modules/.bin/agent-browser';
const plans = (helper) => ({ 'plans/a.md': plan(`source "$WARDEN_LIB/browser.sh"\n${helper} x && warden_pass a`) });

async function doctor(program, helper = 'warden_browser_open') {
  const home = project({ ...plans(helper), [INSTALLED]: `#!/bin/sh\n${program}` });
  chmodSync(home.path(INSTALLED), 0o755);
  return (await home.warden('doctor')).stdout;
}

testWith('agent-browser')('doctor accepts the agent-browser that the helpers are tested with', async () => {
  expect((await project(plans('warden_browser_wait')).warden('doctor')).stdout).toMatch(
    /ok +agent-browser .* new enough/,
  );
});

test("doctor judges the project's own agent-browser, where a plan needs its flags", async () => {
  for (const version of ['0.41.1', '0.9.4'])
    expect(await doctor(`echo agent-browser ${version}`)).toMatch(
      /FAIL agent-browser .* too old.*0\.41\.2.*\n +Fix: npm .*agent-browser@0\.41\.2/,
    );
  expect(await doctor('echo agent-browser 0.100.0')).toContain('0.100.0 is new enough');
  expect(await doctor('echo needs Node 24.0.0 >&2; exit 1')).toMatch(/FAIL .*no version: needs Node/);
  expect(await doctor('echo agent-browser 0.41.1', 'warden_browser_eval_true')).not.toContain('too old');
});
