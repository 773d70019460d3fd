import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { eitherWay } from '../manual/support.ts';
import { plan } from '../support/files.ts';
import { CLI, project, ROOT } from '../support/project.ts';
import { testWith, which } from '../support/tools.ts';

const NODES = ['node-26.8.2', 'node-26.8.1'];
const OLDER = 'node-20.20.2';

testWith(...NODES)('one build runs under the Node that made it, and under another with the same V8', async () => {
  const home = project({
    'plans/a.md': plan(`source "$WARDEN_LIB/results.sh"\nwarden_tap <<<$'1..1\\nok 1 - '"$("$WARDEN_NODE" -v)"`),
  });
  const copy = join(home.scratch, 'warden');
  for (const name of ['src', 'scripts', 'package.json'])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  execFileSync(NODES[0], ['scripts/build.mjs'], { cwd: copy });
  for (const node of NODES) {
    const through = [which(node), join(copy, 'dist', 'warden.cjs')];
    expect(await home.warden('run', { through })).toMatchObject({ status: 0, stderr: '' });
  }
  expect(home.results()).toEqual(['pass v26.8.2', 'pass v26.8.1']);
});

testWith(OLDER)('an older Node is refused before anything runs', async () => {
  const home = project({ 'plans/a.md': plan('warden_pass a') });
  const { status, output } = await home.warden('run', { through: [which(OLDER), CLI] });
  expect([status, output]).toEqual([2, 'warden: warden needs Node 26 or later, and this is Node 20.20.2\n']);
});

eitherWay(({ test, make }) => {
  test('plans get an older Node that is first on PATH, and their warden command keeps its own', async () => {
    const home = make({ 'plans/a.md': plan('warden_eq app v20.20.2 "$(node -v)"; warden_check own warden --version') });
    const folder = join(home.root, 'bin');
    mkdirSync(folder);
    symlinkSync(which(OLDER), join(folder, 'node'));
    const { output } = await home.warden('run', { env: { PATH: folder + delimiter + process.env.PATH } });
    expect(home.results(), output).toEqual(['pass app', 'pass own']);
  }, [OLDER]);
});
