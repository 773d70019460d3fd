import { describe, expect, test } from 'vitest';
import { PAIRS, sections } from '../../support/corpus.ts';
import { completion, failure } from '../../support/judge-server.ts';
import { measuringFile, NEVER } from '../../support/measuring.ts';

const inside200 = (body) => ({ body });
const PASSING_FAULTS = [
  ...[408, 429, 500, 502, 503, 504, 524, 529].map((status) => failure(status, 'busy')),
  failure(402, 'in-flight budget', {}, { 'retry-after': '0' }),
  { status: 502, body: '<html>Bad gateway</html>' },
  'drop',
  inside200({ error: { message: 'no code' } }),
  inside200({ error: { code: 502, message: 'upstream' } }),
  inside200({ choices: [{ error: { code: 500 }, finish_reason: 'error', message: { content: 'SUPPORTED' } }] }),
  inside200('\n   \n  '),
  inside200('null'),
  inside200(' '.repeat(17e6)),
  completion(null),
  completion(''),
  completion('Probably SUPPORTED'),
];

test('with one call in seven failing in every way, the records and figures equal a clean run', async () => {
  const lines = sections(60);
  const play = ({ number }) => number % 7 === 1 && PASSING_FAULTS[Math.floor(number / 7) % PASSING_FAULTS.length];
  const [faulty, clean] = await Promise.all([measuringFile({ lines, play }), measuringFile({ lines })]);
  const [got, expected] = (await Promise.all([faulty.measure(), clean.measure()])).map((result) => result.json());
  expect(got.calls.retries).toBeGreaterThan(PASSING_FAULTS.length);
  for (const field of ['status', 'recall', 'precision', 'strict_precision', 'intervals', 'unsupported', 'idle'])
    expect(got[field]).toEqual(expected[field]);
  expect(faulty.judgments()).toEqual(clean.judgments());
});

test.each([
  ['directly', {}],
  ['where a proxy is set', { HTTPS_PROXY: 'http://127.0.0.1:9', NO_PROXY: '127.0.0.1' }],
])('padding cannot outlast the deadline of a call, %s', async (_, proxy) => {
  const play = ({ number, response }) => number === 1 && response.write('   ') !== undefined && NEVER;
  const home = await measuringFile({ play, env: { WARDEN_NLI_TIMEOUT: '1', ...proxy } });
  expect((await home.measure()).json()).toMatchObject({ complete: true, recall: 0.6667 });
});

test.each([
  ['Retry-After', () => failure(503, 'wait', {}, { 'retry-after': '1' })],
  [
    'X-RateLimit-Reset in the body',
    () => failure(429, 'wait', { headers: { 'X-RateLimit-Reset': String(Date.now() + 1000) } }),
  ],
])('no retry comes before the wait in %s', async (_, reply) => {
  const home = await measuringFile({ play: ({ number }) => number === 1 && reply() });
  await home.measure();
  const [first, retry] = home.judge.calls.filter(({ premise }) => premise === home.judge.calls[0].premise);
  expect(retry.at - first.at).toBeGreaterThanOrEqual(990);
});

test('a server too slow for the calls in flight is sent fewer at once', async () => {
  const env = { WARDEN_NLI_TIMEOUT: '1', WARDEN_NLI_CONCURRENCY: '2' };
  const home = await measuringFile({ play: ({ number }) => number > 0 && number <= 3 && NEVER, env });
  expect((await home.measure()).json().complete).toBe(true);
  // After two timeouts one call goes at a time, so the fourth waits for the third to time out.
  expect(home.judge.calls[3].at - home.judge.calls[2].at).toBeGreaterThan(100);
});

test('calls are concurrent from the start, up to the limit', async () => {
  let open;
  const full = new Promise((resolve) => {
    open = resolve;
  });
  const home = await measuringFile({
    lines: sections(90),
    play: ({ isProbe, active }) => !isProbe && (active === 32 ? open() : full),
  });
  expect((await home.measure()).status).toBe(0);
  expect(Math.max(...home.judge.calls.map(({ active }) => active))).toBe(32);
});

