import { describe, expect, test } from 'vitest';
import { corpusSql, PAIRS, sections } from '../../support/corpus.ts';
import { jsonLines } from '../../support/files.ts';
import { completion, counted, failure, overlapVerdict } from '../../support/judge-server.ts';
import { judgeFor, measuringDatabase, measuringFile } from '../../support/measuring.ts';
import { project } from '../../support/project.ts';
import { testWith } from '../../support/tools.ts';

const verdictsOf = ({ stdout }) => stdout.match(/\w*SUPPORTED|ERROR/g);

test('the verdict is read after a think block', async () => {
  const play = ({ isProbe, premise, hypothesis }) =>
    !isProbe && completion(`<think>SUPPORTED or NOT_SUPPORTED?</think>\n${overlapVerdict(premise, hypothesis)}`);
  expect((await (await measuringFile({ play })).measure()).json()).toMatchObject({ recall: 0.6667 });
});

test('the verdict is read from a list of parts, and not from their thinking', async () => {
  const thinking = { type: 'thinking', text: 'NOT_SUPPORTED' };
  const play = ({ isProbe, premise, hypothesis }) =>
    completion([thinking, { type: 'text', text: isProbe ? 'OK' : overlapVerdict(premise, hypothesis) }]);
  expect((await (await measuringFile({ play })).measure()).json()).toMatchObject({ recall: 0.6667 });
});

describe('a server that refuses a parameter', () => {
  const refusing =
    (refusal) =>
    ({ body }) => {
      const name = ['max_tokens', 'temperature'].find((field) => field in body);
      return name && refusal(name);
    };
  const byParam = (param) => ({ status: 400, body: { error: { message: 'Not with this model', param } } });

  testWith('postgres')('gets each changed once, and the floor records it', async () => {
    const home = await measuringDatabase({ play: refusing(byParam) });
    await home.warden('citations measure');
    expect(home.state().cr25_alce_floor_provenance).toContain(
      'adapted=max_tokens:max_completion_tokens,temperature:default',
    );
    expect([home.judge.probes.length, home.judge.calls.length]).toEqual([3, PAIRS]);
    expect(home.judge.calls[0].body).toEqual({
      model: 'test/judge',
      max_completion_tokens: 16,
      messages: expect.anything(),
    });
  });

  test("may name it in a provider's message, with many calls in flight", async () => {
    const server = await judgeFor(
      refusing((name) => failure(400, 'Provider returned error', { raw: `Unsupported parameter: '${name}'` })),
    );
    const input = jsonLines(sections().map(({ statement }) => ({ premise: statement, hypothesis: statement })));
    expect(verdictsOf(await project({}, server.env).warden('judge', { input }))).toEqual(Array(12).fill('SUPPORTED'));
  });

  test('may be a router, whose 404 names no field', async () => {
    const refusal = failure(404, 'No endpoints found that can handle the requested parameters.');
    const home = await measuringFile({ play: ({ body }) => 'temperature' in body && refusal });
    expect((await home.measure()).status).toBe(0);
    expect([home.judge.probes.length, home.judge.calls.length]).toEqual([2, PAIRS]);
  });

  test('is not asked for ever if it goes on refusing', async () => {
    const home = await measuringFile({ play: () => byParam('max_tokens') });
    expect([(await home.measure()).json().status, home.judge.probes.length]).toEqual(['skip', 2]);
  });
});

