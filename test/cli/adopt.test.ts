import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const fenced = (code, tag = 'bash') => `\`\`\`${tag}\n${code}\n\`\`\`\n\n`;
const COUNTERS = `PASS=0; FAIL=0
pass() { PASS=$((PASS+1)); echo "ok $1"; }
fail() {
  FAIL=$((FAIL+1)); echo "not ok $1"
}
function skip { shift; }`;
const CHECKS = 'pass adds; fail totals "got 2"; skip refunds';

test.each([
  ['its own counters', { 'a.md': `# Old\n\n${fenced(COUNTERS)}${fenced(`${CHECKS}\nexit "$FAIL"`)}` }],
  ['a BOM and CRLF', { 'a.md': `\ufeff${fenced(`${COUNTERS}\n${CHECKS}\n[ "$FAIL" = 0 ]`)}`.replaceAll('\n', '\r\n') }],
  ['an indented fence', { 'deep/a.md': fenced(COUNTERS).replace(/^/gm, '  ') + fenced(CHECKS) }],
  ['other front matter', { 'a.md': `---\ntitle: Old\n---\n${fenced(`${COUNTERS}\n${CHECKS}`)}` }],
  [
    'counters of other shapes',
    { 'a.md': fenced(`pass() (echo "$*"); _fail() { :; }; fail() { _fail "$@"; }; skip() { :; }\n${CHECKS}`) },
  ],
  ["the old runner's counters", { 'a.md': fenced(`#!/bin/bash\n${CHECKS}`) }],
  [
    'a shared file',
    {
      'a.md': fenced(`source "$(dirname "$0")/assert.sh"\n${CHECKS}`),
      'assert.sh': `source "$(dirname "\${BASH_SOURCE[0]}")/more.sh"\n${COUNTERS}`,
      'more.sh': ':',
    },
  ],
])('a plan with %s records its results', async (_, old) => {
  const files = Object.fromEntries(
    Object.entries({ ...old, 'README.md': fenced('false') }).map(([name, text]) => [`../uat/${name}`, text]),
  );
  const home = project(files);
  expect(await home.warden('adopt uat')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Nothing is left'),
  });
  expect((await home.warden('check-tiers --strict')).stdout).toContain('1 plan: ');
  await home.warden('run');
  expect(home.results()).toEqual(['pass adds', 'fail totals', 'skip refunds']);
  expect(Object.keys(files).map(home.read)).toEqual(Object.values(files));
});

test('adopt labels a plan, and lists what is left with the lines of its copy', async () => {
  const code = `${COUNTERS}
curl -s localhost:3000/a && pass "it answers" || fail "it answers" down
curl -s http://127.0.0.1:4999/b
if psql "$DATABASE_URL"; then pass "it is stored"
else fail "it is missing"; fi
echo "PASS: $PASS FAIL: $FAIL"`;
  const text = `## How to run\n\n${fenced('./run.sh a')}## Checks\n\n${fenced(code)}- ${fenced('pass nested').replace(/\n/g, '\n  ')}`;
  const home = project({ '../uat/a.md': text, '../package.json': '{"scripts":{"start":"x --port 3000"}}' });
  const { stdout } = await home.warden('adopt uat');
  const lines = home.read('plans/a.md').split('\n');
  expect(lines.slice(0, 4)).toEqual(['---', 'tier: needs-server', 'requires: [needs-postgres]', '---']);
  expect(Array.from(stdout.matchAll(/a\.md:(\d+): /g), ([, line]) => lines[line - 1])).toEqual([
    '```bash',
    '- ```bash',
    'curl -s http://127.0.0.1:4999/b',
  ]);
});

test('no failure goes unrecorded, no illustration runs, and a shared file gives labels', async () => {
  const home = project({
    '../uat/a.md':
      fenced(
        `fail() { echo "$? $1" >seen; ((++BAD)); }; pass() { :; }\npass a; (exit 7) || fail b; false || BAD=$((BAD + 1))`,
      ) + fenced('touch ran || { fail c; }', 'sh'),
    '../uat/b.md': fenced('pass d || fail d', 'shell'),
    '../uat/c.md': fenced('source uat/lib.sh; get && pass e || fail e'),
    '../uat/lib.sh': 'BASE=http://localhost:9\nget() { curl "$BASE"; }\nwipe() { dropdb a; }',
  });
  const { stdout } = await home.warden('adopt uat');
  expect(stdout).toMatch(/a\.md:11: this block has checks and does not run[\s\S]*b\.md:6: this block is now tagged/);
  expect(home.read('plans/c.md')).toContain('tier: needs-server');
  await home.warden('run a b --no-isolate --jobs 1');
  expect(home.results()).toEqual(['pass a', 'fail b', 'fail counted in BAD', 'pass d']);
  expect([home.read('../seen'), home.exists('../ran')]).toEqual(['7 b\n', false]);
});

test('a failure that goes round `fail` is recorded, or else listed', async () => {
  const start = (fail) => `pass() { :; }; fail() { ${fail}; }; pass a || fail a\n`;
  const home = project({
    '../uat/a.md': fenced(`FLAG=0; ${start('FLAG=1')}own() { local FLAG; FLAG=1; }; own; false || FLAG=1`),
    '../uat/b.md': fenced(`${start('((N++))')}n=0; N=$((N + n)); n=2; ((N += n))`),
    '../uat/c.md': fenced(`declare -A C; ${start('((C[f]++))')}((++C[f]))`),
    '../uat/d.md': fenced(`record() { :; }; ${start('record BAD "$1"')}record BAD b\nbash uat/more.sh`),
    '../uat/more.sh': '. uat/common.sh; same 1 2',
    '../uat/common.sh': 'fail() { :; }; same() { [ $1 = $2 ] || fail same; }',
  });
  const { stdout } = await home.warden('adopt uat');
  expect(stdout).toMatch(
    /d\.md:9: this script's pass and fail record nothing[\s\S]*d\.md:8: this line does what `fail` does/,
  );
  await home.warden('run a b c --no-isolate --jobs 1');
  expect(home.results().filter((one) => one !== 'pass a')).toEqual([
    'fail flagged by FLAG=1',
    'fail counted in N',
    'fail counted in C[f]',
  ]);
});

test('adopt overwrites nothing, and names what it cannot take', async () => {
  const home = project({
    '../uat/a.md': fenced(CHECKS),
    '../uat/b.md': Buffer.from([0xe9]),
    'plans/a.md': 'mine',
    '../empty/README.md': '',
  });
  const { status, stdout } = await home.warden('adopt uat');
  expect([status, stdout, home.read('plans/a.md')]).toEqual([
    1,
    expect.stringMatching(/b\.md is not UTF-8[\s\S]*another plans\/a\.md/),
    'mine',
  ]);
  for (const folder of ['empty', 'absent', '.warden/plans'])
    expect((await home.warden(`adopt ${folder}`)).status).toBe(2);
});
