// Builds a real ONNX classifier that needs no download. It finds entailment where a pair has "proof" and lacks "false",
// and it fails on more than TOKEN_LIMIT tokens, as a model with position embeddings does.
export const TOKEN_LIMIT = 64;

/** These weights let the model get right the pairs by which warden checks a judge. */
const PLAIN_PAIRS = { bridge: 2, library: 2, spring: 2, penguins: -99, violin: -99, jupiter: -99 };

const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
const int = (field, n) => Buffer.from([...varint(field * 8), ...varint(n)]);
const bytes = (field, ...parts) => {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(body.length)]), body]);
};
const FLOAT = 1;
const INT64 = 7;
const tensor = (name, type, dims, data, where = [bytes(9, data.buffer)]) =>
  bytes(5, ...dims.map((size) => int(1, size)), int(2, type), bytes(8, name), ...where);
const port = (field, name, type) =>
  bytes(field, bytes(1, name), bytes(2, bytes(1, int(1, type), bytes(2, bytes(1), bytes(1)))));
const node = (op, inputs, output, ...more) =>
  bytes(1, ...inputs.map((name) => bytes(1, name)), bytes(2, output), bytes(4, op), ...more);

/**
 * Returns the model's files, under `folder`. Another `weight` gives other weights and the same verdicts. `data` names a
 * separate file for the weights, and `exporter` is the version of the program that the header names.
 */
export function tinyModel(
  folder,
  { labels = ['neutral', 'ENTAILMENT'], weight = 2, file = 'onnx/model.onnx', data, exporter = '2.9.0' } = {},
) {
  const scores = { '[UNK]': 0, '[CLS]': -1, '[SEP]': 0, proof: weight, false: -1000, ...PLAIN_PAIRS };
  const words = Object.keys(scores);
  const weights = new Float32Array(words.flatMap((word) => [0, scores[word]]));
  const external = () => [int(14, 1), bytes(13, bytes(1, 'location'), bytes(2, data))];
  const graph = bytes(
    7,
    node('Gather', ['words', 'input_ids'], 'a'),
    node('CumSum', ['attention_mask', 'one'], 'places'),
    node('Gather', ['positions', 'places'], 'b'),
    node('Add', ['a', 'b'], 'c'),
    node('ReduceSum', ['c', 'axes'], 'logits', bytes(5, bytes(1, 'keepdims'), int(3, 0), int(20, 2))),
    bytes(2, 'tiny'),
    tensor('words', FLOAT, [words.length, 2], weights, data && external()),
    tensor('positions', FLOAT, [TOKEN_LIMIT + 1, 2], new Float32Array(2 * TOKEN_LIMIT + 2)),
    tensor('one', INT64, [], new BigInt64Array([1n])),
    tensor('axes', INT64, [1], new BigInt64Array([1n])),
    port(11, 'input_ids', INT64),
    port(11, 'attention_mask', INT64),
    port(12, 'logits', FLOAT),
  );
  const json = (name, value) => [`${folder}/${name}.json`, JSON.stringify(value)];
  return Object.fromEntries([
    [
      `${folder}/${file}`,
      Buffer.concat([int(1, 8), bytes(2, 'pytorch'), bytes(3, exporter), graph, bytes(8, int(2, 17))]),
    ],
    ...(data ? [[`${folder}/${file.replace(/[^/]+$/, data)}`, Buffer.from(weights.buffer)]] : []),
    json('config', { model_type: 'bert', id2label: { ...labels }, max_position_embeddings: TOKEN_LIMIT }),
    json('tokenizer_config', { tokenizer_class: 'BertTokenizer', unk_token: '[UNK]', sep_token: '[SEP]' }),
    json('tokenizer', {
      added_tokens: words.slice(0, 3).map((content, id) => ({ id, content, special: true, normalized: false })),
      normalizer: { type: 'BertNormalizer', lowercase: true, clean_text: true, handle_chinese_chars: true },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: { type: 'BertProcessing', cls: ['[CLS]', 1], sep: ['[SEP]', 2] },
      decoder: { type: 'WordPiece', prefix: '##' },
      model: {
        type: 'WordPiece',
        unk_token: '[UNK]',
        continuing_subword_prefix: '##',
        vocab: Object.fromEntries(words.map((word, id) => [word, id])),
      },
    }),
  ]);
}
