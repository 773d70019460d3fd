import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, ROOT } from './support/project.ts';

const importing = (path) => `import '${path}';`;

async function lint(files) {
  const home = project(Object.fromEntries(Object.entries(files).map(([path, text]) => [`../src/${path}`, text])));
  return home.shell(`node '${join(ROOT, 'scripts/check-imports.mjs')}' src`);
}

test('a folder may import those below it', async () => {
  const files = { 'cli/a.ts': importing('../base/b.ts'), 'base/b.ts': '' };
  expect(await lint(files)).toMatchObject({ status: 0, stderr: '' });
});

test.each([
  ['an import from above', { 'base/a.ts': importing('../cli/b.ts'), 'cli/b.ts': '' }, /above its own/],
  ['an eighth folder', { 'tools/a.ts': '' }, /is in none of/],
  ['two files in a circle', { 'base/a.ts': importing('./b.ts'), 'base/b.ts': importing('./a.ts') }, /circle/],
  [
    'two sub-folders in a circle, though no files are',
    {
      'runner/x/a.ts': importing('../y/b.ts'),
      'runner/y/b.ts': '',
      'runner/y/deep/c.ts': importing('../../x/d.ts'),
      'runner/x/d.ts': '',
    },
    /circle/,
  ],
])('the lint refuses %s', async (_, files, message) => {
  expect(await lint(files)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
});
