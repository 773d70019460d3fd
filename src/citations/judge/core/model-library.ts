// The part of @huggingface/transformers that warden uses. It is large, so only those who want it install it.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { UserError } from '../../../base/errors.ts';
import { EXECUTABLE, PACKAGE_ROOT } from '../../../base/installation.ts';
import { shellQuote } from '../../../base/text.ts';

const LIBRARY = '@huggingface/transformers';

export interface Tokenizer {
  (text: string, options: object): { input_ids: { size: number } };
  encode(text: string, options?: object): number[];
  all_special_ids: number[];
  decode(ids: number[]): string;
}

export type Classifier = (inputs: object) => Promise<{ logits?: { data: Float32Array } }>;

interface Loader<T> {
  from_pretrained(source: string, options?: object): Promise<T>;
}

export interface Library {
  env: { allowRemoteModels: boolean };
  AutoTokenizer: Loader<Tokenizer>;
  AutoModelForSequenceClassification: Loader<Classifier>;
}

export function libraryPath(): string {
  try {
    return createRequire(EXECUTABLE).resolve(LIBRARY);
  } catch {
    const command = PACKAGE_ROOT.includes('/node_modules/')
      ? `npm install --ignore-scripts --save-dev ${LIBRARY}@4 (with -g if warden is global)`
      : `npm install --ignore-scripts --prefix ${shellQuote(PACKAGE_ROOT)} --save-dev ${LIBRARY}@4`;
    throw new UserError(`a local model needs ${LIBRARY}; install it beside warden: ${command}`);
  }
}

/** Returns the library's default cache folder. Loading the library to ask would take a third of a second. */
export function libraryCache(): string {
  return join(dirname(libraryPath()), '..', '.cache');
}
