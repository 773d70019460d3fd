// Cases in the shape of SCALING, for keeping a sandbox and for watching.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { plan } from '../test/support/files.ts';
import { untilOutput } from '../test/support/processes.ts';
import { CLI, ENV, folder, warden } from './harness.ts';
import { checkout } from './inputs.ts';
import { databaseWith } from './services.ts';
import { FORTY_TABLES } from './suite.ts';
import { inEachWay } from './ways.ts';

const kept = new Set();
process.on('exit', () => {
  for (const path of kept) rmSync(dirname(path), { recursive: true, force: true });
});

/** Makes a `run --keep` whose plan fails after it has written this many rows, and a hundredth as many files. */
async function keeping(rows, way) {
  const code = `mkdir -p out; for i in {1..${rows / 100}}; do echo "$i" >"out/$i"; done
psql -c "create table made as select n, md5(n::text) from generate_series(1, ${rows}) n"; warden_fail a`;
  const home = {
    cwd: folder({ 'plans/a.md': plan(code, 'needs-postgres'), input: 'psql -Atc "select count(*) from made"' }),
    env: { ...way, DATABASE_URL: await databaseWith(FORTY_TABLES) },
  };
  const gives = (text) => {
    const path = /warden up --kept (\S+)/.exec(text)?.[1];
    return path && kept.add(path);
  };
  return { home, run: warden('run --keep', { ...home, status: 1, gives }) };
}

async function reopening(rows, way) {
  const { home, run } = await keeping(rows, way);
  await run();
  return warden(`up --kept ${[...kept].at(-1)}`, { ...home, stdin: 'input', gives: new RegExp(`^${rows}$`, 'm') });
}

/** Times from saving a file to the plan's result. */
const watching = (saved) => async (size, way) => {
  const cwd = checkout(size, {
    '.warden/plans/a.md': plan('source "$WARDEN_LIB/api.sh"; warden_api_status_eq a 200 GET /', 'needs-server'),
    '.warden/warden.config.sh': "WARDEN_SERVER_START='exec node server.cjs'",
    'server.cjs': "require('http').createServer((_, reply) => reply.end()).listen(process.env.PORT, '127.0.0.1')",
  });
  const env = { ...ENV, ...way, DATABASE_URL: await databaseWith(FORTY_TABLES) };
  const withPeak = async () => {
    const child = spawn('node', [CLI, 'run', '--watch'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
    const afterSave = async () => {
      const started = performance.now();
      const watches = untilOutput(child.stdout, /1 passed, 0 failed[\s\S]*Watching/);
      appendFileSync(join(cwd, saved), '\n');
      await untilOutput(child.stdout, /1 passed, 0 failed/);
      const ms = performance.now() - started;
      await watches;
      return ms;
    };
    await untilOutput(child.stdout, /Watching/);
    const ms = await afterSave();
    const mb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
    child.kill();
    await once(child, 'exit');
    return { ms, mb };
  };
  return Object.assign(async () => (await withPeak()).ms, { withPeak });
};

export const DEBUGGING_SCALING = [
  ...inEachWay(
    [['`run --keep`', 'rows', 100_000, async (rows, way) => (await keeping(rows, way)).run]],
    ['Sealed', 'Unsealed'],
  ),
  ...inEachWay([['`up --kept`', 'rows', 100_000, reopening]], ['Sealed']),
  ...inEachWay([
    ['`run --watch`, after a plan is saved', 'files', 10_000, watching('.warden/plans/a.md')],
    ['`run --watch`, after the app is saved', 'files', 10_000, watching('server.cjs')],
  ]),
];