describe('a fault that no retry can mend stops the measurement', () => {
  test.each([
    [failure(401, 'User not found.'), /was refused: User not found/],
    [failure(402, 'Insufficient credits'), /credit is spent: Insufficient credits/],
    [
      inside200({ error: { code: 402, message: 'Provider returned error', metadata: { raw: 'quota gone' } } }),
      /quota gone/,
    ],
    [failure(403, 'Key limit exceeded (total limit)'), /spending limit is reached: Key limit exceeded/],
    [{ status: 429, body: { error: { code: 'insufficient_quota', message: 'Check billing' } } }, /credit is spent/],
    [failure(404, 'No endpoints found'), /No endpoints found/],
    [failure(429, 'free-models-per-day', { limit_source: 'openrouter_free_tier_daily' }), /daily quota/],
    [failure(429, 'slow down', {}, { 'retry-after': '86400' }), /asks for a wait of 24h/],
  ])('%#: %j', async (reply, reason) => {
    const home = await measuringFile({ lines: sections(300), play: ({ number }) => number > 10 && reply });
    const { status, json } = await home.measure();
    expect([status, json().detail]).toEqual([1, expect.stringMatching(reason)]);
    expect(json().detail).toContain(`--resume ${json().run}`);
    expect(home.judge.calls.length).toBeLessThanOrEqual(10 + 32);
  });

  test('so does a rate limit that never lifts, which is not hammered meanwhile', async () => {
    const home = await measuringFile({ lines: sections(3000), env: { WARDEN_NLI_RETRY_SECONDS: '3' } });
    home.judge.play = () => home.judge.calls.length > 100 && failure(429, 'slow down');
    expect(await home.measure()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('has not lifted'),
    });
    expect(home.judge.calls.length).toBeLessThan(200);
  });

  test('so does an outage', async () => {
    const home = await measuringFile({ lines: sections(3000), env: { WARDEN_NLI_RETRY_SECONDS: '0' } });
    home.judge.play = () => home.judge.calls.length > 200 && 'drop';
    expect(await home.measure()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('the judge has stopped answering'),
    });
    expect(home.judge.calls.length).toBeLessThan(2000);
  });
});

describe('a missing judgment', () => {
  const outOfTokens = inside200({ choices: [{ message: { content: '' }, finish_reason: 'length' }] });
  test.each([
    [failure(400, 'too long'), 1, /HTTP 400: too long/],
    [failure(413, 'too large'), 1, /HTTP 413/],
    [completion('It depends.'), 3, /not a verdict/],
    [completion('SUPPORTED\nNOT_SUPPORTED'), 3, /not a verdict/],
    [failure(400, 'max_tokens exceeds the context length; only 9 are left'), 1, /HTTP 400/],
    [failure(403, 'flagged'), 1, /HTTP 403/],
    [outOfTokens, 1, /reasoning.*WARDEN_NLI_MAX_TOKENS/],
  ])('%#: is an error and an advisory skip, with no figures', async (reply, attempts, reason) => {
    const home = await measuringFile({ play: ({ premise }) => premise === 'unrelated2' && reply });
    const { status, json } = await home.measure();
    expect([status, json()]).toEqual([
      0,
      expect.objectContaining({ status: 'skip', recall: null, detail: expect.stringMatching(reason) }),
    ]);
    expect(home.judge.calls).toHaveLength(PAIRS - 1 + attempts);
    expect(home.judgments().filter(({ verdict }) => verdict === 'ERROR')).toHaveLength(1);
  });

  test('is a failure when nearly all are missing, and not a thin corpus', async () => {
    const home = await measuringFile({ play: ({ isProbe }) => !isProbe && failure(422, 'no') });
    expect(await home.measure()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('12/12 NLI calls failed'),
    });
  });

  test('never brings corpus text into runs/', async () => {
    const lines = ['Quibblesnatch earns "£91,500"\nyearly', '机密的薪资数据不得外泄给任何第三方机构', 'Zed'].map(
      (statement, n) => ({ ...sections()[n], statement }),
    );
    const replies = [
      ({ hypothesis }) => failure(403, 'flagged', { reasons: ['x'], flagged_input: hypothesis, raw: hypothesis }),
      ({ hypothesis }) => failure(400, `cannot handle ${hypothesis.toUpperCase().slice(0, 14)}...`),
      ({ body }) => failure(400, 'provider error', { raw: JSON.stringify(JSON.stringify(body.messages[1])) }),
      ({ hypothesis }) => failure(400, `bad query ${encodeURIComponent(hypothesis)}`),
      ({ hypothesis }) => completion(`I think ${hypothesis}`),
    ];
    for (const reply of replies) {
      const home = await measuringFile({ lines, play: (call) => !call.isProbe && reply(call) });
      expect((await home.measure()).status).toBe(1);
      expect(home.contents('runs')).not.toMatch(/quibble|91,500|yearly|机密|zed\b|bravo/i);
    }
  });
});
