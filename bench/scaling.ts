// Each case makes a command for a size. It is timed at that size and at ten times it.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { seededRandom } from '../src/base/stats/random.ts';
import { corpusSql } from '../test/support/corpus.ts';
import { jsonLines, plan } from '../test/support/files.ts';
import { folder, warden } from './harness.ts';
import { declarations, planFiles, times, trailFiles, words } from './inputs.ts';
import { databaseWith, judgeThat, measuring } from './services.ts';
import { FORTY_TABLES } from './suite.ts';

const LEXICAL = { WARDEN_NLI_MODEL: 'lexical' };
const inHome = (args, files, gives, more) =>
  warden(args, { cwd: folder({ ...planFiles(1, 1), ...files }), gives, ...more });
const onePlan = (code, files) =>
  warden('run', { cwd: folder({ 'plans/a.md': plan(`${code}\nwarden_pass done`), ...files }), gives: / 0 failed/ });

/** A home whose floor is bound, and whose sample is drawn and labelled. */
async function measured(size) {
  const home = await measuring(declarations(size), LEXICAL);
  await warden('run', home)();
  await warden('citations sample --out labels.csv', { ...home, gives: /Wrote/ })();
  const path = join(home.cwd, 'labels.csv');
  const random = seededRandom(1);
  writeFileSync(
    path,
    readFileSync(path, 'utf8').replace(/,\r\n/g, () => `,${random() < 0.5 ? 'yes' : 'no'}\r\n`),
  );
  return home;
}

