// The judge's targets, in the shape of TARGETS. The peers are looked for on PATH, as `promptfoo` and `inspect`.
import { setTimeout as sleep } from 'node:timers/promises';
import { messagesFor } from '../src/citations/judge/prompt.ts';
import { jsonLines } from '../test/support/files.ts';
import { overlapVerdict } from '../test/support/judge-server.ts';
import { command, folder, interleave, pathOf, time, warden } from './harness.ts';
import { declarations } from './inputs.ts';
import { judgeThat, Missing, measuring } from './services.ts';

const AT_ONCE = 32;
const [{ content: SYSTEM }] = messagesFor({ premise: '', hypothesis: '' });
const PAIRS = declarations(1000).map(({ statement, sources: [premise] }) => {
  const hypothesis = statement.trim();
  return { premise, hypothesis, expected: overlapVerdict(premise, hypothesis) };
});

const INSPECT_TASK = `
from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import exact
from inspect_ai.solver import generate, system_message

def sample(pair):
    return Sample(input=f"Premise:\\n{pair['premise']}\\n\\nHypothesis:\\n{pair['hypothesis']}", target=pair["expected"])

@task
def judge():
    solver = [system_message(${JSON.stringify(SYSTEM)}), generate(cache=False)]
    return Task(dataset=json_dataset("pairs.jsonl", sample), solver=solver, scorer=exact())
`;

/** Each side gives its words, files and variables for a judge, and what its output holds if every verdict is right. */
const PEERS = {
  promptfoo: ({ url }) => ({
    words: `eval --no-cache --no-write --no-table --no-progress-bar --max-concurrency ${AT_ONCE}`,
    files: {
      'prompt.json': JSON.stringify(messagesFor({ premise: '{{premise}}', hypothesis: '{{hypothesis}}' })),
      'promptfooconfig.json': JSON.stringify({
        prompts: ['file://prompt.json'],
        providers: [
          { id: 'openai:chat:judge', config: { apiBaseUrl: url, apiKey: 'none', temperature: 0, max_tokens: 16 } },
        ],
        tests: PAIRS.map(({ expected, ...vars }) => ({ vars, assert: [{ type: 'equals', value: expected }] })),
      }),
    },
    env: { PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1', PROMPTFOO_DISABLE_SHARING: '1' },
    gives: /1,?000 passed/,
  }),
  inspect: ({ url }) => ({
    words: `eval task.py --model openai-api/loopback/judge --max-connections ${AT_ONCE} --temperature 0 --max-tokens 16 --display plain --no-log-samples --no-log-realtime`,
    files: { 'task.py': INSPECT_TASK, 'pairs.jsonl': jsonLines(PAIRS) },
    env: { LOOPBACK_BASE_URL: url, LOOPBACK_API_KEY: 'none' },
    gives: /mean +1\.000/,
  }),
};

/** Checks that the judge was asked every pair, so that no cache can have answered. */
function askingAll(judge, run) {
  return async () => {
    judge.calls.length = 0;
    const ms = await run();
    if (judge.calls.length !== PAIRS.length)
      throw new Error(`the judge got ${judge.calls.length} of ${PAIRS.length} pairs`);
    return ms;
  };
}

async function against(peer, latencyMs, factor) {
  if (!pathOf(peer)) throw new Missing(peer);
  const judge = await judgeThat(latencyMs ? () => sleep(latencyMs) : undefined);
  const ours = warden('judge', {
    cwd: folder({ 'pairs.jsonl': jsonLines(PAIRS) }),
    stdin: 'pairs.jsonl',
    env: judge.env,
    gives: (text) => String(text.match(/\w*SUPPORTED/g)) === String(PAIRS.map(({ expected }) => expected)),
  });
  const { words, files, env, gives } = PEERS[peer](judge);
  // promptfoo reports that its telemetry is off. The judge, as its proxy, refuses that and any other tunnel.
  const confined = { HTTPS_PROXY: new URL(judge.url).origin, NO_PROXY: '127.0.0.1', NO_COLOR: '1' };
  const theirs = command([peer, ...words.split(' ')], { cwd: folder(files), env: { ...env, ...confined }, gives });
  const [own, other] = await interleave(3, askingAll(judge, ours), askingAll(judge, theirs));
  return [time(own), time(other), `${(other / own).toFixed(1)}x faster`, `${factor}x faster`, other / own >= factor];
}

async function gateOver(size) {
  const home = await measuring(declarations(size), { WARDEN_NLI_MODEL: 'lexical' });
  await warden('run', home)();
  return warden('citations gate', { ...home, gives: /0 sections broke[\s\S]*4 passed/ });
}

export const JUDGE_TARGETS = {
  '`judge`, 1,000 pairs, a 100 ms judge, against promptfoo': () => against('promptfoo', 100, 2),
  '`judge`, 1,000 pairs, a 100 ms judge, against Inspect': () => against('inspect', 100, 2),
  '`judge`, 1,000 pairs, an instant judge, against promptfoo': () => against('promptfoo', 0, 10),
  '`judge`, 1,000 pairs, an instant judge, against Inspect': () => against('inspect', 0, 10),

  async 'Plan 26, 400 declarations, a 100 ms judge, against distinct pairs x 100 ms / 32'() {
    const judge = await judgeThat(() => sleep(100));
    const [ours] = await interleave(3, warden('run', await measuring(declarations(400), judge.env)));
    const pairs = new Set(judge.calls.map(({ premise, hypothesis }) => `${premise}\0${hypothesis}`)).size;
    const limit = (pairs * 100) / AT_ONCE;
    return [time(ours), time(limit), `${((100 * limit) / ours).toFixed(1)}% of the limit`, '93%', limit / ours >= 0.93];
  },

  async '`citations gate`, 50,000 declarations, against 5,000'() {
    const [large, small] = await interleave(3, await gateOver(50_000), await gateOver(5000));
    return [time(large), time(small), `${(large / small).toFixed(1)}x`, 'at most 10x', large / small <= 10];
  },
};
