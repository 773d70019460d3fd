// Finds a local model's files, and reads its labels and limits from them.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { messageOf, UserError } from '../../../base/errors.ts';
import { isDirectory } from '../../../base/files.ts';
import { SPLITTING_VERSION } from '../claims/split.ts';
import { libraryCache } from './model-library.ts';
import { computingParts } from './onnx-parts.ts';

/** The ends of the weights' file names, by precision. */
export const PRECISIONS = {
  block8: '_block8',
  fp32: '',
  fp16: '_fp16',
  q8: '_quantized',
  int8: '_int8',
  uint8: '_uint8',
  q4: '_q4',
};
export type Precision = keyof typeof PRECISIONS;
/** The other kinds of small weights change many verdicts, so they have to be asked for. */
const USUAL_PRECISIONS: Precision[] = ['block8', 'fp32'];
export const THRESHOLD = 0.5;
/** Some models accept more tokens, but none was trained for NLI on more. */
const MOST_TOKENS = 512;
/** A file of this name stays in a model's folder until the download is complete. */
export const UNFINISHED = '.unfinished';
/** A larger ONNX file is taken to hold its own tensors, and is not searched for external data. */
const LARGEST_GRAPH = 200e6;
/**
 * Matches a `location` entry of a tensor's `external_data` in protobuf, and captures the value's size and text. The
 * path may not contain `..`.
 */
const LOCATION = /\n\x08location\x12([\x01-\x7f])((?:(?!\.\.)[\w.:/-])+)/g;

export interface ModelSource {
  folder: string;
  /** `OWNER/NAME`, if the folder is the library's cache of the hub. */
  hubName?: string;
  /** The precision and the label come from WARDEN_NLI_PRECISION and WARDEN_NLI_LABEL. */
  precision?: Precision;
  label?: string;
}

export interface ModelFiles extends ModelSource {
  precision: Precision;
  /** The path of the weights, relative to the folder. */
  weights: string;
  entailment: number;
  tokenLimit: number;
}

const SIZES = z.object({ max_position_embeddings: z.nullish(z.number()), model_max_length: z.nullish(z.number()) });
const LABELS = z.object({ id2label: z.record(z.string(), z.string()) });

/** A folder that exists wins over a model of the same name on the hub. */
export function sourceOf(name: string, root: string): ModelSource {
  const path = name.replace(/^~(?=\/)/, homedir());
  const folder = name && [resolve(path), resolve(root, path)].find(isDirectory);
  if (folder) return { folder };
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) return { folder: join(libraryCache(), name), hubName: name };
  throw new UserError(`WARDEN_NLI_MODEL names '${name}', which is neither a folder nor OWNER/NAME on the hub`);
}

export function needsDownload(source: ModelSource): boolean {
  return source.hubName !== undefined && (!weightsOf(source) || existsSync(join(source.folder, UNFINISHED)));
}

export function inspectModel(source: ModelSource): ModelFiles {
  const entailment = entailmentLabel(source);
  requireFile(source, 'tokenizer.json');
  const limits = ['config.json', 'tokenizer_config.json'].flatMap((name) =>
    Object.values(SIZES.safeParse(readJson(source, name)).data ?? {}),
  );
  const weights = weightsOf(source);
  if (!weights)
    throw new UserError(
      `the model in ${source.folder} has no onnx/model${PRECISIONS[source.precision ?? 'fp32']}.onnx; export it as docs/judges.md says, or set WARDEN_NLI_PRECISION to that of its weights`,
    );
  const tokenLimit = Math.min(MOST_TOKENS, ...limits.filter((limit) => typeof limit === 'number'));
  return { ...source, ...weights, entailment, tokenLimit };
}

export function entailmentLabel(source: ModelSource): number {
  // A config leaves out the labels that a classifier has by default.
  const known = LABELS.safeParse(readJson(source, 'config.json')).data?.id2label ?? { 0: 'LABEL_0', 1: 'LABEL_1' };
  const labels = Object.entries(known);
  const wanted = source.label?.toLowerCase();
  const named = labels.filter(([, name]) =>
    wanted ? name.trim().toLowerCase() === wanted : /^entail(ment|ed|s)?$/i.test(name.trim()),
  );
  const [label, another] = named.length > 0 ? named : labels.filter(([id]) => id === wanted);
  if (label && !another && labels.length > 1) return Number(label[0]);
  const model = source.hubName ?? source.folder;
  const names = labels.map(([, name]) => name).join(', ') || 'none';
  throw new UserError(
    wanted
      ? `WARDEN_NLI_LABEL is '${source.label}', and must name one of several labels; ${model} has ${names}`
      : `${model} is no NLI classifier: id2label in its config.json needs one label "entailment" among others, and has ${names}. If one of these means "supported", name it in WARDEN_NLI_LABEL`,
  );
}

/** Identifies everything that a verdict depends on, other than the pair. */
export async function fingerprintOf(files: ModelFiles): Promise<string> {
  const { entailment, tokenLimit, precision } = files;
  const hash = createHash('sha256').update(JSON.stringify([entailment, tokenLimit, readJson(files, 'tokenizer.json')]));
  const weights = requireFile(files, files.weights);
  const parts = [
    ...computingParts(weights).map((range) => ({ path: weights, ...range })),
    ...externalData(files.folder, files.weights).map((name) => ({ path: requireFile(files, name) })),
  ];
  for (const { path, ...range } of parts)
    for await (const chunk of createReadStream(path, { ...range, highWaterMark: 1 << 22 })) hash.update(chunk);
  return `onnx:${hash.digest('hex').slice(0, 16)},${precision},threshold-${THRESHOLD},split-v${SPLITTING_VERSION}`;
}

type Weights = Pick<ModelFiles, 'precision' | 'weights'>;

/** Lists the weights files that could serve, in order of preference. */
export function possibleWeights({ precision: wanted }: ModelSource): Weights[] {
  return (wanted ? [wanted] : USUAL_PRECISIONS).flatMap((precision) =>
    ['onnx/', ''].map((place) => ({ precision, weights: `${place}model${PRECISIONS[precision]}.onnx` })),
  );
}

function weightsOf(source: ModelSource): Weights | undefined {
  return possibleWeights(source).find(({ weights }) => existsSync(join(source.folder, weights)));
}

/** Lists the files beside an ONNX graph that it names as holding its tensors. */
export function externalData(folder: string, weights: string): string[] {
  const path = join(folder, weights);
  const graph = statSync(path).size > LARGEST_GRAPH ? '' : readFileSync(path, 'latin1');
  const names = Array.from(graph.matchAll(LOCATION), ([, size = '', name = '']) => name.slice(0, size.charCodeAt(0)));
  return [...new Set(names)].sort().map((name) => join(dirname(weights), name));
}

function requireFile({ folder }: ModelSource, name: string): string {
  const path = join(folder, name);
  if (!existsSync(path)) throw new UserError(`the model in ${folder} has no ${name}`);
  return path;
}

function readJson(source: ModelSource, name: string): unknown {
  const path = requireFile(source, name);
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
  }
}
