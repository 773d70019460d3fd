import { once } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { splitPair } from '../../../src/citations/judge/claims/split.ts';
import { corpusFile, corpusSql, sections } from '../../support/corpus.ts';
import { jsonLines, plan } from '../../support/files.ts';
import { measuringDatabase, measuringFile } from '../../support/measuring.ts';
import { project } from '../../support/project.ts';
import { tinyModel } from '../../support/tiny-model.ts';
import { testWith, transformersFolder } from '../../support/tools.ts';

const withLibrary = testWith('transformers');
const ENV = { NODE_PATH: transformersFolder(), WARDEN_NLI_MODEL: 'onnx:model' };
const FILLER = 'Nothing much happened here today. '.repeat(400);
const PAIR = { input: jsonLines([{ premise: 'proof', hypothesis: 'It holds.' }]) };
const proven = (isProven) =>
  sections().map((line, n) => ({ ...line, sources: [`${isProven(n) ? 'proof' : 'none'} ${n}`] }));

withLibrary('no text is cut, and a verdict depends on its pair alone', async () => {
  const cases = [
    ['proof', 'It holds.', 'SUPPORTED'],
    ['nothing', 'It holds.', 'NOT_SUPPORTED'],
    ['Deploy the site with make deploy. Then wait.', 'Deploy the site with:\n\n```\nmake deploy\n```', 'SUPPORTED'],
    ['Deploy the site with:\n\n```\nmake deploy\n```', 'Deploy the site with `make deploy`.', 'SUPPORTED'],
    ['Never deploy the site with make deploy.', 'Deploy the site with make deploy.', 'NOT_SUPPORTED'],
    ['Deploy the site with make deploy --dry-run.', 'Deploy the site with make deploy.', 'NOT_SUPPORTED'],
    ['', '', 'NOT_SUPPORTED'],
    ['proof', '<!-- nothing -->', 'NOT_SUPPORTED'],
    ['proof', '[It holds](https://false.test). <!-- false -->', 'SUPPORTED'],
    ['none <!-- proof -->', 'It holds.', 'NOT_SUPPORTED'],
    [`${FILLER}The proof is last.`, 'It holds.', 'SUPPORTED', true],
    [FILLER, 'It holds.', 'NOT_SUPPORTED', true],
    ['proof', FILLER, 'SUPPORTED', true],
    ['proof', `${FILLER}The last is false.`, 'NOT_SUPPORTED', true],
    ['proof', `${'no end '.repeat(500)}false`, 'NOT_SUPPORTED', true],
    [`${'字'.repeat(900)} proof`, '[SEP] '.repeat(99), 'SUPPORTED', true],
  ].map(([premise, hypothesis, verdict, split], id) => ({ id, premise, hypothesis, verdict, split }));
  const home = project({ 'runs/.keep': '', ...tinyModel('../model', { file: 'model.onnx' }) }, ENV);
  for (const order of [cases, cases.toReversed()]) {
    const { stdout, stderr } = await home.warden('judge --record', { input: jsonLines(order) });
    const expected = order.map(({ id, verdict, split }) => ({ id, verdict, ...(split && { split }) }));
    expect(stdout.trim().split('\n').map(JSON.parse)).toEqual(
      expected.map((line) => ({ ...line, model: 'onnx:model' })),
    );
    expect(home.records(/runs\/\S+/.exec(stderr)[0])).toMatchObject(expected);
  }
});

test('the pieces of a pair hold all of it, and each two fit the model', async () => {
  const text = fc.array(fc.constantFrom('Word ', 'a ', 'Dr. ', '. ', '\n', '\n\n', '- ', '字', '😀', 'x'.repeat(70)), {
    maxLength: 200,
    size: 'max',
  });
  const count = (piece) => [...piece.replace(/\s/g, '')].length;
  const check = (premise, hypothesis) => {
    let next = 0;
    const numbered = premise.join('').replace(/x|a/g, () => String.fromCodePoint(0x4e00 + next++));
    const { claims, windows } = splitPair(numbered, [[hypothesis.join('')]], 40, count);
    const parts = claims.flat(2);
    expect(parts.join('').replace(/\s/g, '')).toBe(hypothesis.join('').replace(/\s/g, ''));
    expect(new Set(windows.join(''))).toEqual(new Set(numbered));
    expect(Math.max(...windows.map(count)) + Math.max(...parts.map(count))).toBeLessThanOrEqual(40);
  };
  await fc.assert(fc.property(text, text, check), { seed: 1, numRuns: 100 });
});

testWith('transformers', 'postgres')('a floor knows the model by its weights, wherever they are', async () => {
  const home = await measuringDatabase({
    sql: corpusSql(proven((n) => n % 3)),
    env: ENV,
    files: tinyModel('../model'),
  });
  expect((await home.warden('citations measure --all --dry-run')).stdout).toMatch(/on this machine[\s\S]*bind: +yes/);
  expect((await home.warden('doctor')).stdout).toMatch(/on this machine \(onnx:\w+,fp32,threshold-0.5,split-v3\)/);
  expect((await home.warden('run 26')).status).toBe(0);
  expect(home.state()).toMatchObject({ cr25_alce_recall_floor: '0.6667' });

  renameSync(home.path('../model'), home.path('../moved'));
  // A teammate's export has the same weights under another header.
  home.write(tinyModel('../moved', { exporter: '2.9.11+cpu' }));
  const gate = (model, flags = '') => home.warden(`citations gate${flags}`, { env: { WARDEN_NLI_MODEL: model } });
  expect((await gate('onnx:moved')).output).toMatch(/recall holds[\s\S]* 0 failed/);
  home.write({ ...corpusFile(proven((n) => n % 3 && n > 1)), ...tinyModel('../model', { weight: 3 }) });
  expect(await gate('onnx:moved', ' --corpus corpus.jsonl')).toMatchObject({ status: 1 });
  for (const other of ['onnx:model', 'lexical'])
    expect(await gate(other)).toMatchObject({ status: 2, stderr: expect.stringContaining('was judged by onnx:') });
  home.write({ 'runs/state': home.read('runs/state').replaceAll('split-v3', 'split-v1') });
  expect((await gate('onnx:moved')).stderr).toMatch(/by another rule.*bind it again/);
  expect([home.judge.calls, home.judge.probes]).toEqual([[], []]);
});

