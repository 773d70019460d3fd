import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../support/files.ts';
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
  'bwrap',
)("the tutorial's commands do what it says", async () => {
  const commands = Array.from(read('docs/tutorial.md').matchAll(/^(`{3,})sh\n([\s\S]*?)^\1$/gm), (block) => block[2]);
  const home = project({ '../../.gitconfig': '[user]\nname = test\nemail = test@example.com' });
  const { status, stdout, stderr } = await home.shell(`set -e\n${commands.join('')}`);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /The run failed, as it should[\s\S]*Regressions \(1\)[\s\S]*last green at \w+, first red at \w+/,
  );
  const [broken, after] = stdout.split('The run failed, as it should');
  expect(broken).toContain('[{"who":"Grace"}]');
  expect(
    after
      .split(/^Total: /m)
      .find((run) => /^PASS /m.test(run))
      .match(/^(PASS|FAIL) \S+/gm),
  ).toEqual(['PASS 03-list']);
  expect(stdout).toMatch(/Merged 2 shards\.\nTotal: 4 passed, 0 failed, 0 skipped/);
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

test('the reference is current; `npm run reference` writes it anew', async () => {
  await expect((await project().warden('help --markdown')).stdout).toMatchFileSnapshot(join(ROOT, 'docs/reference.md'));
});

const SOURCE = readdirSync(join(ROOT, 'src'), { recursive: true })
  .filter((name) => /\.(ts|sh)$/.test(name))
  .map((name) => read(`src/${name}`))
  .join('\n');

test('each heading of the troubleshooting page is a message that warden has', () => {
  const messages = read('docs/troubleshooting.md').match(/(?<=^### ).*/gm);
  expect(messages.filter((message) => !SOURCE.includes(message))).toEqual([]);
});

test('the manual names every variable in the source, and every helper', () => {
  const source = (pattern) => SOURCE.match(pattern);
  const own = /_(CHANNEL|CONTEXT|ENV_SOURCED|JOURNAL|NODE|PLAN_BASH_ENV|PRIVATE|SANDBOX_FILE|SEALED|TRY|AUTH_BASIC)$/;
  const manual = PAGES.slice(2).map(read).join('');
  const names = new Set([...source(/\bWARDEN_[A-Z]\w+/g), ...source(/(?<=name: ')warden_\w+/g)]);
  expect([...names].filter((name) => !own.test(name) && !manual.includes(name))).toEqual([]);
});

test('help explains a topic or a command, and suggests one for a slip', async () => {
  const help = async (words) => (await project().warden(`help ${words}`.trim())).output;
  expect(await help('helpers')).toMatch(/source "\$WARDEN_LIB\/api.sh"\n {2}warden_http method url/);
  expect(await help('citations gate')).toContain('--margin');
  expect(await help('')).toContain('Commands:');
  expect(await help('helper')).toMatch(/no help on 'helper'.*helpers/);
});

test('--jobs auto is a job for each core', async () => {
  const home = project({ 'plans/a.md': plan('warden_pass a') });
  await home.warden('run --jobs auto');
  expect(home.record().jobs).toBe(availableParallelism());
});
