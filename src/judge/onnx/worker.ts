// The process that holds a local model. A forward pass blocks its thread, and must not block Ctrl-C.
import { readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { ifPresent } from '../../base/files.ts';
import type { Answer, Pair } from '../types.ts';
import { entailmentLabel, type ModelFiles, type ModelSource, THRESHOLD } from './files.ts';
import { type Library, libraryPath } from './library.ts';
import { splitPair } from './split.ts';

export type Task = { download: ModelSource; hub: string } | { load: ModelFiles } | { pair: Pair };
export interface Progress {
  file: string;
  loaded: number;
  total: number;
}
export type Message = { progress: Progress } | { failure: string } | { answer?: Answer };

/** More would take hours. */
const MOST_PASSES = 20_000;

const library: Library = createRequire(__filename)(libraryPath());
const send = (message: Message): void => void process.send?.(message, undefined, {}, () => {});
let judge: (pair: Pair) => Promise<Answer>;

async function download(source: ModelSource, hub: string): Promise<void> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent();
  Object.assign(library.env, {
    remoteHost: hub,
    allowLocalModels: false,
    // The library caches only Node's own kind of response.
    fetch: async (url: string, { method, headers }: RequestInit = {}): Promise<Response> => {
      const reply = await fetch(url, { method, headers: [...new Headers(headers)], dispatcher });
      return new Response(reply.body as ReadableStream, { status: reply.status, headers: [...reply.headers] });
    },
  });
  process.on('exit', () => {
    const names = ifPresent(() => readdirSync(source.folder, { recursive: true, encoding: 'utf8' })) ?? [];
    for (const name of names) if (name.includes(`.tmp.${process.pid}.`)) rmSync(join(source.folder, name));
  });
  const name = source.hubName ?? '';
  await library.AutoConfig.from_pretrained(name);
  entailmentLabel(source);
  await library.AutoTokenizer.from_pretrained(name);
  await library.AutoModelForSequenceClassification.from_pretrained(name, {
    dtype: source.precision,
    progress_callback: (event: Progress & { status: string }): void => {
      if (event.status === 'progress' && event.file.includes('.onnx')) send({ progress: event });
    },
  });
}

async function load({ folder, subfolder, precision, entailment, tokenLimit }: ModelFiles): Promise<void> {
  library.env.allowRemoteModels = false;
  const tokenizer = await library.AutoTokenizer.from_pretrained(folder);
  const classify = await library.AutoModelForSequenceClassification.from_pretrained(folder, {
    subfolder,
    dtype: precision,
    device: 'cpu',
    session_options: { intraOpNumThreads: availableParallelism() },
  });
  const count = (text: string): number => tokenizer.encode(text, { add_special_tokens: false }).length;
  const room = tokenLimit - (tokenizer.encode('a', { text_pair: 'a' }).length - 2 * count('a'));
  // A text that mentions [SEP] must not end the premise there.
  const markers = tokenizer.all_special_ids.map((id) => tokenizer.decode([id])).filter((marker) => marker.length > 1);
  const plain = (text: string): string =>
    markers.reduce((sofar, marker) => sofar.replaceAll(marker, () => `${marker[0]} ${marker.slice(1)}`), text);

  // One pair to a pass: a batch would need padding, which moves the scores.
  const entails = async (window: string, part: string): Promise<boolean> => {
    const { logits } = await classify(tokenizer(window, { text_pair: part, return_token_type_ids: true }));
    const own = logits.data[entailment] ?? Number.NaN;
    const chance = 1 / logits.data.reduce((sum, logit) => sum + Math.exp(logit - own), 0);
    if (Number.isNaN(chance)) throw new Error('the model gave no score for entailment');
    return chance >= THRESHOLD;
  };
  const isSupported = async (part: string, windows: string[]): Promise<boolean> => {
    for (const window of likeliestFirst(windows, part)) if (await entails(window, part)) return true;
    return false;
  };
  judge = async ({ premise, hypothesis }) => {
    const { parts, windows } = splitPair({ premise: plain(premise), hypothesis: plain(hypothesis) }, room, count);
    const passes = parts.length * windows.length;
    if (passes > MOST_PASSES)
      return { verdict: 'ERROR', error: `the pair needs ${passes} passes of the model; the limit is ${MOST_PASSES}` };
    const split = passes > 1 ? { split: true } : {};
    for (const part of parts) if (!(await isSupported(part, windows))) return { verdict: 'NOT_SUPPORTED', ...split };
    return { verdict: 'SUPPORTED', ...split };
  };
}

/** The order changes no verdict, only how soon support is found. */
function likeliestFirst(windows: string[], part: string): string[] {
  const words = part.split(/\s+/);
  return windows
    .map((text) => ({ text, shared: words.filter((word) => text.includes(word)).length }))
    .sort((a, b) => b.shared - a.shared)
    .map(({ text }) => text);
}

async function perform(task: Task): Promise<Message> {
  if ('pair' in task) return { answer: await judge(task.pair) };
  await ('load' in task ? load(task.load) : download(task.download, task.hub));
  return {};
}

// Ctrl-C reaches the whole group, and the parent decides what follows.
process.on('SIGINT', () => {});
for (const event of ['disconnect', 'SIGTERM']) process.on(event, () => process.exit());
process.on('message', (task: Task) => {
  perform(task).then(send, (error: Error) =>
    send({ failure: [error, error.cause].flatMap((cause) => (cause ? messageOf(cause) : [])).join(': ') }),
  );
});