describe('a server that cuts long prompts', () => {
  const withLong = (isLong, words) =>
    sections(30).map((line, n) =>
      isLong(n) ? { ...line, sources: line.sources.map((text) => `${'filler '.repeat(words + 9 * n)}${text}`) } : line,
    );

  for (const [what, lines, context] of [
    ['many prompts', withLong((n) => n % 2, 50), 128],
    ['every prompt', withLong(() => true, 50), 100],
    ['one prompt, by a little', withLong((n) => n === 2, 1150), 2048],
  ]) {
    testWith('postgres')(`binds nothing where it cuts ${what}, and no verdict on one is resumed`, async () => {
      const home = await measuringDatabase({ sql: corpusSql(lines), play: (call) => counted(call, context) });
      const { status, stdout } = await home.warden('citations measure --all');
      expect([status, home.state()]).toEqual([1, {}]);
      expect(stdout).toContain(`usage.prompt_tokens stops growing at ${context}`);
      home.judge.play = (call) => counted(call);
      const before = home.judge.calls.length;
      expect((await home.warden('citations measure --resume --json')).json()).toMatchObject({ bound: true });
      const longest = Math.max(...home.judge.calls.slice(before).map(({ premise }) => premise.length));
      expect(longest).toBeGreaterThan(context * 4 - 200);
    });
  }

  test('stops warden judge too', async () => {
    const server = await judgeFor((call) => counted(call, 512));
    const input = jsonLines([{ premise: 'word '.repeat(900), hypothesis: 'word' }]);
    const result = await project({}, server.env).warden('judge', { input });
    expect([result.status, verdictsOf(result), result.stderr]).toEqual([1, ['ERROR'], expect.stringContaining('cuts')]);
  });

  test('gives no verdict while the check for it fails', async () => {
    const server = await judgeFor((call) =>
      call.premise?.startsWith('one two') ? failure(503, 'busy') : counted(call, 512),
    );
    const input = jsonLines([{ premise: 'word '.repeat(900), hypothesis: 'word' }]);
    const result = await project({}, { ...server.env, WARDEN_NLI_RETRY_SECONDS: '0' }).warden('judge', { input });
    expect([result.status, verdictsOf(result)]).toEqual([1, ['ERROR']]);
  });

  test('is found out where a cut halves the count, after a longer prompt that it read whole', async () => {
    const server = await judgeFor(({ body }) => {
      const text = body.messages.map(({ content }) => content).join('');
      const tokens = Math.ceil(text.replace(/\d/g, 'four').length / 4);
      return completion('SUPPORTED', { usage: { prompt_tokens: tokens > 4096 ? 2048 : tokens } });
    });
    const input = jsonLines(['word '.repeat(2880), '7'.repeat(6000)].map((premise) => ({ premise, hypothesis: 'a' })));
    const result = await project({}, { ...server.env, WARDEN_NLI_CONCURRENCY: '1' }).warden('judge', { input });
    expect([result.status, verdictsOf(result).at(-1)]).toEqual([1, 'ERROR']);
  });

  test('is not suspected where the counts grow, or are all made up', async () => {
    const madeUp = (call) =>
      completion(counted(call).body.choices[0].message.content, { usage: { prompt_tokens: 500 } });
    const rounded = (context) => (call) => {
      const reply = counted(call, context);
      reply.body.usage.prompt_tokens = Math.ceil(reply.body.usage.prompt_tokens / 128) * 128;
      return reply;
    };
    for (const play of [(call) => counted(call), madeUp, rounded(), rounded(4096)]) {
      const home = await measuringFile({ lines: withLong(() => true, 400), play });
      expect((await home.measure()).json()).toMatchObject({ status: 'pass', recall: 0.6667 });
    }
  });
});

test.each([
  [true, 0.33],
  [false, 0.033],
])("with is_byok %s, the cost has the provider's charge only if it was a second one", async (is_byok, cost) => {
  const usage = { prompt_tokens: 10, cost: 0.001, is_byok, cost_details: { upstream_inference_cost: 0.009 } };
  const play = ({ isProbe, premise, hypothesis }) =>
    completion(isProbe ? 'OK' : overlapVerdict(premise, hypothesis), { usage });
  expect((await (await measuringFile({ play })).measure()).json().usage.cost).toBeCloseTo(cost);
});

test('the lexical judge reads every script', async () => {
  const cases = [
    ['Москва является столицей России с 1918 года', 'Москва столицей России', 'В 1918 пингвины летают высоко'],
    ['北京是中华人民共和国的首都', '中华人民共和国的首都', '企鹅会飞得很高'],
    ['नई दिल्ली भारत की राजधानी है', 'भारत की राजधानी', 'पेंगुइन ऊँचा उड़ते हैं'],
    ['القاهرة هي عاصمة مصر', 'عاصمة مصر', 'البطاريق تطير'],
    ['so 7 > 5', '7 > 5', '5 > 7'],
  ];
  const input = jsonLines(cases.flatMap(([premise, ...both]) => both.map((hypothesis) => ({ premise, hypothesis }))));
  expect(verdictsOf(await project({}, { WARDEN_NLI_MODEL: 'lexical' }).warden('judge', { input }))).toEqual(
    cases.flatMap(() => ['SUPPORTED', 'NOT_SUPPORTED']),
  );
});
