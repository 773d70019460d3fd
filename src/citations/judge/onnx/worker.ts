// The process that holds a local model. A forward pass blocks its thread, and must not block Ctrl-C.

import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { basename, dirname } from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { sha256 } from '../../../base/hash.ts';
import { claimsOf, plainSource } from '../claims/plain.ts';
import { repeatsInstruction } from '../claims/repeats.ts';
import { splitPair } from '../claims/split.ts';
import { pairKey } from '../core/answers.ts';
import { type ModelFiles, THRESHOLD } from '../core/model-files.ts';
import { type Library, libraryPath } from '../core/model-library.ts';
import type { Answer, Pair } from '../core/types.ts';

export type Task = { load: ModelFiles } | { pair: Pair };
export type Message = { failure: string } | { answer?: Answer };

/** More would take hours. */
const MOST_PASSES = 20_000;

const send = (message: Message): void => void process.send?.(message, undefined, {}, () => {});
let judge: (pair: Pair) => Promise<Answer>;

async function load({ folder, weights, entailment, tokenLimit }: ModelFiles): Promise<void> {
  const library: Library = createRequire(__filename)(libraryPath());
  library.env.allowRemoteModels = false;
  const tokenizer = await library.AutoTokenizer.from_pretrained(folder);
  const classify = await library.AutoModelForSequenceClassification.from_pretrained(folder, {
    subfolder: dirname(weights).replace('.', ''),
    model_file_name: basename(weights, '.onnx'),
    // Any other dtype would make the library add a suffix to the file name.
    dtype: 'fp32',
    device: 'cpu',
    session_options: { intraOpNumThreads: availableParallelism() },
  });
  const count = (text: string): number => tokenizer.encode(text, { add_special_tokens: false }).length;
  const room = tokenLimit - (tokenizer.encode('a', { text_pair: 'a' }).length - 2 * count('a'));
  // A text that mentions [SEP] must not end the premise there.
  const markers = tokenizer.all_special_ids.map((id) => tokenizer.decode([id])).filter((marker) => marker.length > 1);
  const plain = (text: string): string =>
    markers.reduce((sofar, marker) => sofar.replaceAll(marker, () => `${marker[0]} ${marker.slice(1)}`), text);

  // Each pass takes one pair, since a batch would need padding, which moves the scores.
  const entails = async (window: string, part: string): Promise<boolean> => {
    const { logits } = await classify(tokenizer(window, { text_pair: part, return_token_type_ids: true }));
    if (!logits) throw new Error('it gives no logits, so it is no classifier');
    const own = logits.data[entailment] ?? Number.NaN;
    const chance = 1 / logits.data.reduce((sum, logit) => sum + Math.exp(logit - own), 0);
    if (Number.isNaN(chance)) throw new Error('the model gave no score for entailment');
    return chance >= THRESHOLD;
  };
  // Pairs that differ only in their markup or their sources' numbers come to the same passes.
  const known = new Map<string, Promise<boolean>>();
  judge = async ({ premise, hypothesis }) => {
    const given = claimsOf(hypothesis).map((readings) => readings.map(plain));
    const source = plain(plainSource(premise));
    const { claims, windows } = splitPair(source, given, room, count);
    const passes = claims.flat(2).length * windows.length;
    if (passes > MOST_PASSES)
      return { verdict: 'ERROR', error: `the pair needs ${passes} passes of the model; the limit is ${MOST_PASSES}` };
    const isSupported = async (part: string): Promise<boolean> =>
      repeatsInstruction(part, source) ||
      some(likeliestFirst(windows, part), (window) =>
        known.getOrInsertComputed(pairKey(sha256(window), sha256(part)), () => entails(window, part)),
      );
    // Nothing supports a statement that says nothing.
    const holds =
      passes > 0 && (await every(claims, (readings) => some(readings, (parts) => every(parts, isSupported))));
    return { verdict: holds ? 'SUPPORTED' : 'NOT_SUPPORTED', ...(passes > 1 && { split: true }) };
  };
}

async function some<Item>(items: readonly Item[], test: (item: Item) => Promise<boolean>): Promise<boolean> {
  for (const item of items) if (await test(item)) return true;
  return false;
}

async function every<Item>(items: readonly Item[], test: (item: Item) => Promise<boolean>): Promise<boolean> {
  return !(await some(items, async (item) => !(await test(item))));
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
  await load(task.load);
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
