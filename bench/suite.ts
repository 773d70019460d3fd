// A suite shaped like a real team's: 61 plans, of which the 32 that are not hermetic take a second each.
import { plan } from '../test/support/files.ts';
import { folder } from './harness.ts';
import { times } from './inputs.ts';
import { databaseWith } from './services.ts';

const LABELS = {
  h: 'hermetic',
  v: 'volatile',
  d: 'destructive',
  m: 'needs-model',
  s: 'needs-server',
  p: 'needs-postgres',
};
/** Each plan's labels by their letters, in the order of the suite. */
const TIERS =
  `h v h h h dp dmsp p p p sp p dp dp dp dp dp sp sp sp p sp dp sp dsp sp vmsp dsp dp vmsp dmsp dsp dsp p mp mp`
    .split(' ')
    .concat(times(25, () => 'h'));

export const FORTY_TABLES = times(40, (n) => `create table t${n} (id serial primary key, name text);`).join('');

const SERVER = `require('http').createServer((_, reply) => reply.end(process.env.DATABASE_URL)).listen(process.env.PORT, '127.0.0.1')`;

/** A plan passes only if it has a sandbox's database, and a server that is wired to that database. */
function codeOf(letters) {
  if (letters === 'h') return 'warden_pass done';
  return [
    'sleep 1 &',
    letters.includes('p') ? 'source "$WARDEN_LIB/db.sh"; warden_sql_eq own "warden sandbox" "show cluster_name"' : '',
    letters.includes('s') ? '[[ $(curl -s "$SERVER_URL") == "$DATABASE_URL" ]] || exit 1' : '',
    'wait; warden_pass done',
  ].join('\n');
}

export async function teamSuite() {
  const plans = TIERS.map((letters, n) => {
    const [tier, ...requires] = [...letters].map((letter) => LABELS[letter]);
    return [`plans/${n}-plan.md`, plan(codeOf(letters), tier, requires)];
  });
  const config = "WARDEN_SERVER_START='exec node server.cjs'; WARDEN_CHAINS=('16 34 35')";
  return {
    cwd: folder({ ...Object.fromEntries(plans), 'warden.config.sh': config, 'server.cjs': SERVER }),
    env: { DATABASE_URL: await databaseWith(FORTY_TABLES) },
    gives: /Total: \d+ passed, 0 failed, 0 skipped/,
    seconds: TIERS.filter((letters) => letters !== 'h').length,
  };
}

export async function slowBootSuite() {
  const check = plan('sleep 0.6; warden_check up curl -sf "$SERVER_URL"', 'needs-server', ['needs-postgres']);
  return {
    cwd: folder({
      ...Object.fromEntries(times(32, (n) => [`plans/${n}.md`, check])),
      'warden.config.sh': "WARDEN_SERVER_START='exec node server.cjs'; WARDEN_REUSE=1",
      'server.cjs': `for (let used; (used = process.cpuUsage()).user + used.system < 1e6; ); ${SERVER}`,
    }),
    env: { DATABASE_URL: await databaseWith(FORTY_TABLES) },
    gives: /Total: 32 passed/,
  };
}