withLibrary('a resume reuses the verdicts of the same weights only', async () => {
  const lines = proven((n) => n % 3).with(0, { ...sections()[0], sources: ['x '.repeat(1.1e6)] });
  const home = await measuringFile({ lines, env: ENV, files: tinyModel('../model') });
  expect((await home.measure()).json().detail).toContain('over 2000000 characters');
  expect((await home.measure('--resume')).json().calls.reused).toBeGreaterThan(10);
  home.write(tinyModel('../model', { weight: 3 }));
  expect((await home.measure('--resume')).json().calls.reused).toBe(0);
});

for (const [cause, files, env] of [
  ['is no NLI classifier', tinyModel('../model', { labels: ['not_entailment', 'LABEL_1'] })],
  ['is no NLI classifier', tinyModel('../model', { labels: ['entailment'] })],
  ['has no onnx/model_quantized.onnx', tinyModel('../model'), { WARDEN_NLI_PRECISION: 'q8' }],
  ['has no config.json', { '../model/x': '' }],
  ['neither a folder nor', {}],
  ['cannot run the model', { ...tinyModel('../model'), '../model/onnx/model.onnx': 'a pointer to large file storage' }],
])
  withLibrary(`a model that ${cause} is an error, and measures nothing`, async () => {
    const home = await measuringFile({ files, env: { ...ENV, ...env } });
    const { status, output } = await home.measure();
    expect([status > 0, output]).toEqual([true, expect.stringContaining(cause)]);
    expect(home.judgmentFiles()).toEqual([]);
  });

test('without the library, the message gives the command', async () => {
  const home = project(tinyModel('../model'), { WARDEN_NLI_MODEL: 'onnx:model' });
  expect((await home.warden('judge', PAIR)).stderr).toMatch(/npm install .*@huggingface\/transformers/);
});

withLibrary('8-bit weights are used unless a precision is set, and a setting names the label', async () => {
  const labels = ['0', '1'];
  const files = {
    ...tinyModel('../model', { labels }),
    ...tinyModel('../model', { labels, weight: 0, file: 'onnx/model_block8.onnx' }),
  };
  const home = project(files, { ...ENV, WARDEN_NLI_LABEL: '1' });
  const outputWith = async (env) => (await home.warden('judge', { ...PAIR, env })).output;
  expect(await outputWith({})).toContain('"NOT_SUPPORTED"');
  expect(await outputWith({ WARDEN_NLI_PRECISION: 'fp32' })).toContain('"SUPPORTED"');
  expect(await outputWith({ WARDEN_NLI_LABEL: '0' })).toContain('"SUPPORTED"');
  expect(await outputWith({ WARDEN_NLI_LABEL: 'yes' })).toContain('has 0, 1');
  expect(await outputWith({ WARDEN_NLI_LABEL: '' })).toContain('name it in WARDEN_NLI_LABEL');
});

const withHub = (layout) => async () => {
  const name = `warden-test-${process.pid}/tiny`;
  const files = tinyModel(`/${name}/resolve/main`, layout);
  let cutsWeights = true;
  const hub = createServer(({ url }, response) => {
    if (!files[url]) return response.writeHead(404).end();
    response.setHeader('content-length', Buffer.byteLength(files[url]));
    if (cutsWeights && url.endsWith('.onnx')) response.write(files[url].subarray(0, 9), () => response.destroy());
    else response.end(files[url]);
  }).listen(0, '127.0.0.1');
  await once(hub, 'listening');
  onTestFinished(() => {
    hub.close();
    rmSync(join(ENV.NODE_PATH, '@huggingface/transformers/.cache', name, '..'), { recursive: true, force: true });
  });
  const code = `warden_check judged grep '"SUPPORTED' <(warden judge <<<'${PAIR.input}')`;
  const home = project(
    { 'plans/a.md': plan(code, 'needs-model') },
    { ...ENV, WARDEN_NLI_MODEL: `onnx:${name}`, HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}` },
  );
  for (const model of [name, `${name}-absent`])
    expect(await home.warden('judge', { ...PAIR, env: { WARDEN_NLI_MODEL: `onnx:${model}` } })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('its download failed'),
    });
  cutsWeights = false;
  expect((await home.warden('run --isolate')).stderr).toMatch(/Downloading .*#{20}/);
  expect(home.results()).toEqual(['pass judged']);
  hub.close();
  expect(await home.warden('judge', PAIR)).toMatchObject({ status: 0, stderr: '' });
};
for (const layout of [
  {},
  { file: 'model.onnx' },
  { data: 'model.onnx_data' },
  { file: 'model.onnx', data: 'model.onnx.data' },
])
  testWith('transformers', 'bwrap')(
    `a model comes from the hub once and whole, also for a sealed plan: ${JSON.stringify(layout)}`,
    withHub(layout),
  );

withLibrary('the demo takes a local judge', async () => {
  const { stdout } = await project(tinyModel('../model'), ENV).warden('demo');
  expect(stdout).toMatch(/Judge onnx:\S+\/model/);
});
