// Runs jq in a thread of its own, so that a long filter holds up neither signals nor other plans.
import { parentPort } from 'node:worker_threads';
import { loadJq } from 'jq-wasm';

export interface Task {
  text: string;
  filter: string;
  flags: string[];
}

export type Outcome = { output: string } | { error: string } | { isTooLarge: true };

const loading = loadJq();

async function run({ text, filter, flags }: Task): Promise<Outcome> {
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
