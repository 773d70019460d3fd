import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readCases, runCases } from '../support/cases.ts';
import { corpusFile, JUDGMENTS, PAIRS, sections } from '../support/corpus.ts';
import { jsonLines } from '../support/files.ts';
import { failure } from '../support/judge-server.ts';
import { boundOn, judgeFor } from '../support/measuring.ts';
import { project, shippedPlan } from '../support/project.ts';
import { testWith, transformersFolder } from '../support/tools.ts';
import { eitherWay } from './support.ts';

const PAIR = '{"id":7,"premise":"It rained all day.","hypothesis":"It rained."}';

eitherWay(({ test, make }) => {
  test('a plan asks the judge with the key of the secrets file, and its judgments are kept', async () => {
    const judge = await judgeFor(({ hypothesis }) => hypothesis === 'refused' && failure(400, 'no'));
    const { OPENROUTER_API_KEY: key, ...env } = judge.env;
    const home = make(
      {
        ...corpusFile(),
        'env/secrets.local.example.sh': 'OPENROUTER_API_KEY=',
        '../../.config/robin/warden-secrets.sh': `export OPENROUTER_API_KEY=${key}`,
      },
      env,
    );
    await runCases(home, readCases('manual/cases/asking-the-judge.md'), { labels: ['needs-model'] });
    const { run } = home.record();
    expect(home.records(`runs/judge-judgments-${run}.jsonl`)).toMatchObject([{ verdict: 'SUPPORTED' }]);
    expect(home.records(`runs/cr25-alce-judgments-${run}.jsonl`)).toHaveLength(JUDGMENTS);
    expect(home.observed()).toMatchObject({ corpus_alce_citation_recall: '0.6667', corpus_nli_calls: `${PAIRS}` });
    expect(new Set(judge.calls.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${key}`]));
  });
});

testWith('postgres', 'bwrap')('in a sandbox, plan 28 gates, and WARDEN_CR24_RESUME continues it', async () => {
  const home = await boundOn(sections(), { files: shippedPlan('28-cr-24-render-fidelity') });
  const reworded = sections().map((line) => ({ ...line, statement: `${line.statement}.` }));
  const floor = home.state();
  const gate = (more) =>
    home.warden('run --isolate 28', { env: { WARDEN_CR24_RENDERS: 'corpus.jsonl', DATABASE_URL: '', ...more } });
  home.write(corpusFile(reworded));
  home.judge.play = ({ premise }) => premise === 'idle1' && failure(400, 'no');
  expect((await gate()).status).toBe(1);
  home.judge.play = () => {};
  const { status, stdout } = await gate({ WARDEN_CR24_RESUME: '1' });
  expect([status, stdout, home.state()]).toEqual([0, expect.stringContaining(`${PAIRS - 1} reused`), floor]);
});

testWith('transformers')('HF_TOKEN is not sent to another hub', async () => {
  const seen = [];
  const hub = createServer(({ headers }, reply) => reply.writeHead(seen.push(headers.authorization) && 404).end());
  await once(hub.listen(0, '127.0.0.1'), 'listening');
  const owner = `warden-manual-${process.pid}`;
  onTestFinished(() => {
    hub.close();
    rmSync(join(transformersFolder(), '@huggingface/transformers/.cache', owner), { recursive: true, force: true });
  });
  const env = {
    NODE_PATH: transformersFolder(),
    WARDEN_NLI_MODEL: `onnx:${owner}/absent`,
    HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}`,
    HF_TOKEN: 'hf_made_up_0123456789',
  };
  expect([(await project({}, env).warden('judge', { input: PAIR })).status, seen]).toEqual([2, [undefined]]);
});

test('a line of a corpus may have 16 MB', async () => {
  const line = (size) => ({ wiki: 'w', anchor: 'a', statement: 'herons', sources: ['x'.repeat(size)] });
  const home = project({
    'runs/.keep': '',
    '../fits': jsonLines([line(15_999_000)]),
    '../over': jsonLines([line(17_000_000)]),
  });
  expect((await home.warden('citations check --corpus fits')).status).toBe(0);
  expect((await home.warden('citations check --corpus over')).output).toContain('16 MB');
});
