import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withBox } from '../machine/sandbox/support.ts';
import { plan } from '../support/files.ts';
import { checkout } from '../support/git.ts';
import { project, ROOT } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

withBox(
  "the workflow's commands give one verdict, and a pull request's report names what changed since main",
  async () => {
    const page = readFileSync(join(ROOT, 'docs/ci.md'), 'utf8');
    const [tiers, run, merge, report] = Array.from(page.matchAll(/run: (npx .*)/g), ([, line]) =>
      line.replaceAll('npx --no ', '').replace('${{ matrix.shard }}', () => '$n'),
    );
    const cached = [...new Set(page.match(/\.warden\/runs\/\*.*/g))].join(' ');
    const home = await checkout({
      '.gitignore': 'logs/',
      'plans/a.md': plan('warden_pass stays; warden_save_state k 1', 'destructive'),
      'plans/b.md': plan('warden_check breaks test ! -e bug'),
    });
    const workflow = (name) =>
      home.shell(`mkdir -p ../cache ../${name}/artifacts; cd ../${name}
for n in 1 2 3; do
  (git clone -q ../project $n; cd $n; ${tiers} && ${run}; mkdir ../artifacts/shard-$n; cp -r .warden/{runs,logs} ../artifacts/shard-$n) &>/dev/null &
done; wait
git clone -q ../project verdict; cd verdict; mkdir .warden/runs; cp ../../cache/* .warden/runs; mv ../artifacts shards
${merge}; echo "merge exits $?"; ${report}; cp ${cached} ../../cache`);
    expect((await workflow('main')).stdout).toMatch(/Total: 2 passed[\s\S]*merge exits 0/);
    expect(home.list('../../cache')).not.toContain('state');
    home.write({ '../bug': '' });
    const red = await home.commit();
    const { stdout } = await workflow('pull');
    expect(stdout).toMatch(/merge exits 1[\s\S]*Regressions \(1\)[\s\S]*breaks/);
    const [, green, first] = /last green at (\w+), first red at (\w+)/.exec(stdout);
    expect([home.first.startsWith(green), red.startsWith(first)]).toEqual([true, true]);
    expect(home.list('../../pull/verdict/results')).toEqual(['junit.xml', 'report.html']);
  },
);

test("ten failures are annotations, and the step's summary has more", async () => {
  const home = project(
    { 'plans/a.md': plan('for n in $(seq "$N"); do warden_fail "f$n"; done') },
    { GITHUB_ACTIONS: 'true' },
  );
  const annotations = async (N) =>
    (await home.warden('run', { env: { N, GITHUB_STEP_SUMMARY: home.path(`${N}.md`) } })).stdout.match(/^::error.*/gm);
  expect(await annotations('10')).toEqual(Array(10).fill(expect.stringContaining('a.md,line=6,')));
  expect((await annotations('201')).slice(8)).toEqual([
    expect.stringMatching(/f9$/),
    expect.stringContaining('192 more failures'),
  ]);
  expect(home.read('201.md').match(/^\| fail \| .*a\.md:6/gm)).toHaveLength(200);
});

test('plans that share a service or state stay in one shard', async () => {
  const home = project({
    'plans/a.md': plan('true', 'needs-redis'),
    'plans/b.md': plan('true', 'needs-redis'),
    'plans/c.md': plan('warden_save_state k 1'),
    'plans/d.md': plan('warden_get_state k'),
  });
  const shard = async (which) =>
    (await home.warden(`run --dry-run --reporter json --shard ${which}`))
      .json()
      .plans.map(({ name }) => name)
      .join('');
  expect(await Promise.all(['1/2', '2/2'].map(shard))).toEqual(['ab', 'cd']);
});

testWith('git')('shards of different commits are not merged', async () => {
  const home = await checkout({ 'plans/a.md': plan('warden_pass a'), 'plans/b.md': plan('warden_pass b') });
  const shard = (n) => `(git clone -q . ../${n}; cd ../${n}; warden run --shard ${n}/2)`;
  const merged = await home.shell(
    `${shard(1)}; git commit -qm more --allow-empty; ${shard(2)}; warden merge ../1 ../2`,
  );
  expect([merged.status, merged.stderr, home.results()]).toEqual([1, expect.stringContaining('the commit'), []]);
});
