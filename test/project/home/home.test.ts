import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project, runPlan } from '../../support/project.ts';

describe('finding the home', () => {
  const WHERE = plan('warden_pass "$WARDEN_DIR $PROJECT_ROOT $PWD"');

  test('the nearest .warden/ above, past a plans/ that has no tiers', async () => {
    const home = project({ 'plans/a.md': WHERE, '../deep/plans/roadmap.md': '# Roadmap' });
    await home.warden('run', { cwd: join(home.root, 'deep') });
    expect(home.results()).toEqual([`pass ${home.root}/.warden ${home.root} ${home.root}`]);
  });

  test('a folder with tiered plans is its own root, from inside or by --home', async () => {
    const home = project({ 'plans/outer.md': WHERE, '../own/plans/a.md': WHERE });
    const own = join(home.root, 'own');
    await home.warden('run', { cwd: own });
    await home.warden('run --home own');
    expect(home.records('../own/runs/asserts.jsonl').map(({ name }) => name)).toEqual(
      Array(2).fill(`${own} ${own} ${own}`),
    );
  });

  test('with none, the error says how to make one', async () => {
    expect(await project().warden('run')).toMatchObject({ status: 2, stderr: expect.stringContaining('warden init') });
  });

  test("inside a plan, a command uses the plan's home from any folder", async () => {
    const { results, state } = await runPlan('cd /; warden state set k v; warden_pass "$(warden list)"');
    expect([results(), state()]).toEqual([['pass a  hermetic  []'], { k: 'v' }]);
  });
});

