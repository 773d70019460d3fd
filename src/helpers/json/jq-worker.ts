// Runs jq in a thread of its own, so that a long filter holds up neither signals nor other plans.
import { readFileSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { loadJq } from 'jq-wasm';
import { isJson } from '../../base/text.ts';

/** The JSON is a text, or is in a file. */
export type Input = { text: string } | { path: string };

export interface Task {
  input: Input;
  filter: string;
  flags: string[];
}

export type Outcome = { output: string } | { error: string } | { isNotJson: true } | { isTooLarge: true };

const loading = loadJq();
let lastValid: string | undefined;

async function run({ input, filter, flags }: Task): Promise<Outcome> {
  const text = 'text' in input ? input.text : new TextDecoder().decode(readFileSync(input.path));
  // jq also reads nothing at all, several values, and `nan`.
  if (text !== lastValid && !isJson(text)) return { isNotJson: true };
  lastValid = text;
  const jq = await loading;
  try {
    // The space keeps a filter that starts with a minus from being taken for an option.
    const { stdout, stderr, exitCode } = jq.raw(text, ` ${filter}`, flags);
    return exitCode === 0 ? { output: stdout } : { error: stderr };
  } catch {
    return { isTooLarge: true };
  }
}

parentPort?.on('message', async (task: Task) => parentPort?.postMessage(await run(task)));
