import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { plan } from '../support/files.ts';
import { checkout } from '../support/git.ts';
import { ROOT } from '../support/project.ts';
import { registryVariables } from '../support/registry.ts';
import { testWith, which } from '../support/tools.ts';

/** This limit only ends a hang. It is long because an install may have to fetch every dependency. */
const LIMIT = 600_000;
const read = (name) => readFileSync(join(ROOT, name), 'utf8');
/** The files are named one by one, so that no private file of this checkout is copied. */
const SOURCE = [
  ...JSON.parse(read('package.json')).files.filter((name) => name !== 'dist'),
  ...'src scripts package.json package-lock.json tsconfig.json .npmrc .gitignore .pre-commit-hooks.yaml'.split(' '),
];

/** Makes a project, and beside it a repository `../warden`. That is a copy, since `prepare` rebuilds dist/. */
async function besideWarden(files) {
  const home = await checkout({
    '../../.npmrc': 'prefer-offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
    '../package.json': '{"name":"shop"}',
    '../.gitignore': 'node_modules/',
    ...files,
  });
  const copy = join(home.scratch, 'warden');
  for (const name of SOURCE) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  Object.assign(home.env, registryVariables());
  const sh = async (script) => {
    const { status, stdout, output } = await home.shell(`set -e\n${script}`);
    expect(status, output).toBe(0);
    return stdout;
  };
  await sh('cd ../warden; git init -q; git add .; git commit -qm first; git tag pinned');
  return { ...home, sh, url: `git+file://${copy}` };
}

/** Tries what is not bundled, and so could be missing from an install: the shell's libraries, jq and the skill. */
async function expectToWork(home) {
  await home.sh('npx --no warden init --skill');
  home.write({ 'plans/json.md': plan(`source "$WARDEN_LIB/api.sh"; warden_json_eq jq 3 add '[1,2]'`) });
  await home.sh('npx --no warden run');
  expect(home.results()).toEqual(['pass starts in the project root', 'pass jq']);
  expect(home.read('../.agents/skills/warden/SKILL.md')).toBe(read('skills/warden/SKILL.md'));
}

testWith('registry', 'git')(
  'a tarball installs with no flag, and runs',
  async () => {
    const home = await besideWarden();
    symlinkSync(join(ROOT, 'node_modules'), join(home.scratch, 'warden/node_modules'));
    await home.sh(
      'name=$(cd ../warden && npm pack); rm -r ../warden/{src,dist}; npm install --save-dev "../warden/$name"',
    );
    await expectToWork(home);
  },
  LIMIT,
);

testWith('registry', 'git')(
  'a git URL installs the version that its tag pins, and runs',
  async () => {
    const home = await besideWarden();
    await home.sh('cd ../warden; git rm -rq src; git commit -qm later');
    const [command] = /^npm install .*? URL/m.exec(read('docs/home.md'));
    await home.sh(command.replace('URL', `'${home.url}#pinned'`));
    await expectToWork(home);
  },
  LIMIT,
);

testWith('registry', 'git')(
  'a global install from git says that it needs --install-links',
  async () => {
    const home = await besideWarden();
    const install = `npm install --global --prefix ../global --allow-git=all '${home.url}'`;
    expect(await home.shell(install)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('add --install-links'),
    });
  },
  LIMIT,
);

testWith(
  'registry',
  'git',
  'pre-commit',
  'node-20.20.2',
)(
  "the manual's hook checks the staged plans under pre-commit",
  async () => {
    const home = await besideWarden({ 'plans/unstaged.md': plan('psql "$DATABASE_URL"') });
    const [, hook] = /```yaml\n(repos:[\s\S]*?)```/.exec(read('docs/ci.md'));
    // Without `node: system`, pre-commit may download a Node.
    const config = `default_language_version: {node: system}\n${hook}`
      .replace('URL-OF-THIS-REPOSITORY', '../warden')
      .replace('A-TAG-OR-COMMIT', 'pinned');
    const commit = async (files) => {
      const paths = Object.keys(files).map((name) => `.warden/${name}`);
      return home.write(files).shell(`git add ${paths.join(' ')} && PATH=~/bin:$PATH git commit -qm change`);
    };
    // pre-commit prefers a program named nodejs, which is often the system's own and older.
    mkdirSync(join(home.scratch, 'bin'));
    symlinkSync(which('node-20.20.2'), join(home.scratch, 'bin', 'nodejs'));
    await home.sh('pre-commit install');
    const unlabelled = { 'plans/a.md': plan('psql "$DATABASE_URL"') };
    const refused = await commit({ '../.pre-commit-config.yaml': config, '../README.md': '# Shop', ...unlabelled });
    expect([refused.status, refused.output]).toEqual([1, expect.stringMatching(/a\.md.*needs-postgres[\s\S]*1 plan:/)]);

    await commit({ '../.pre-commit-config.yaml': config.replace('--strict', '--strict, --fix') });
    expect([home.read('plans/a.md'), home.read('../TIERS.md')]).toEqual([
      expect.stringContaining('tier: needs-postgres'),
      expect.stringMatching(/\| a \| needs-postgres [\s\S]*\| unstaged \| hermetic /),
    ]);
    expect(await home.sh('git add .; git commit -qm change 2>&1')).toMatch(/warden check-tiers\.+Passed/);
  },
  LIMIT,
);
