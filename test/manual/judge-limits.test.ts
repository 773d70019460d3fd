import { expect, test } from 'vitest';
import { readJudgeSettings } from '../../src/citations/judge/core/settings.ts';
import { corpusFile } from '../support/corpus.ts';
import { jsonLines } from '../support/files.ts';
import { completion, failure } from '../support/judge-server.ts';
import { judgeFor } from '../support/measuring.ts';
import { project } from '../support/project.ts';
import { tinyModel } from '../support/tiny-model.ts';
import { testWith, transformersFolder } from '../support/tools.ts';
import { eitherWay, expectCases } from './support.ts';

const withLibrary = testWith('transformers');
const CLASSIFIER = { NODE_PATH: transformersFolder(), WARDEN_NLI_MODEL: 'onnx:model' };
const FILLER = 'Nothing much happened here today. ';

async function answersTo(home, pairs, env) {
  const input = jsonLines(pairs.map(([premise, hypothesis]) => ({ premise, hypothesis })));
  const { stdout } = await home.warden('judge', { input, env });
  return stdout.trim().split('\n').map(JSON.parse);
}
const supports = async (...args) =>
  (await answersTo(...args)).map(({ verdict }) => ({ SUPPORTED: true, NOT_SUPPORTED: false })[verdict]);

test('word overlap needs 70% of the words that have three characters or more', async () => {
  const words = (count) => Array.from({ length: count }, (_, n) => `${100 + n}`).join(' ');
  const pairs = [
    [words(70), words(100)],
    [words(69), words(100)],
    ['HERONS', 'Herons do it, so we go.'],
    ['herons', 'Herons eat.'],
  ];
  expect(await supports(project({}, { WARDEN_NLI_MODEL: 'lexical' }), pairs)).toEqual([true, false, true, false]);
});

test('a passing fault gets ten attempts, and a 429 uses none of them up', async () => {
  const replies = { 408: failure(408, 'late'), 503: failure(503, 'busy'), empty: completion('') };
  const callsOf = (name) => judge.calls.filter(({ premise }) => premise === name).length;
  const judge = await judgeFor(
    ({ premise }) => replies[premise] ?? (callsOf('limited') <= 15 && premise === 'limited' && failure(429, 'wait')),
  );
  // The pauses between ten attempts come to over ten seconds, so Node cuts them short.
  const hurry = `const timers = require('timers/promises'), { setTimeout } = timers;
    timers.setTimeout = (ms, ...rest) => setTimeout(ms / 100, ...rest);`;
  const home = project({ '../hurry.cjs': hurry }, { ...judge.env, NODE_OPTIONS: '--require ./hurry.cjs' });
  const names = [...Object.keys(replies), 'limited'];
  const answers = await answersTo(
    home,
    names.map((name) => [name, name]),
  );
  expect(answers.map(({ verdict }) => verdict)).toEqual(['ERROR', 'ERROR', 'ERROR', 'SUPPORTED']);
  expect(names.map(callsOf)).toEqual([10, 10, 10, 16]);
});

test('--dry-run counts four characters as a token', async () => {
  const home = project({ 'plans/.keep': '' });
  const tokensOf = async (size) => {
    home.write(corpusFile([{ wiki: 'w', anchor: 'a', statement: 'x'.repeat(size), sources: ['y'] }]));
    return (await home.warden('citations measure --dry-run --corpus corpus.jsonl --json')).json().tokens.most;
  };
  // The 4,000 more characters are 1,000 tokens, and the statement goes into two calls.
  expect((await tokensOf(4001)) - (await tokensOf(1))).toBe(2 * 1000);
});

test('HF_TOKEN is meant for huggingface.co', () => {
  expect(readJudgeSettings({ HF_TOKEN: 'made-up' }).hub).toEqual({
    address: 'https://huggingface.co',
    token: 'made-up',
  });
});

