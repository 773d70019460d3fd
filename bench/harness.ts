import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';

export const CLI = resolve('dist/warden.cjs');
export const SCRATCH = mkdtempSync(join(tmpdir(), 'warden-bench-'));
process.on('exit', () => rmSync(SCRATCH, { recursive: true, force: true }));

/** Every command gets this environment, since an inherited NODE_EXTRA_CA_CERTS alone doubles Node's start-up time. */
export const ENV = { PATH: dirname(process.execPath) + delimiter + process.env.PATH, HOME: SCRATCH, LANG: 'C.UTF-8' };
const PEAK_FILE = join(SCRATCH, 'peak');
const PEAK_HOOK = join(SCRATCH, 'peak.cjs');
writeFileSync(
  PEAK_HOOK,
  `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(PEAK_FILE)}, String(process.resourceUsage().maxRSS)))`,
);

export function pathOf(tool) {
  return ENV.PATH.split(delimiter)
    .map((folder) => join(folder, tool))
    .find(existsSync);
}

export function folder(files) {
  const dir = mkdtempSync(join(SCRATCH, 'home-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/**
 * A command to time. It has to exit with `status`, and its output has to match `gives`, or the
 * benchmark fails: a fast wrong answer counts for nothing.
 */
export function command(argv, { cwd = SCRATCH, env, gives, status = 0, stdin, before } = {}) {
  return async (words = argv) => {
    await before?.();
    const path = join(SCRATCH, 'output');
    const input = openSync(stdin ? join(cwd, stdin) : '/dev/null', 'r');
    const output = openSync(gives ? path : '/dev/null', 'w');
    const started = performance.now();
    const child = spawn(words[0], words.slice(1), { cwd, env: { ...ENV, ...env }, stdio: [input, output, output] });
    const [code] = await once(child, 'exit');
    const ms = performance.now() - started;
    for (const fd of [input, output]) closeSync(fd);
    const text = gives ? readFileSync(path, 'utf8') : '';
    const isRight = !gives || (typeof gives === 'function' ? gives(text) : gives.test(text));
    if (code !== status || !isRight)
      throw new Error(`${argv.join(' ')} gave a wrong result (exit ${code}):\n${text.slice(-2000)}`);
    return ms;
  };
}

export function warden(args, options) {
  const words = [CLI, ...args.split(' ')];
  const run = command(['node', ...words], options);
  /** Runs the command once more, and returns its time and the peak memory of warden's own process. */
  run.withPeak = async () => ({
    ms: await run(['node', '--require', PEAK_HOOK, ...words]),
    mb: Number(readFileSync(PEAK_FILE, 'utf8')) / 1024,
  });
  return run;
}

/** Runs the commands in turn, `rounds` times, and returns the median of each in ms. */
export async function interleave(rounds, ...commands) {
  const times = commands.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, run] of commands.entries()) times[index].push(await run());
  return times.map((own) => own.sort((a, b) => a - b)[own.length >> 1]);
}

export function time(ms) {
  return ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}
