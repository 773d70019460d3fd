import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sha256 } from '../../../src/base/hash.ts';
import { readJudgeSettings } from '../../../src/citations/judge/core/settings.ts';
import { Limiter } from '../../../src/citations/judge/limiter.ts';
import { ModelJudge } from '../../../src/citations/judge/model.ts';
import { parseVerdict } from '../../../src/citations/judge/prompt.ts';
import { jsonLines, plan } from '../../support/files.ts';
import { failure } from '../../support/judge-server.ts';
import { judgeFor } from '../../support/measuring.ts';
import { project } from '../../support/project.ts';

const PAIR = { premise: 'the sky is blue', hypothesis: 'sky blue' };

test.each([
  [
    'SUPPORTED',
    [
      'SUPPORTED',
      'Supported.',
      '\n **supported**.\nBecause…',
      '_SUPPORTED._',
      '<think>\nNOT_SUPPORTED?\n</think>\n\nSUPPORTED',
      'SUPPORTED\nEvery claim is supported.',
    ],
  ],
  [
    'NOT_SUPPORTED',
    [
      'NOT_SUPPORTED',
      'not supported',
      'NotSupported.',
      '*Not_Supported*\r\nmore',
      'hmm</think>NOT_SUPPORTED',
      'NOT_SUPPORTED\nThe date is supported, and the rest is NOT SUPPORTED.',
    ],
  ],
  [
    undefined,
    [
      '<think>SUPPORTED',
      '<think>\nSUPPORTED\n</think>',
      'SUPPORTED\nNOT_SUPPORTED',
      'Supported.\nNo: it is not supported.',
      'NOT_SUPPORTED\nWait, SUPPORTED is right',
      'not supported\n\nAnswer: **supported**.',
    ],
  ],
  [
    undefined,
    ['', 'UNSUPPORTED', 'SUPPORTED, mostly', 'Verdict: SUPPORTED', 'NOT\nSUPPORTED', 'SUPPORTED?', 'NOT-SUPPORTED'],
  ],
])('these replies are %s: %j', (verdict, replies) => {
  expect(replies.map(parseVerdict)).toEqual(replies.map(() => verdict));
});

test('429s lower the concurrency, and successes bring it back', async () => {
  const limiter = new Limiter(8);
  let admitted = 0;
  const admit = async () => {
    for (let n = 0; n < 20; n++) limiter.acquire(false).then(() => admitted++);
    await Promise.resolve();
    return admitted;
  };
  for (let n = 0; n < 4; n++) limiter.lower();
  expect(await admit()).toBe(4);
  for (let n = 0; n < 100; n++) limiter.raise();
  expect(await admit()).toBe(8);
});

describe('OpenRouter', () => {
  /** Makes a judge that has the settings for OpenRouter, but calls the test's own server. */
  const onLoopback = (server, env) => new ModelJudge({ ...readJudgeSettings(env), url: new URL(server.url) });

  test('is sent its own fields, and no other server is', async () => {
    const server = await judgeFor();
    const env = { OPENROUTER_API_KEY: 'key', WARDEN_NLI_PROVIDER: 'anthropic' };
    await onLoopback(server, env).ask(() => PAIR);
    await onLoopback(server, { ...env, WARDEN_NLI_BASE_URL: server.url }).ask(() => PAIR);
    expect(server.calls[0].body).toMatchObject({
      model: 'anthropic/claude-haiku-4.5',
      plugins: [{ id: 'context-compression', enabled: false }],
      provider: { order: ['anthropic'], allow_fallbacks: false, require_parameters: true },
    });
    expect(Object.keys(server.calls[1].body)).toEqual(['model', 'temperature', 'max_tokens', 'messages']);
  });

  test("its key goes to no other company's server", () => {
    const env = { WARDEN_NLI_BASE_URL: 'https://judge.example/v1', OPENROUTER_API_KEY: 'theirs' };
    expect([readJudgeSettings(env).key, readJudgeSettings({ ...env, WARDEN_NLI_API_KEY: 'own' }).key]).toEqual([
      undefined,
      'own',
    ]);
  });

  test('gets no request without a key', async () => {
    const server = await judgeFor();
    expect([await onLoopback(server, { OPENROUTER_API_KEY: '' }).probe(), server.probes]).toEqual([
      expect.stringContaining('no OpenRouter key'),
      [],
    ]);
  });
});

