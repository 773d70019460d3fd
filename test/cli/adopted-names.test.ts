import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const COUNTERS = 'set -u; pass() { echo "ok $1"; }; fail() { echo "not ok $1"; }; skip() { echo "skipped $1"; }';
const old = (code, after = '') => `# Old\n\n\`\`\`bash\n${code}\n\`\`\`\n${after}`;
const UNSEALED = { WARDEN_ISOLATE: '0' };

/** Adopts the code, and returns the results of a run in which `works` succeeds and of one in which it fails. */
async function bothWays(code, files = {}) {
  const start = `${COUNTERS}; id=$RANDOM$RANDOM; works() { [ "$WORKS" = yes ]; }`;
  const home = project({ '../uat/a.md': old(`${start}\n${code}`), ...files }, UNSEALED);
  await home.warden('adopt uat');
  await home.warden('run --no-isolate', { env: { WORKS: 'yes' } });
  const green = home.results();
  await home.warden('run --no-isolate', { env: { WORKS: 'no' } });
  return { home, green, red: home.results().slice(green.length) };
}

test.each([
  ['&& and ||', 'works && pass "it opens" || fail "it is shut"', ['it opens']],
  ['the failure first', '! works && fail shut || pass opens', ['opens']],
  ['a fresh id', 'works && pass "order $id is placed at $(date +%N)" || fail "no order"', ['order … is placed at …']],
  ['elif', 'if works; then pass opens; elif false; then fail stuck; else fail "shut $id"; fi', ['opens']],
  ['case', 'case $WORKS in maybe) pass ajar ;; yes) pass opens ;; *) fail shut ;; esac', ['ajar']],
  ['two checks in a branch', 'if works; then pass a; pass b; else fail x; fail y; fi', ['a', 'b']],
  ['a nested choice', 'if works; then pass opens; else true && fail shut || fail stuck; fi', ['opens']],
  ['an early return', 'door() { works || { fail shut; return; }; pass opens; }; door', ['opens']],
  ['polling', 'poll() { for _ in 1 2; do works && { pass comes; return; }; done; fail late; }; poll', ['comes']],
  [
    'a loop over fixed words',
    'for jar in jam tea; do works && pass "$jar is there" || fail "no $jar"; done',
    ['jam is there', 'tea is there'],
  ],
  [
    'a loop over fresh ids',
    'printf "%s\\n" "a$id" "b$id" | while read -r jar; do works && pass "jar $jar" || fail "no $jar"; done',
    ['jar …', 'jar … (2)'],
  ],
  [
    'a function that is given the name',
    `same() { local what=$1; if works; then pass "$what"; else fail "$what: got $id"; fi; }
lid() { same "the lid of $1"; }
same "it opens"; same "jar $id"; lid tea; lid "jam $id"`,
    ['it opens', 'jar …', 'the lid of tea', 'the lid of jam …'],
  ],
  ['a title in a variable', 'title=opens; works && pass "$title" || fail "$title: $id"', ['opens']],
  ['a message in a variable', 'text="jar $id is made"; works && pass "$text" || fail no', ['jar … is made']],
  [
    'shifted arguments',
    'same() { shift; local what=$1; works && pass "$what" || fail no; }; same "/$id" opens; same 1 "jar $id"',
    ['opens', 'jar …'],
  ],
  ['a fixed list', 'JARS=(jam tea); for jar in "${JARS[@]}"; do works && pass "$jar" || fail no; done', ['jam', 'tea']],
  ['words before a return', 'f() { if ! works; then fail shut; echo why; return; fi; pass opens; }; f', ['opens']],
  ['subshells', 'for _ in 1 2; do (works && pass "jar $id" || fail no); done', ['jar …', 'jar … (2)']],
  ['a trap', `trap 'works && pass "jar $id is gone" || fail left' EXIT`, ['jar … is gone']],
  ['a child shell', `export -f pass fail works; bash -c 'works && pass opens || fail opens'`, ['opens']],
  ['quotes', `works && pass 'a "$5" \`jar\` \\ '"$id" || fail no`, ['a "$5" `jar` \\ …']],
])('a check with %s keeps one name', async (_, code, names) => {
  const { green, red } = await bothWays(code);
  expect({ green, red }).toEqual({
    green: names.map((name) => `pass ${name}`),
    red: names.map((name) => `fail ${name}`),
  });
});

test('the printed words become the detail, and the report has one regression', async () => {
  const { home } = await bothWays('n=7; works && pass "the shelf is full" || fail "only $n jars"');
  expect(home.asserts().at(-1)).toMatchObject({ name: 'the shelf is full', detail: 'only 7 jars' });
  const report = (await home.warden('report --json')).json();
  expect([report.regressions.length, report.vanished, report.new_failures]).toEqual([1, [], []]);
});

test('a shared function names its checks too, and a skip of several checks keeps its own words', async () => {
  const { green, red } = await bothWays(
    '. uat/lib.sh; same "jar $id"; if works; then pass a; pass b; else skip "no key"; fi',
    { '../uat/lib.sh': 'same() { works && pass "$1" || fail "$1 differs"; }' },
  );
  expect([green, red]).toEqual([
    ['pass jar …', 'pass a', 'pass b'],
    ['fail jar …', 'skip no key'],
  ]);
});

test('the chores fit one screen, with blocks that should not run first, and a file has them all', async () => {
  const calls = Array.from({ length: 60 }, (_, at) => `curl http://host${at}.test/ && pass a || fail a`);
  const tidying = '\nIf the run was interrupted, remove the rest by hand:\n\n```bash\nrm -r leftovers\n```\n';
  const home = project({ '../uat/a.md': old(`${COUNTERS}\n${calls.join('\n')}`, tidying) });
  const [, chores] = (await home.warden('adopt uat')).stdout.split('Left to do by hand');
  expect(chores.split('\n').length).toBeLessThan(24);
  expect(chores).toMatch(/no-run.*\n.*rm -r leftovers[\s\S]*and 54 more[\s\S]*logs\/adopt-chores\.txt/);
  expect(home.read('logs/adopt-chores.txt')).toContain('host59.test');
});

test('a block after the summary is pointed out, and an address that is only data is not', async () => {
  const code = `${COUNTERS}
curl -H "Origin: https://stranger.test" -d '{"hook":"http://localhost:9/hook"}' "$SERVER_URL" && pass a || fail a
echo "an error would print FAIL"`;
  const after = '\n```bash\necho "$PASS passed"\n```\n\n```bash\ndropdb shop\n```\n';
  const { stdout } = await project({ '../uat/a.md': old(code, after) }).warden('adopt uat');
  expect(stdout.match(/(?<=a\.md:\d+: ).*/g)).toEqual(['dropdb shop']);
});
