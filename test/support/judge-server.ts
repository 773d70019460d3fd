import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

const words = (text) => text.toLowerCase().match(/[a-z0-9]{3,}/g) ?? [];

export function overlapVerdict(premise, hypothesis) {
  const known = new Set(words(premise));
  const claimed = words(hypothesis);
  return claimed.filter((word) => known.has(word)).length >= 0.7 * claimed.length ? 'SUPPORTED' : 'NOT_SUPPORTED';
}

export function completion(content, more = {}) {
  const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 12, cost: 0.0001 };
  return {
    body: {
      model: 'test/judge',
      provider: 'Loopback',
      choices: [{ message: { content }, finish_reason: 'stop' }],
      usage,
      ...more,
    },
  };
}

/** Replies like a server that counts four characters to a token, and reads no more than `context` tokens. */
export function counted({ body, isProbe, premise, hypothesis }, context = Number.POSITIVE_INFINITY) {
  const tokens = Math.ceil(body.messages.reduce((sum, { content }) => sum + content.length, 0) / 4);
  const usage = { prompt_tokens: Math.min(context, tokens), completion_tokens: 2 };
  return completion(isProbe ? 'OK' : overlapVerdict(premise, hypothesis), { usage });
}

export function failure(status, message, metadata, headers) {
  return { status, headers, body: { error: { code: status, message, metadata } } };
}

/**
 * Starts a judge on loopback that goes by word overlap. `play` sees each call and may return another reply,
 * `'drop'` to break the connection, or a promise of either.
 */
export async function startJudge(play = () => {}) {
  const judge = { calls: [], probes: [], active: 0, play };
  const server = createServer(async (request, response) => {
    let text = '';
    for await (const chunk of request.setEncoding('utf8')) text += chunk;
    const body = JSON.parse(text);
    const [, premise, hypothesis] = /^Premise:\n(.*)\n\nHypothesis:\n(.*)$/s.exec(body.messages.at(-1).content) ?? [];
    const isProbe = premise === undefined;
    const call = {
      body,
      premise,
      hypothesis,
      isProbe,
      headers: request.headers,
      url: request.url,
      response,
      at: Date.now(),
      active: ++judge.active,
    };
    call.number = isProbe ? judge.probes.push(call) && 0 : judge.calls.push(call);
    const reply = (await judge.play(call)) || completion(isProbe ? 'OK' : overlapVerdict(premise, hypothesis));
    judge.active--;
    if (reply === 'drop') request.socket.destroy();
    else
      response
        .writeHead(reply.status ?? 200, reply.headers)
        .end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const url = `http://127.0.0.1:${port}/v1`;
  const env = { WARDEN_NLI_BASE_URL: url, WARDEN_NLI_MODEL: 'test/judge', OPENROUTER_API_KEY: 'sk-test-0123456789' };
  return Object.assign(judge, { url, port, env, close: () => server.close().closeAllConnections() });
}

/**
 * Plays a judge that flips this share of its verdicts. A pair's flips depend on how often it has been asked, not on
 * timing.
 */
export function flipping(rate, seed = 1) {
  const asked = new Map();
  return ({ isProbe, premise, hypothesis }) => {
    if (isProbe) return undefined;
    const pair = `${premise}\0${hypothesis}`;
    asked.set(pair, (asked.get(pair) ?? 0) + 1);
    const flips = hash('sha256', `${seed} ${asked.get(pair)} ${pair}`, 'buffer').readUInt32BE() / 2 ** 32 < rate;
    return completion((overlapVerdict(premise, hypothesis) === 'SUPPORTED') !== flips ? 'SUPPORTED' : 'NOT_SUPPORTED');
  };
}
