// Finds a local model's files, and what they say of it.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { messageOf, UserError } from '../../base/errors.ts';
import { isDirectory, listDirectory } from '../../base/files.ts';
import { libraryCache } from './library.ts';
import { SPLITTING_VERSION } from './split.ts';

/** The ends of the weights' file names, by precision. */
export const PRECISIONS = { fp32: '', fp16: '_fp16', q8: '_quantized', int8: '_int8', uint8: '_uint8', q4: '_q4' };
export type Precision = keyof typeof PRECISIONS;
export const THRESHOLD = 0.5;
/** Some models take more, and none was trained for NLI on more. */
const MOST_TOKENS = 512;
/** Stands in a model's folder until its download is whole. */
export const UNFINISHED = '.unfinished';

export interface ModelSource {
  folder: string;
  /** `OWNER/NAME`, if the folder is the library's cache of the hub. */
  hubName?: string;
  precision: Precision;
}

export interface ModelFiles extends ModelSource {
  subfolder: string;
  entailment: number;
  tokenLimit: number;
}

const SIZES = z.object({ max_position_embeddings: z.nullish(z.number()), model_max_length: z.nullish(z.number()) });
const LABELS = z.object({ id2label: z.record(z.string(), z.string()) });

/** A folder that exists wins over a model of the same name on the hub. */
export function sourceOf(name: string, precision: Precision, root: string): ModelSource {
  const path = name.replace(/^~(?=\/)/, homedir());
  const folder = name && [resolve(path), resolve(root, path)].find(isDirectory);
  if (folder) return { folder, precision };
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) return { folder: join(libraryCache(), name), hubName: name, precision };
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
      `the model in ${source.folder} has no onnx/model${PRECISIONS[source.precision]}.onnx; export it as docs/judges.md says, or set WARDEN_NLI_PRECISION to that of its weights`,
    );
  const tokenLimit = Math.min(MOST_TOKENS, ...limits.filter((limit) => typeof limit === 'number'));
  return { ...source, subfolder: dirname(weights) === source.folder ? '' : 'onnx', entailment, tokenLimit };
}

export function entailmentLabel(source: ModelSource): number {
  const labels = Object.entries(LABELS.safeParse(readJson(source, 'config.json')).data?.id2label ?? {});
  const [label, another] = labels.filter(([, name]) => /^entail(ment|ed|s)?$/i.test(name.trim()));
  if (label && !another && labels.length > 1) return Number(label[0]);
  throw new UserError(
    `${source.hubName ?? source.folder} is no NLI classifier: id2label in its config.json needs one label "entailment" among others, and has ${labels.map(([, name]) => name).join(', ') || 'none'}`,
  );
}

/** All that a verdict depends on, but for its pair. */
export async function fingerprintOf(files: ModelFiles): Promise<string> {
  const { entailment, tokenLimit, precision } = files;
  const hash = createHash('sha256').update(JSON.stringify([entailment, tokenLimit, readJson(files, 'tokenizer.json')]));
  const weights = weightsOf(files) ?? '';
  // Large models keep their weights in files such as model.onnx_data.
  const parts = listDirectory(dirname(weights)).filter((name) => name.startsWith(basename(weights)));
  for (const name of parts.filter((part) => /\.onnx([._]data(_\d+)?)?$/.test(part)).sort())
    for await (const chunk of createReadStream(join(dirname(weights), name), { highWaterMark: 1 << 22 }))
      hash.update(chunk);
  return `onnx:${hash.digest('hex').slice(0, 16)},${precision},threshold-${THRESHOLD},split-v${SPLITTING_VERSION}`;
}

function weightsOf({ folder, precision }: ModelSource): string | undefined {
  return ['onnx', ''].map((place) => join(folder, place, `model${PRECISIONS[precision]}.onnx`)).find(existsSync);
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
