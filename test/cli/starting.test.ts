import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { plan } from '../support/files.ts';
import { judgeFor } from '../support/measuring.ts';
import { project, shippedPlan } from '../support/project.ts';

test('every command has help with an example', async () => {
  const home = project();
  const check = async (words) => {
    const { status, stdout } = await home.warden([...words, '--help']);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/\nExamples:\n.*warden /)]);
    const commands = Array.from(
      (stdout.split('Commands:')[1] ?? '').split('\n\n')[0].matchAll(/^ {2}(?!help)(\S+)/gm),
      (match) => match[1],
    );
    return (
      1 +
      (await Promise.all(commands.map((command) => check([...words, command])))).reduce((sum, count) => sum + count, 0)
    );
  };
  expect(await check([])).toBe(26);
  expect(await home.warden('rnu')).toMatchObject({ status: 2, stderr: expect.stringContaining('Did you mean run') });
});

test('after init, run and doctor pass, and a second init overwrites nothing', async () => {
  const home = project();
  for (const command of ['init', 'run', 'doctor']) expect((await home.warden(command)).status).toBe(0);
  expect(home.read('warden.config.sh')).toContain('.config/project/warden-secrets.sh');
  expect(
    (
      await home.shell(
        'git init -q && git check-ignore .warden/logs/x.log && git check-attr merge .warden/runs/asserts.jsonl',
      )
    ).stdout,
  ).toMatch(/x\.log\n.*merge: union/);
  await home.write({ 'warden.config.sh': '# mine' }).warden('init');
  expect(home.read('warden.config.sh')).toBe('# mine');
});

test('new makes the next numbered plan, which is valid and pending', async () => {
  const home = project({ 'plans/api/09-a.md': plan('warden_pass a') });
  const { stdout } = await home.warden([
    'new',
    'Check out $(x)',
    '--tier',
    'needs-server',
    '--requires',
    'needs-redis,needs-postgres',
  ]);
  expect(stdout).toBe('.warden/plans/10-check-out-x.md\n');
  expect((await home.warden('list 10 --json')).json()).toMatchObject([
    { tier: 'needs-server', requires: ['needs-postgres', 'needs-redis'] },
  ]);
  await home.warden('run 10');
  expect(home.results()).toEqual(['skip check-out-x']);
  for (const args of ['x --tier postgres', 'x --tier hermetic --requires volatile', '../x'])
    expect((await home.warden(`new ${args}`)).status).toBe(2);
});

test('doctor finds each kind of problem, with its fix, and runs nothing', async () => {
  const home = project(
    {
      'plans/syntax.md': plan('touch ran\nif then'),
      'plans/db.md': plan('warden_hurl_test x.hurl', 'needs-server', ['needs-postgres', 'needs-redis']),
      'plans/silent.md': plan('echo "all is well"'),
      'env/secrets.local.example.sh': 'A_KEY=',
      '../../secrets.sh': 'A_KEY=abcdef123',
      'runs/asserts.jsonl': 'not json\n',
      'warden.config.sh': 'WARDEN_SECRETS_FILE=$HOME/secrets.sh\nPATH=/nowhere:$(dirname "$BASH")',
    },
    { DATABASE_URL: 'postgres://127.0.0.1:9/x', REDIS_URL: 'redis://127.0.0.1:9', SERVER_URL: (await startApp()).URL },
  );
  chmodSync(join(home.scratch, 'secrets.sh'), 0o644);
  const { status, stdout } = await home.warden('doctor');
  expect([status, home.exists('../ran')]).toEqual([1, false]);
  for (const finding of [
    /FAIL .*mode is 644\n +Fix: chmod 600/,
    /FAIL .*syntax\.md:7: syntax error/,
    /warn .*asserts\.jsonl:1\n +Fix/,
    /hurl/,
    /silent\.md.*can record no assertion/,
    /FAIL needs-postgres \(db\).*unreachable.*\n +Fix/,
    /FAIL needs-redis \(db\).*unreachable.*\n +Fix/,
    /ok +needs-server/,
  ]) {
    expect(stdout).toMatch(finding);
  }
});

test('the selftest passes alone in any home, and fails beside an invalid plan', async () => {
  const home = project(shippedPlan('00-warden-selftest'));
  expect((await home.warden('run')).status).toBe(0);
  await home.write({ 'plans/deep/bad.md': 'no tier' }).warden('run 00');
  expect(home.results().filter((result) => result.startsWith('fail'))).toEqual([
    'fail every plan declares a valid tier',
  ]);
});

test("the demo ignores the caller's settings, and leaves a working home", async () => {
  const judge = await judgeFor();
  const home = project(
    {},
    { ...judge.env, DATABASE_URL: 'postgres://127.0.0.1:9/precious', PGSSLMODE: 'require', WARDEN_SEED_DUMP: '/nope' },
  );
  const { status, stdout } = await home.warden('demo .warden');
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/Unsupported sections[\s\S]*battery-recall#notes-1[\s\S]*Idle citations[\s\S]*To go live/),
  ]);
  expect(home.state().cr25_alce_floor_provenance).toContain('model=lexical n_decl=36');
  for (const command of ['citations sample --out s.csv', 'citations gate', 'run tier:needs-model', 'doctor'])
    expect((await home.warden(command)).status).toBe(0);
  expect(judge.probes).toEqual([]);
  expect(await home.warden('demo .warden')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('not an empty folder'),
  });
});

test('doctor warns of a misspelt setting, and of one that is ignored', async () => {
  const config = 'WARDEN_RESUE=1; WARDEN_MY_OWN=1; WARDEN_ISOLATE=0; WARDEN_PRIVATE=(uplods)';
  const { stdout } = await project({ 'warden.config.sh': config, 'plans/.keep': '' }).warden('doctor');
  expect(stdout.match(/WARDEN_\w+ (is no setting|is ignored)/g)).toEqual([
    'WARDEN_RESUE is no setting',
    'WARDEN_PRIVATE is ignored',
  ]);
});
