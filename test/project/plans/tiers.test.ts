import { describe, expect, test } from 'vitest';
import { findEvidence } from '../../../src/project/plans/evidence.ts';
import { readFrontMatter } from '../../../src/project/plans/front-matter.ts';
import { FENCE, plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';

describe('front matter', () => {
  test.each([
    ['tier: hermetic', 1, /requires is missing/, { tier: 'hermetic', requires: [] }],
    ['tier: hermetic\nrequires: []\nowner: me', 4, /unknown key 'owner'/, { tier: 'hermetic', requires: [] }],
    ['tier: needs-postgress\nrequires: []', 2, /not a label/, { tier: 'needs-postgres', requires: [] }],
    ['tier: needs-redis\nrequires: [needs-redis]', 3, /repeats/, { tier: 'needs-redis', requires: [] }],
    [
      'tier: needs-redis\nrequires:\n  - destructive',
      4,
      /outranks/,
      { tier: 'destructive', requires: ['needs-redis'] },
    ],
    ['tier: volatile\nrequires: needs-model', 3, /must be a list/, { tier: 'volatile', requires: ['needs-model'] }],
    ['tier: banana\nrequires: []', 2, /not a label/, undefined],
    ['tier: a\ntier: b', 3, /not valid YAML/, undefined],
  ])('%j is a violation', (yaml, line, message, corrected) => {
    const found = readFrontMatter(`---\n${yaml}\n---\n`);
    expect(found.problems).toEqual([{ line, message: expect.stringMatching(message) }]);
    expect(found.corrected).toEqual(corrected);
  });

  test.each(['js', 'javascript'])('---%s is never evaluated', (language) => {
    const found = readFrontMatter(`---${language}\n{ tier: (globalThis.evaluated = 'hermetic'), requires: [] }\n---\n`);
    expect([found.tiering, globalThis.evaluated]).toEqual([undefined, undefined]);
  });
});

describe('evidence', () => {
  test.each([
    ['n=$(psql "$DATABASE_URL" -c "select 1")', ['needs-postgres']],
    ['psql <<SQL\nDROP SCHEMA public CASCADE;\nSQL', ['destructive', 'needs-postgres']],
    ['PSQL="psql $DATABASE_URL"; $PSQL -c "DROP SCHEMA public"', ['destructive', 'needs-postgres']],
    ['q() { psql -c "$1"; }; q "TRUNCATE users"', ['destructive', 'needs-postgres']],
    ['SQL="drop schema x"; psql -c "$SQL"; SQL="select 1"', ['destructive', 'needs-postgres']],
    ['if timeout 5 redis-cli ping; then :; fi', ['needs-redis']],
    ['curl -s "$SERVER_URL/health" | jq .', ['needs-server']],
    ['curl https://openrouter.ai/api/v1/chat/completions', ['needs-model']],
    ['warden citations measure --corpus x', ['needs-model']],
    ['# psql -c "drop schema x"', []],
    ['grep -r "psql\\|DROP SCHEMA\\|redis-cli" src', []],
    ['echo "run psql; redis-cli"', []],
    ['command -v psql', []],
    [`trap 'dropdb x' EXIT`, ['destructive', 'needs-postgres']],
    ['url=$SERVER_URL/x; curl "$url"', ['needs-server']],
    ['psql -c "select `case x in`"', ['needs-postgres']],
    ['cat <<END\npsql\nEND', []],
    ['curl -s http://localhost:3000/health', ['needs-server']],
    ['pnpm --filter server run db:migrate', ['needs-postgres']],
    ['npm run db:migrate', ['needs-postgres']],
    ['[[ -n ${OPENROUTER_API_KEY:-} ]]', ['needs-model']],
    ['echo "begin; truncate users" | psql', ['destructive', 'needs-postgres']],
    ['redis-cli -u "$REDIS_URL" FLUSHALL', ['destructive', 'needs-redis']],
    ["grep -E 'TRUNCATE|FLUSHALL|db:migrate|curl localhost:3000|$OPENROUTER_API_KEY' src # $OPENROUTER_API_KEY", []],
    [`truncate -s 0 log; psql -c "select 'truncate users'"`, ['needs-postgres']],
  ])('%j shows %j', (code, labels) => {
    expect(findEvidence(code).map(({ label }) => label)).toEqual(labels);
  });
});

describe('check-tiers', () => {
  test('reports every violation with its line and fix, then the totals', async () => {
    const home = project({
      'plans/a.md': plan('true', 'needs-postgres', ['destructive']),
      'plans/b.md': `${FENCE}bash\nredis-cli ping\n${FENCE}\n`,
      'plans/c.md': plan('true'),
    });
    const { status, stdout } = await home.warden('check-tiers');
    expect(status).toBe(1);
    expect(stdout).toMatch(/a\.md:3: .*outranks[\s\S]*tier: destructive\n +requires: \[needs-postgres\]/);
    expect(stdout).toMatch(/b\.md:1: no front matter[\s\S]*Suggested[\s\S]*tier: needs-redis/);
    expect(stdout).toMatch(/3 plans: 0 destructive.* 1 hermetic.*\n2 violations/);
  });

  test('warns of what a plan does and does not declare, and --strict fails on it', async () => {
    const home = project({ 'plans/a.md': plan('true\npsql -c "select 1"') });
    expect(await home.warden('check-tiers')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/a\.md:7: warning: .*needs-postgres/),
    });
    expect((await home.warden('check-tiers --strict')).status).toBe(1);
  });

  test('given staged files, checks the plans among them', async () => {
    const home = project({
      'plans/a.md': plan('true'),
      'plans/bad.md': 'none',
      '../README.md': '# Hello',
      '../x.ts': '',
    });
    expect(await home.warden('check-tiers README.md x.ts .warden/plans/a.md')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('1 plan:'),
    });
    expect((await home.warden('check-tiers README.md .warden/plans/bad.md')).status).toBe(1);
    expect((await home.warden('check-tiers nope.md')).status).toBe(2);
  });

  test('--table prints markdown, or keeps a marked block current', async () => {
    const home = project({
      'plans/a.md': plan('true', 'needs-model', ['needs-postgres']),
      '../TIERS.md': 'Before\r\n',
    });
    const { stdout } = await home.warden('check-tiers --table');
    expect(stdout).toMatch(
      /^\| Plan[\s\S]*\| a \| needs-model \| \[needs-postgres\] \|[\s\S]*\| needs-postgres \| 0 \| 1 \|/,
    );
    expect((await home.warden('check-tiers --table TIERS.md')).status).toBe(1);
    expect((await home.warden('check-tiers --table TIERS.md')).status).toBe(0);
    home.write({ 'plans/b.md': plan('true'), '../TIERS.md': `${home.read('../TIERS.md')}After\r\n` });
    expect((await home.warden('check-tiers --table TIERS.md')).status).toBe(1);
    expect(home.read('../TIERS.md')).toMatch(
      /^Before\r\n[\s\S]*\| b \| hermetic \| \[\] \|\r\n[\s\S]*end -->\r\nAfter\r\n$/,
    );
  });
});