withLibrary('a claim needs a probability of 0.5, and one reading of a pronoun is enough', async () => {
  // At a weight of 1, one "proof" gives exactly 0.5.
  const files = { ...tinyModel('../model', { weight: 1 }), ...tinyModel('../weaker', { weight: 0.99 }) };
  const home = project(files, CLASSIFIER);
  const pairs = [
    ['proof', 'It holds.'],
    ['none', 'The proof has a wheel. It is old.'],
    ['none', 'The mill has a proof. It is old.'],
    ['none', 'The proof has a wheel. The mill is old.'],
  ];
  expect(await supports(home, pairs)).toEqual([true, true, true, false]);
  expect(await supports(home, pairs.slice(0, 1), { WARDEN_NLI_MODEL: 'onnx:weaker' })).toEqual([false]);
});

withLibrary('windows overlap, so two neighbouring sentences are read together wherever they stand', async () => {
  // At this weight, a window needs both sentences with "proof" to support the claim.
  const home = project(tinyModel('../model', { weight: 0.6 }), CLASSIFIER);
  const source = (before, between) =>
    `${FILLER.repeat(before)}One proof is here. ${FILLER.repeat(between)}Another proof is here. ${FILLER.repeat(20)}`;
  const sources = [...Array.from({ length: 20 }, (_, before) => source(before, 0)), source(0, 20)];
  const found = await supports(
    home,
    sources.map((text) => [text, 'The mill stands.']),
  );
  expect(found).toEqual([...Array(20).fill(true), false]);
});

withLibrary('a pair may take 20,000 passes', async () => {
  const home = project(tinyModel('../model'), CLASSIFIER);
  // All the claims differ, so each counts towards the limit. The first one fails, so the model hardly runs.
  const claims = (count) => Array.from({ length: count }, (_, n) => `Mill ${n} stands.`).join('\n\n');
  expect(
    await answersTo(
      home,
      [20_000, 20_001].map((count) => ['none', claims(count)]),
    ),
  ).toMatchObject([
    { verdict: 'NOT_SUPPORTED', split: true },
    { verdict: 'ERROR', error: 'the pair needs 20001 passes of the model; the limit is 20000' },
  ]);
});

withLibrary('a fingerprint changes with the tokenizer, the precision and a window under 512 tokens', async () => {
  const model = tinyModel('../model');
  const home = project({ 'plans/.keep': '', ...corpusFile() }, CLASSIFIER);
  const edited = (name, from, to) => ({ [`../model/${name}.json`]: model[`../model/${name}.json`].replace(from, to) });
  const fingerprintWith = async (files) => {
    const { output } = await home
      .write({ ...model, ...files })
      .warden('citations measure --dry-run --corpus corpus.jsonl');
    return /\((onnx:.*)\)/.exec(output)[1];
  };
  const prints = [
    await fingerprintWith(edited('config', 64, 512)),
    await fingerprintWith(edited('config', 64, 511)),
    await fingerprintWith({}),
    await fingerprintWith(edited('tokenizer', 'proof', 'token')),
    await fingerprintWith({ '../model/onnx/model_block8.onnx': model['../model/onnx/model.onnx'] }),
  ];
  expect(new Set(prints).size).toBe(prints.length);
  home.env.WARDEN_NLI_PRECISION = 'fp32';
  expect(await fingerprintWith(edited('config', 64, 8192))).toBe(prints[0]);
});

eitherWay(({ test, make }) => {
  test('a plan asks a classifier that has only its 8-bit weights', async () => {
    const home = make(tinyModel('../model', { file: 'onnx/model_block8.onnx' }), CLASSIFIER);
    const code = `source "$WARDEN_LIB/api.sh"; cd /
        warden_json_eq a SUPPORTED .verdict "$(warden judge <<<'{"premise":"proof","hypothesis":"It holds."}')"`;
    await expectCases(home, { judged: [code] }, { labels: ['needs-model'] });
  }, ['transformers']);
});