export const SCALING = [
  ['`run`', 'plans', 200, (size) => inHome('run', planFiles(size, 26), / 0 failed/)],
  ['`run`, one plan', 'assertions', 5000, (size) => inHome('run', planFiles(1, size), / 0 failed/)],
  ['`run`, one line of output', 'MB', 50, (size) => onePlan(`head -c ${size}000000 /dev/zero | tr '\\0' x`)],
  [
    '`run`, 10 MB of output',
    'secrets',
    200,
    (size) => {
      const random = seededRandom(size);
      const config = times(size, (n) => `S${n}_KEY=sk-${words(random, 5).replaceAll(' ', '')}`).join('\n');
      return onePlan('cat output', {
        'warden.config.sh': config,
        output: times(100_000, () => `${words(random, 18)}\n`).join(''),
      });
    },
  ],
  [
    'State in a plan',
    'saves and reads',
    200,
    (size) =>
      onePlan(`for i in {1..${size}}; do warden_save_state "k$i" "$i"; warden_get_state "k$i" >/dev/null; done`),
  ],
  [
    '`state get`',
    'keys',
    1000,
    (size) => inHome('state get k7', { 'runs/state': times(size, (n) => `k${n}=${n}\n`).join('') }, /^7$/m),
  ],
  [
    'Sealed: `run --jobs 8`',
    'sandboxes',
    20,
    async (size) =>
      inHome(
        'run --isolate --jobs 8',
        Object.fromEntries(times(size, (n) => [`plans/p${n}.md`, plan('warden_pass a', 'needs-postgres')])),
        / 0 failed/,
        {
          env: { DATABASE_URL: await databaseWith(FORTY_TABLES) },
        },
      ),
  ],
  [
    '`run --isolate --jobs 4`, four sandboxes',
    'MB of database',
    100,
    async (size) => {
      const sql = `create table t as select n, repeat('x', 980) from generate_series(1, ${size * 860}) n`;
      const plans = times(4, (n) => [
        `plans/p${n}.md`,
        plan('warden_pass "$(psql -Atc "select n from t limit 1")"', 'needs-postgres'),
      ]);
      return inHome('run --isolate --jobs 4', Object.fromEntries(plans), / 0 failed/, {
        env: { DATABASE_URL: await databaseWith(sql) },
      });
    },
  ],
  [
    '`run --retries 1`, every plan flaky',
    'plans',
    50,
    (size) => {
      const code =
        'if rm "$WARDEN_PLAN_NAME.tried"; then warden_pass a; else : >"$WARDEN_PLAN_NAME.tried"; warden_fail a; fi';
      return inHome(
        'run --retries 1',
        Object.fromEntries(times(size, (n) => [`plans/p${n}.md`, plan(code)])),
        / 0 failed/,
      );
    },
  ],
  [
    '`warden_floor` in a plan',
    'numbers',
    200,
    (size) => onePlan(`for i in {1..${size}}; do warden_floor "n$i" "$i"; done`),
  ],
  [
    '`merge`, 20 plans to a shard',
    'shards',
    5,
    async (size) => {
      const shards = times(size, () => folder(planFiles(size * 20, 26)));
      for (const [index, cwd] of shards.entries()) await warden(`run --shard ${index + 1}/${size}`, { cwd })();
      const cwd = folder(planFiles(1, 1));
      const before = () => rmSync(join(cwd, 'runs'), { recursive: true, force: true });
      return warden(`merge ${shards.join(' ')}`, { cwd, before, gives: new RegExp(`Total: ${size * 520} passed`) });
    },
  ],
  [
    '`check-tiers --fix`',
    'plans',
    200,
    (size) => {
      const cwd = folder(planFiles(1, 1));
      const before = () =>
        times(size, (n) => writeFileSync(join(cwd, `plans/p${n}.md`), plan('psql -c "truncate t"\n'.repeat(20))));
      return warden('check-tiers --fix', { cwd, before, gives: /0 violations, 0 warnings/ });
    },
  ],
  ['`list`', 'plans', 200, (size) => inHome('list', planFiles(size, 26), /00199-plan/)],
  ['`check-tiers`', 'plans', 200, (size) => inHome('check-tiers', planFiles(size, 26), /0 violations/)],
  ['`doctor`', 'plans', 200, (size) => inHome('doctor', planFiles(size, 26), /0 problems/)],
  ['`report`, ten runs', 'records', 100_000, (size) => inHome('report', trailFiles(10, size / 10), /Regressions/)],
  [
    '`report --html`',
    'records',
    100_000,
    (size) => inHome('report --html page.html', trailFiles(size / 1000, 1000), /Wrote/),
  ],
  ['`history`', 'records', 100_000, (size) => inHome('history reading_1', trailFiles(size / 1000, 1000), /50 runs/)],
  [
    '`db restore`',
    'declarations',
    5000,
    async (size) =>
      inHome('db restore --destructive dump', { dump: corpusSql(declarations(size)) }, /1 passed/, {
        env: { DATABASE_URL: await databaseWith('') },
      }),
  ],
  [
    '`citations check`',
    'declarations',
    5000,
    async (size) => warden('citations check', await measuring(declarations(size), LEXICAL)),
  ],
  [
    '`citations measure`, instant judge',
    'declarations',
    5000,
    async (size) => {
      const judge = await judgeThat(() => void judge.calls.pop());
      return warden('citations measure', await measuring(declarations(size), judge.env));
    },
  ],
  [
    '`citations measure`, lexical, one wiki',
    'sections',
    1000,
    async (size) => warden('citations measure', await measuring(declarations(size, size), LEXICAL)),
  ],
  [
    '`citations sample`',
    'declarations',
    1000,
    async (size) => warden('citations sample --out new.csv', { ...(await measured(size)), gives: /Wrote/ }),
  ],
  [
    '`citations agreement`',
    'declarations',
    1000,
    async (size) =>
      warden('citations agreement --labels labels.csv', { ...(await measured(size)), gives: /reaches 20%/, status: 1 }),
  ],
  [
    '`citations gate`, lexical',
    'declarations',
    1000,
    async (size) => warden('citations gate', { ...(await measured(size)), gives: /4 passed/ }),
  ],
  [
    '`judge`, instant judge',
    'pairs',
    1000,
    async (size) => {
      const pairs = jsonLines(
        declarations(size).map(({ statement, sources }) => ({ premise: sources[0], hypothesis: statement })),
      );
      return inHome('judge', { pairs }, (text) => text.match(/SUPPORTED/g).length === size, {
        stdin: 'pairs',
        env: (await judgeThat()).env,
      });
    },
  ],
];

export function demo() {
  const cwd = folder({});
  return warden('demo new', {
    cwd,
    gives: /7 passed/,
    before: () => rmSync(join(cwd, 'new'), { recursive: true, force: true }),
  });
}
