import { expect, test } from 'vitest';
import { program, putOnPath } from '../../manual/path.ts';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';

test.each([
  ['jq-1.6', /warn jq is version 1\.6/],
  ['jq-1.8.1', /ok +tool: jq/],
])('doctor says whether %s is slow to start', async (version, finding) => {
  const home = project({ 'plans/a.md': plan('warden_eq a 1 "$(jq -n 1)"') });
  putOnPath(home, program(home, 'bin/jq', `echo ${version}`));
  expect(await home.warden('doctor')).toMatchObject({ status: 0, stdout: expect.stringMatching(finding) });
});
