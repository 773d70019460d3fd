import { expect, test } from 'vitest';
import { plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const TOKENS = ['zq81Kd02LmPx7Tn4', 'Hh27sLq90dKe4Wv1'];
const [DEV, OWN, TEST] = ['dev', 'own', 'test'].map((name) => `postgres://127.0.0.1:9/${name}`);

for (const flag of ['--no-isolate', '--isolate']) {
  const either = flag === '--isolate' ? testWith('bwrap') : test;

  for (const line of ['DEBUG', 'A="open', 'A=$(date)', 'A=caf\xe9'])
    either(`the line ${line} costs a file neither its addresses nor its masking (${flag})`, async () => {
      const text = `API_TOKEN=${TOKENS[0]}\n${line}\nSERVER_URL=http://127.0.0.1:9\nDB_PASSWORD='${TOKENS[1]} # note\n`;
      const home = project({
        'warden.config.sh': 'ENV_FILES=(shop.env)',
        '../shop.env': Buffer.from(text, 'latin1'),
        'plans/a.md': plan('cut -d= -f2 shop.env; warden_eq a http://127.0.0.1:9 "$SERVER_URL"'),
      });
      const { status, output } = await home.warden(`run ${flag}`);
      expect([status, output]).toEqual([0, expect.stringMatching(/not read whole\. shop\.env/)]);
      for (const token of TOKENS) expect(home.contents('logs')).not.toContain(token);
      expect((await home.warden('doctor')).stdout).toMatch(/warn shop\.env/);
    });

  for (const config of ['ENV_FILES=(.env)', ''])
    either(`the run's addresses win over the project's files, and over no other (${flag} ${config})`, async () => {
      const code = `source "$WARDEN_LIB/env.sh"; warden_load_env ./.env
warden_eq a "${OWN} ${OWN}?direct ${OWN} 1" "$DATABASE_URL $DIRECT_URL $SAME $OTHER"
warden_load_env .env.test; warden_eq b ${TEST} "$DATABASE_URL"`;
      const files = {
        'warden.config.sh': config,
        '../.env': `DATABASE_URL=${DEV}?pooled\nDIRECT_URL=${DEV}?direct\nSAME=$DATABASE_URL\nOTHER=1`,
        '../.env.test': `DATABASE_URL=${TEST}`,
        'plans/a.md': plan(code),
      };
      const home = project(files, { DATABASE_URL: OWN });
      await home.warden(`run ${flag}`);
      expect(home.results()).toEqual(['pass a', 'pass b']);
    });
}

test("WARDEN_LOAD_ENV gives the config's commands what is not set already, and plans nothing", async () => {
  const home = project({
    'warden.config.sh': `WARDEN_LOAD_ENV=1; A=own; PREFLIGHT=('echo "$A $B" >seen')`,
    '../.env': 'A=1\nB=$A-2',
    'plans/a.md': plan('warden_eq a "own own-2 " "$(cat seen) ${B-}"'),
  });
  await home.warden('run');
  expect(home.results()).toEqual(['pass a']);
});

test('a key, a DSN and a webhook are masked under the names that people give them', async () => {
  const secrets = ['sk_live_a1b2c3', 'mail-words-9', 'f00dfeed1234', 'Xy7'.repeat(8)];
  const home = project({
    '../.env': `STRIPE_SK=${secrets[0]}\nSMTP_PW=${secrets[1]}\nSENTRY_DSN=https://${secrets[2]}@a.test/1\nSLACK_WEBHOOK_URL=https://a.test/b/${secrets[3]}`,
    'plans/a.md': plan('warden_fail a "$(cut -d= -f2 .env)"'),
  });
  await home.warden('run');
  expect(home.asserts()[0].detail).toBe('***\n***\nhttps://***@a.test/1\nhttps://a.test/b/***');
});

test('a bare value with a # is masked as either kind of library reads it', async () => {
  const home = project({
    'warden.config.sh': 'ENV_FILES=(.env)',
    '../.env': 'SESSION_SECRET=abc123def456#tail99\n',
    'plans/a.md': plan(
      'source "$WARDEN_LIB/env.sh"; warden_load_env; echo "got ${SESSION_SECRET%#*}"; warden_eq a 19 ${#SESSION_SECRET}',
    ),
  });
  await home.warden('run');
  expect([home.results(), home.contents('logs')]).toEqual([['pass a'], expect.stringContaining('got ***')]);
});