describe('check-tiers --fix', () => {
  const BODY = `\r\n# Tïtle  \r\n${FENCE}bash\r\npsql -c 'TRUNCATE users'\r\n${FENCE}\r\nno line end`;

  test.each([
    [
      '\ufeff---\r\ntier: volatile # the clock\r\nrequires: []\r\n---\r\n',
      '\ufeff---\r\ntier: destructive\r\nrequires: [volatile, needs-postgres]\r\n# the clock\r\n---\r\n',
    ],
    [
      '---\r\nTier: needs-redis\r\nowner: me\r\n---\r\n',
      '---\r\ntier: destructive\r\nrequires: [needs-postgres, needs-redis]\r\n# owner: me\r\n---\r\n',
    ],
    ['', '---\r\ntier: destructive\r\nrequires: [needs-postgres]\r\n---\r\n\r\n'],
  ])('mends %j, and keeps every byte after it', async (before, after) => {
    const home = project({ 'plans/a.md': before + BODY });
    expect((await home.warden('check-tiers --fix --strict --json')).json()).toMatchObject({
      ok: true,
      plans: [{ tier: 'destructive', fixed: true }],
    });
    expect(home.read('plans/a.md')).toBe(after + BODY);
  });

  test('never lowers a tier, and leaves what is not clear', async () => {
    const files = { 'plans/a.md': plan('true', 'destructive'), 'plans/b.md': plan('true', 'banana') };
    const home = project(files);
    const { status, json } = await home.warden('check-tiers --fix --json');
    expect([status, json()]).toMatchObject([
      1,
      { violations: 1, plans: [{ fixed: false }, { violations: [{ line: 2 }] }] },
    ]);
    for (const [name, text] of Object.entries(files)) expect(home.read(name)).toBe(text);
  });
});
