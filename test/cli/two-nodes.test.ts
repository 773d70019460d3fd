import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { plan } from '../support/files.ts';
import { project, ROOT } from '../support/project.ts';
import { testWith, which } from '../support/tools.ts';

const NODES = ['node-26.8.2', 'node-26.8.1'];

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
