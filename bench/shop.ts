// npm run bench:suite [-- PATTERN]: a suite shaped like a real team's, in warden and in its peers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { plan } from '../test/support/files.ts';
import { freePort } from '../test/support/processes.ts';
import * as desk from './desk/scenario.ts';
import { inBash, inHurl, inPlaywright, withHelpers } from './dialects.ts';
import { command, folder, interleave, pathOf, time, warden } from './harness.ts';
import { databaseWith, stopServices } from './services.ts';
import { PLANS, RESET, SCHEMA } from './shop/scenario.ts';

const wanted = new RegExp(process.argv[2] ?? '', 'i');
const { BENCH_JQ_FOLDER, BENCH_PLAYWRIGHT } = process.env;
const APP = resolve('bench/shop/app.cjs');
const PORT = String(await freePort());
const env = { PORT, SERVER_URL: `http://127.0.0.1:${PORT}`, DATABASE_URL: await databaseWith(SCHEMA + desk.SCHEMA) };
const before = command(['psql', env.DATABASE_URL, '-c', `${RESET}; ${desk.RESET}`]);
const UNTIL_UP = 'until curl -so /dev/null "$SERVER_URL"; do sleep 0.1; done';
const ONE_VALUE = `const pool = new (require('pg').Pool)({ connectionString: process.env.DATABASE_URL, allowExitOnIdle: true });
module.exports = async (text) => String((await pool.query({ text, rowMode: 'array' })).rows[0][0]);`;
const filesOf = (plans, name, write) => Object.fromEntries(plans.map((each, n) => [name.replace('N', n), write(each)]));

function bash(plans, { starts = true, path } = {}) {
  const start = `node ${APP} & node ${APP} worker & trap 'kill $(jobs -p); wait' EXIT; ${UNTIL_UP}`;
  const script = `${path ? `PATH=${path}${delimiter}$PATH` : ''}\n${starts ? start : ''}\nfor plan in *.sh; do bash "$plan" || exit 1; done`;
  return command(['bash', '-c', script], { cwd: folder(filesOf(plans, 'N.sh', inBash)), env, before });
}

function ours(flags, plans, { starts = true, reuse = 1, ...style } = {}) {
  const services = `WARDEN_SERVER_START='node ${APP}'; WARDEN_SERVICES=(worker); WARDEN_WORKER_START='node ${APP} worker'`;
  const cwd = folder({
    ...filesOf(plans, 'plans/N.md', (each) => plan(withHelpers(each, style), 'needs-server', ['needs-postgres'])),
    'warden.config.sh': `WARDEN_AUTH_SIGNIN_URL=$SERVER_URL/sign-in; WARDEN_REUSE=${reuse}\n${starts ? services : ''}`,
  });
  return warden(`run ${flags}`.trim(), { cwd, env, before, gives: /Total: \d+ passed, 0 failed, 0 skipped/ });
}

function playwright(plans, workers) {
  const cwd = folder({
    ...filesOf(plans, 'N.spec.js', inPlaywright),
    'playwright.config.js': 'module.exports = { use: { baseURL: process.env.SERVER_URL } }',
    'one.js': ONE_VALUE,
  });
  const NODE_PATH = [BENCH_PLAYWRIGHT, resolve('node_modules')].join(delimiter);
  const words = [
    'node',
    `${BENCH_PLAYWRIGHT}/@playwright/test/cli.js`,
    'test',
    `--workers=${workers}`,
    '--reporter=dot',
  ];
  return command(words, { cwd, env: { ...env, NODE_PATH }, before, gives: new RegExp(`${plans.length} passed`) });
}

/** Runs Playwright's tests with next to no runner, which gives a time that no real runner can beat. */
function bare(plans) {
  const cwd = folder({
    'all.js': plans.map((each) => `{ ${inPlaywright(each)} }`).join('\n'),
    'one.js': ONE_VALUE,
    'node_modules/@playwright/test.js': readFileSync('bench/bare-runner.cjs'),
  });
  return command(['node', 'all.js'], { cwd, env: { ...env, NODE_PATH: resolve('node_modules') }, before });
}

function hurl(plans) {
  const words = ['hurl', '--test', '--variable', `server=${env.SERVER_URL}`, '.'];
  return command(words, { cwd: folder(filesOf(plans, 'N.hurl', inHurl)), before, gives: /Failed files: +0/ });
}

async function table(title, rounds, rows) {
  const chosen = Object.entries(rows).filter(([name, run]) => run && wanted.test(`${title} ${name}`));
  const medians = await interleave(rounds, ...chosen.map(([, run]) => run));
  if (chosen.length > 0) console.log(`\n| ${title} | Time | Speed |\n|---|---|---|`);
  for (const [at, [name]] of chosen.entries())
    console.log(`| ${name} | ${time(medians[at])} | ${(medians[0] / medians[at]).toFixed(1)}x |`);
}

async function serving(app, measure) {
  const server = spawn('node', [app], { env: { PATH: process.env.PATH, ...env }, stdio: 'ignore' });
  const exited = once(server, 'exit');
  try {
    await command(['bash', '-c', UNTIL_UP], { env })();
    await measure();
  } finally {
    server.kill();
    await exited;
  }
}

const hasPlaywright = BENCH_PLAYWRIGHT && existsSync(BENCH_PLAYWRIGHT);
const peers = (plans) => ({
  'Playwright, one worker': hasPlaywright && playwright(plans, 1),
  'Playwright, two workers': hasPlaywright && plans.length > 1 && playwright(plans, 2),
  warden: ours('', plans, { starts: false }),
  'One Node script, with no runner': bare(plans),
});

try {
  await table('The whole suite', 1, {
    'Bash, with curl, jq, psql and fixed sleeps': bash(PLANS),
    'The same, with jq 1.8': BENCH_JQ_FOLDER && bash(PLANS, { path: BENCH_JQ_FOLDER }),
    'Helpers, on one stack': ours('', PLANS, { polls: false }),
    'And polling': ours('', PLANS),
    'And sealed, with reuse, one job': ours('--isolate', PLANS),
    'And two jobs': ours('--isolate --jobs 2', PLANS),
    'And four jobs': ours('--isolate --jobs 4', PLANS),
    'Two jobs, with a fresh sandbox for each plan': ours('--isolate --jobs 2', PLANS, { reuse: 0 }),
  });

  const quick = PLANS.map((each) => ({ ...each, waits: false }));
  await serving(APP, async () => {
    await table('40 plans, server up', 7, {
      ...peers(quick),
      'hurl, without the queries': pathOf('hurl') && hurl(quick),
    });
    await table('One plan, server up', 7, {
      ...peers(quick.slice(0, 1)),
      Bash: bash(quick.slice(0, 1), { starts: false }),
    });
  });
  await serving(resolve('bench/desk/app.cjs'), () => table('The help desk, server up', 7, peers(desk.PLANS)));
} finally {
  await stopServices();
}
