import { expect, test } from 'vitest';
import { JUDGMENTS, PAIRS, sections } from '../support/corpus.ts';
import { jsonLines, plan } from '../support/files.ts';
import { completion, failure } from '../support/judge-server.ts';
import { measuringFile, NEVER } from '../support/measuring.ts';
import { inTerminal } from '../support/terminal.ts';
import { testWith } from '../support/tools.ts';

const MEASURE = 'citations measure --all --corpus corpus.jsonl';
const FIGURES = { complete: true, recall: 0.6667, precision: 0.8, strict_precision: 0.6 };

/** Gets ten more verdicts one at a time, and sends the signal while the next call hangs. */
async function interrupt(home, args, signal) {
  const before = home.judge.calls.length;
  const run = home.start(args, { env: { WARDEN_NLI_CONCURRENCY: '1' } });
  home.judge.play = ({ number }) => number > before + 10 && NEVER;
  await expect.poll(() => home.judge.calls.length, { timeout: 60_000 }).toBe(before + 11);
  run.child.kill(signal);
  const result = await run.done;
  home.judge.play = () => {};
  home.judge.calls.pop();
  return result;
}

test('after Ctrl-C and then kill -9, --resume asks only for the rest, and writes one complete file', async () => {
  const [home, clean] = await Promise.all([measuringFile(), measuringFile()]);
  await clean.measure();
  const { status, stdout } = await interrupt(home, MEASURE, 'SIGINT');
  expect([status, stdout]).toEqual([
    130,
    expect.stringMatching(/continue with: warden citations measure --all --corpus corpus.jsonl --resume \d{8}T\d{6}/),
  ]);
  await interrupt(home, 'citations measure --resume', 'SIGKILL');
  expect((await home.warden('citations measure --resume --json')).json()).toMatchObject({
    ...FIGURES,
    calls: { distinct: PAIRS, reused: 20 },
  });
  expect(home.judge.calls).toHaveLength(PAIRS);
  expect(home.judgments()).toEqual(clean.judgments());
});

test('Ctrl-C under warden run stops the plan, and gives the command that resumes', async () => {
  const home = await measuringFile({ files: { 'plans/a.md': plan(`warden ${MEASURE}\nwarden_pass after`) } });
  const { status, stdout } = await interrupt(home, 'run', 'SIGINT');
  expect([status, stdout]).toEqual([130, expect.stringContaining('--resume')]);
  expect(home.results()).not.toContain('pass after');
});

test('it is no cache: not without the flag, from a finished measurement, or for another model', async () => {
  const home = await measuringFile({ play: ({ number }) => number === 20 && failure(402, 'Insufficient credits') });
  const stopped = (await home.measure()).json();
  const reused = async (flags, env) => (await home.measure(flags, { env })).json().calls.reused;
  expect([stopped.complete, stopped.recall]).toEqual([false, null]);
  expect(await reused('')).toBe(0);
  expect(await reused('--resume')).toBe(0);
  expect(await reused(`--resume ${stopped.run}`, { WARDEN_NLI_MODEL: 'other/model' })).toBe(0);
  expect(await reused(`--resume ${stopped.run}`)).toBeGreaterThanOrEqual(19);
  expect(await reused(`--resume ${stopped.run}`)).toBe(0);
  expect((await home.measure('--resume nope')).status).toBe(2);
});

test('after answers from two models, only the odd ones are asked again', async () => {
  const home = await measuringFile({
    play: ({ number }) => number === 3 && completion('NOT_SUPPORTED', { model: 'other/model' }),
  });
  expect((await home.measure()).json().status).toBe('skip');
  expect((await home.measure('--resume')).json()).toMatchObject({
    ...FIGURES,
    status: 'pass',
    calls: { reused: PAIRS - 1 },
  });
});

test('a verdict on text that has changed is not reused', async () => {
  const home = await measuringFile({ play: ({ premise }) => premise === 'idle1' && failure(400, 'refused') });
  await home.measure();
  home.judge.play = () => {};
  home.write({ '../corpus.jsonl': jsonLines(sections().with(2, { ...sections()[2], statement: 'reworded' })) });
  expect((await home.measure('--resume')).json().calls).toMatchObject({ distinct: PAIRS, reused: PAIRS - 3 });
});

test('a corpus file with a BOM, CRLF and blank lines gives the same figures, and never a floor', async () => {
  const home = await measuringFile();
  home.write({ '../corpus.jsonl': `\ufeff${jsonLines(sections()).replaceAll('\n', '\r\n\r\n')}` });
  expect((await home.measure('', { env: { WARDEN_CR25_REBIND: '1' } })).json()).toMatchObject({
    ...FIGURES,
    bound: false,
  });
  expect([home.judgments().length, home.state()]).toEqual([JUDGMENTS, {}]);
});

test.each([
  ['{"wiki":', /corpus.jsonl:13: .*not valid JSON/],
  ['{"wiki":"w","anchor":"a","statement":"s","sources":"x"}', /corpus.jsonl:13: .*"sources"/],
])('the line %s is refused by number before any call', async (line, message) => {
  const home = await measuringFile();
  home.write({ '../corpus.jsonl': jsonLines(sections()) + line });
  expect(await home.measure()).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  expect(home.judge.probes).toEqual([]);
});

testWith('tmux')('a terminal shows progress, rate and time left, under warden run', async () => {
  const files = { 'plans/a.md': plan(`warden ${MEASURE}`) };
  const home = await measuringFile({ files, play: ({ number }) => number > 20 && NEVER });
  const terminal = inTerminal(home, 'run');
  await terminal.shows(
    /RUN +a \(1 passed, 0 failed, 0 skipped\) [\d.]+s\n +\d+% of 12 declarations, 20 judgments, [\d.]+ calls\/s, about .* left/,
  );
  terminal.press('C-c');
  await terminal.shows(/interrupted by SIGINT/);
});
