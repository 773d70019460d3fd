import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { plan } from './files.ts';
import { untilOutput } from './processes.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist', 'warden.cjs');

export function shippedPlan(name) {
  return { [`plans/${name}.md`]: readFileSync(join(ROOT, 'plans', `${name}.md`), 'utf8') };
}

/** Makes a scratch project. Paths are from its `.warden/`, so `../x` is in the project's root. */
export function project(files = {}, baseEnv = {}) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'warden-test-')));
  const root = join(scratch, 'project');
  const path = (name = '') => join(root, '.warden', name);
  const running = new Set();
  onTestFinished(async () => {
    await Promise.all([...running].map((child) => child.kill('SIGKILL') && once(child, 'close')));
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const folder of [root, join(scratch, 'tmp')]) mkdirSync(folder);

  // Nothing of the caller's is passed on: no database, key, secrets file or proxy.
  const env = {
    PATH: dirname(process.execPath) + delimiter + process.env.PATH,
    HOME: scratch,
    TMPDIR: join(scratch, 'tmp'),
    LANG: 'C.UTF-8',
    WARDEN_NLI_BASE_URL: 'http://127.0.0.1:9/v1',
    ...baseEnv,
  };

  /** These words start warden. */
  const command = [process.execPath, CLI];

  function start(args, options = {}) {
    const words = typeof args === 'string' ? args.split(' ') : args;
    const [program, ...before] = options.through ?? command;
    const child = spawn(program, [...before, ...words], { cwd: options.cwd ?? root, env: { ...env, ...options.env } });
    running.add(child);
    child.stdin.on('error', () => {});
    if (options.input !== null) child.stdin.end(options.input);
    const text = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (chunk) => {
        text[name] += chunk;
      });
    }
    const done = once(child, 'close').then(([status, signal]) => {
      running.delete(child);
      return { status, signal, ...text, output: text.stdout + text.stderr, json: () => JSON.parse(text.stdout) };
    });
    return {
      child,
      done,
      text,
      until: (pattern) => untilOutput(child.stdout, pattern, text.stdout),
    };
  }

  const read = (name) => readFileSync(path(name), 'utf8');
  const records = (name) =>
    existsSync(path(name))
      ? read(name)
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  const list = (folder) => (existsSync(path(folder)) ? readdirSync(path(folder)).sort() : []);
  const self = {
    scratch,
    root,
    env,
    command,
    path,
    read,
    list,
    records,
    start,
    warden: (args, options) => start(args, options).done,
    /** Runs bash in the project's root, with `warden` on PATH. */
    shell: (script, options) =>
      start([`warden() { node ${JSON.stringify(CLI)} "$@"; }; ${script}`], { ...options, through: ['bash', '-c'] })
        .done,
    exists: (name) => existsSync(path(name)),
    write(more) {
      for (const [name, content] of Object.entries(more)) {
        mkdirSync(dirname(path(name)), { recursive: true });
        writeFileSync(path(name), content);
      }
      return self;
    },
    asserts: () => records('runs/asserts.jsonl'),
    /** Lists the recorded results, such as `['pass a', 'fail b']`. */
    results: () => self.asserts().map(({ status, name }) => `${status} ${name}`),
    /** Reads the record of the latest run. */
    record: () => JSON.parse(read(`runs/${list('runs').findLast((name) => /^\d.*\.json$/.test(name))}`)),
    plansRun: () => [...new Set(self.asserts().map((record) => record.plan))],
    /** Maps the name of each observation to its latest value. */
    observed: () => Object.fromEntries(records('runs/observations.jsonl').map(({ name, value }) => [name, value])),
    state: () =>
      Object.fromEntries(
        Array.from((self.exists('runs/state') ? read('runs/state') : '').matchAll(/^([^=\n]+)=(.*)$/gm), (line) =>
          line.slice(1),
        ),
      ),
    summaries: () =>
      list('runs')
        .filter((name) => name.endsWith('.md'))
        .map((name) => read(`runs/${name}`)),
    /** Joins every file in these folders into one text. */
    contents: (...folders) =>
      folders.flatMap((folder) => list(folder).map((name) => read(`${folder}/${name}`))).join('\n'),
  };
  return self.write(files);
}

/** Runs one plan, `a`, in a new project. */
export async function runPlan(code, files = {}, env = {}) {
  const home = project({ 'plans/a.md': plan(code), ...files }, env);
  return { ...home, ...(await home.warden('run')) };
}
