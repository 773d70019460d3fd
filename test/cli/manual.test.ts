import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { database } from '../support/database.ts';
import { project, ROOT } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const PAGES = ['README.md', 'CHANGELOG.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith('.md'),
);
const read = (page) => readFileSync(join(ROOT, page), 'utf8');

testWith(
  'postgres',
  'psql',
  'curl',
  'git',
)("the tutorial's commands do what it says", async () => {
  const commands = Array.from(read('docs/tutorial.md').matchAll(/^(`{3,})sh\n([\s\S]*?)^\1$/gm), (block) => block[2]);
  const db = await database();
  const home = project(
    { '../../.gitconfig': '[user]\nname = test\nemail = test@example.com' },
    { DATABASE_URL: db.url },
  );
  const { status, stdout, stderr } = await home.shell(`set -e\n${commands.join('')}`);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /The run failed, as it should[\s\S]*Regressions \(1\)[\s\S]*last green at \w+, first red at \w+/,
  );
  expect(stdout).toMatch(/Merged 2 shards\.\nTotal: 4 passed, 0 failed, 0 skipped/);
  expect(await db.query("select to_regclass('guests') as guests")).toEqual([{ guests: null }]);
});

test.each(PAGES)('every link of %s leads to a file and a heading', (page) => {
  const broken = Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)).filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      if (!existsSync(join(ROOT, target))) return true;
      const anchors =
        anchor &&
        Array.from(read(target).matchAll(/^#+ (.*)/gm), ([, title]) =>
          title
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
        );
      return anchor && !anchors.includes(anchor);
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