describe('warden judge', () => {
  test('keeps the order of its lines whatever the order of replies, with no home', async () => {
    let release;
    const lastAsked = new Promise((resolve) => {
      release = resolve;
    });
    const server = await judgeFor(({ premise }) => (premise === 'bad' ? (release() ?? failure(400, 'no')) : lastAsked));
    const input = jsonLines([{ id: 7, ...PAIR }, { ...PAIR, premise: 'grass' }, PAIR, { ...PAIR, premise: 'bad' }]);
    const { status, stdout } = await project({}, server.env).warden('judge', { input });
    const answered = { model: 'test/judge', provider: 'Loopback' };
    expect(stdout).toBe(
      jsonLines([
        { id: 7, verdict: 'SUPPORTED', ...answered },
        { verdict: 'NOT_SUPPORTED', ...answered },
        { verdict: 'SUPPORTED', ...answered },
        { verdict: 'ERROR', error: 'HTTP 400: no' },
      ]),
    );
    expect([status, server.calls.length]).toEqual([1, 3]);
  });

  test('answers a line before its input ends, and refuses a bad line by number', async () => {
    const run = project({}, (await judgeFor()).env).start('judge', { input: null });
    run.child.stdin.write(jsonLines([PAIR]));
    await run.until(/SUPPORTED/);
    run.child.stdin.end('{"premise":1}\n');
    expect(await run.done).toMatchObject({ status: 2, stderr: expect.stringContaining('stdin:2') });
  });

  test('--record keeps hashed judgments under the run of its plan, and needs a home', async () => {
    const server = await judgeFor(({ premise }) => premise === 'bad' && failure(400, 'no'));
    const input = jsonLines([
      { id: 'a', ...PAIR },
      { ...PAIR, premise: 'bad' },
    ]);
    const twice = 'warden judge --record <pairs.jsonl\nwarden judge --record <pairs.jsonl\nwarden_pass judged';
    const home = project({ 'plans/a.md': plan(twice), '../pairs.jsonl': input }, server.env);
    await home.warden('run');
    const [{ run }] = home.asserts();
    const same = { model: 'test/judge', hypothesis_sha256: sha256(PAIR.hypothesis) };
    for (const id of [run, `${run}-2`]) {
      expect(home.records(`runs/judge-judgments-${id}.jsonl`)).toEqual([
        {
          ...same,
          id: 'a',
          verdict: 'SUPPORTED',
          premise_sha256: sha256(PAIR.premise),
          answered_model: 'test/judge',
          provider: 'Loopback',
        },
        { ...same, verdict: 'ERROR', premise_sha256: sha256('bad') },
      ]);
    }
    expect(home.contents('runs')).not.toContain('sky');
    expect((await home.warden('judge --record', { input })).stderr).toMatch(/Judgments: .*judge-judgments-\d{8}T\d{6}/);
    expect((await project({}, server.env).warden('judge --record', { input })).status).toBe(2);
  });

  test('a judge on loopback is not reached through a proxy that is elsewhere', async () => {
    // This address names no other machine, and is not loopback by name.
    const home = project({}, { ...(await judgeFor()).env, HTTP_PROXY: 'http://0.0.0.0:9' });
    expect((await home.warden('judge', { input: jsonLines([PAIR]) })).status).toBe(0);
  });

  test('goes through the proxy that the environment names', async () => {
    const server = await judgeFor();
    const tunnels = [];
    const proxy = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => {})
        .pipe(connect(server.port, '127.0.0.1'))
        .pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const home = project({}, { ...server.env, HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` });
    expect((await home.warden('judge', { input: jsonLines([PAIR]) })).status).toBe(0);
    expect(tunnels).toEqual([`127.0.0.1:${server.port}`]);
  });
});