describe('the config', () => {
  const CONFIG =
    'PLAIN=one\nLIST=(a "b c")\ndeclare -A MAP=([k]=v)\nhelper() { echo fn; }\n[ -f nope ] && source nope\n';

  test.each([
    ['as written', CONFIG],
    ['with CRLF and a BOM', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`],
  ])('reaches plans whole, %s', async (_, config) => {
    const { results } = await runPlan('warden_pass "$PLAIN ${LIST[1]} ${MAP[k]} $(helper)"', {
      'warden.config.sh': config,
    });
    expect(results()).toEqual(['pass one b c v fn']);
  });

  test.each(['A=1\nif then', 'A=1\nnot-a-command\nB=2', 'A=1\nexit 0', 'A=1\nsource ./missing\nB=2'])(
    '%j is refused',
    async (config) => {
      const { status, stderr, exists } = await runPlan('warden_pass a', { 'warden.config.sh': config });
      expect([status, stderr, exists('runs')]).toEqual([2, expect.stringContaining('does not source cleanly'), false]);
    },
  );

  test('may have extended patterns, false tests and a value too large to export', async () => {
    const config =
      'shopt -s extglob\nis_ci() { case $1 in @(ci|test)) echo yes ;; esac; }\nload() { [ -f nope ] && source nope; }\nload; n=0; ((n++))\nprintf -v BIG %0200000d 0';
    expect((await runPlan('warden_pass "$(is_ci ci) $n ${#BIG}"', { 'warden.config.sh': config })).results()).toEqual([
      'pass yes 1 200000',
    ]);
  });

  test('DESTRUCTIVE=1 makes every run need the flag', async () => {
    const { status, warden } = await runPlan('warden_pass a', { 'warden.config.sh': 'DESTRUCTIVE=1' });
    expect([status, (await warden('run --yes')).status]).toEqual([2, 0]);
  });

  test('a failing preflight warns, or under --strict ends the run; a runtime check only warns', async () => {
    const { status, stdout, warden, write, results } = await runPlan('warden_pass a', {
      'warden.config.sh': 'PREFLIGHT=("echo down; false")',
    });
    expect([status, stdout]).toEqual([0, expect.stringMatching(/Warning: preflight .* failed \(status 1\): down/)]);
    expect([(await warden('run --strict')).status, results()]).toEqual([1, ['pass a']]);
    write({ 'warden.config.sh': 'RUNTIME_CHECKS=(false)' });
    expect(await warden('run --strict')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Warning: runtime check'),
    });
  });
});

describe('the env file', () => {
  const ENV = {
    'env/secrets.local.example.sh': 'export A_KEY=""\nexport CLASH=""\n',
    'env/ci-env.template.sh': 'export DERIVED="${#A_KEY}"\nexport CLASH=template\nexport MODE=template\n',
  };
  const SECRETS = '../../.config/robin/warden-secrets.sh';
  const REPORTS = 'source "$WARDEN_ENV_FILE"\nwarden_pass "$DERIVED $CLASH"\nls -l "$WARDEN_ENV_FILE" >listing';

  test.each([
    ['as written', 'export A_KEY=abc123xyz\nCLASH=won\n'],
    ['with CRLF and a BOM', '\ufeffexport A_KEY=abc123xyz\r\nCLASH=won\r\n'],
  ])('is private, outside the checkout and gone afterwards, with secrets %s', async (_, secrets) => {
    const { results, read, list, scratch, stdout } = await runPlan(
      REPORTS,
      { ...ENV, [SECRETS]: secrets },
      { MODE: 'caller' },
    );
    expect(results()).toEqual(['pass 9 won']);
    expect(read('../listing')).toMatch(new RegExp(`^-rw-------.* ${scratch}/tmp/`));
    expect(list('../../tmp')).toEqual([]);
    expect(stdout).toContain('The env file overrides MODE');
  });

  test('without the secrets, nothing runs and the fix is printed', async () => {
    const { status, stderr, exists, warden } = await runPlan(REPORTS, ENV, { A_KEY: 'abc' });
    expect([status, exists('runs')]).toEqual([3, false]);
    expect(stderr).toMatch(
      /mkdir -p .*\n.*cp .*secrets.local.example.sh .*\n.*chmod 600[\s\S]*set CLASH in the environment/,
    );
    for (const command of ['list', 'check-tiers', 'state']) expect((await warden(command)).status).toBe(0);
  });

  test('the environment may supply them all, and empty counts', async () => {
    expect((await runPlan(REPORTS, ENV, { A_KEY: '', CLASH: 'env' })).results()).toEqual(['pass 0 env']);
  });

  test('a broken secrets file is named by line, and not quoted', async () => {
    const { status, stderr } = await runPlan(REPORTS, { ...ENV, [SECRETS]: 'CLASH=x\nA_KEY= hunter2hunter2\n' });
    expect([status, stderr]).toEqual([3, expect.stringContaining('warden-secrets.sh:2')]);
    expect(stderr).not.toContain('hunter2');
  });

  test('is empty in a home with no env/', async () => {
    expect((await runPlan('warden_pass "size $(($(wc -c <"$WARDEN_ENV_FILE")))"')).results()).toEqual(['pass size 0']);
  });
});

describe("a project's lib/", () => {
  const LIB = {
    'lib/assert.sh': `warden_pass() { echo "WARDEN_RESULT pass $1"; echo old >>"$WARDEN_DIR/runs/asserts.jsonl"; }
warden_fail() { echo "WARDEN_RESULT fail $1"; }
our_check() { warden_pass "$1"; }`,
    'lib/seed.sh': 'seed() { warden_pass seeded; }',
  };

  test('keeps its own functions and our recording', async () => {
    const { status, results } = await runPlan(
      'source "$WARDEN_LIB/assert.sh"\nsource "$WARDEN_LIB/seed.sh"\nour_check "two words"; seed; x=$(warden_fail hidden)',
      LIB,
    );
    expect([status, results()]).toEqual([1, ['pass two words', 'pass seeded', 'fail hidden']]);
  });

  test("finds the project's root from its own path", async () => {
    const files = { 'lib/root.sh': 'ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)' };
    const { results, root } = await runPlan('source "$WARDEN_LIB/root.sh"; warden_pass "$ROOT"', files);
    expect(results()).toEqual([`pass ${root}`]);
  });
});
